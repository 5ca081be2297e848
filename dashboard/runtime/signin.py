"""Who may use a shared server: OpenID Connect through `st.login`, and a list of allowed people."""

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
import streamlit as st
from starlette.middleware import Middleware

from hrm_engine.errors import InputError
from hrm_engine.projects.folder import projects_folder

FILE_KEY = "raterscope_sign_in"
PROVIDER_SECONDS = 5  # to wait for each of the provider's answers
PROBLEMS = {
    "unreachable": "The sign-in provider does not answer. Try again in a moment, then tell whoever runs this server.",
    "refused": "The sign-in was cancelled, or the provider does not let this account use Raterscope.",
    "rejected": "The provider rejected the request. Whoever runs this server finds its reason in the server's log, "
    "and may have to change `prompt` in the sign-in file.",
    "expired": "The sign-in took too long, or the provider did not confirm it. Try again. "
    "If it goes on failing, the server's log has the reason.",
}

Filled = Annotated[str, msgspec.Meta(min_length=1)]


class SignIn(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The sign-in file."""

    url: Filled  # where people open the dashboard
    allowed: list[Filled]  # e-mail addresses, or "id:" and the provider's id for a person
    server_metadata_url: Filled
    client_id: Filled
    client_secret: Filled
    cookie_secret: Annotated[str, msgspec.Meta(min_length=32)]
    prompt: str = "select_account"  # OpenID Connect's parameter; empty for none

    def admits(self, claims: Mapping[str, Any]) -> bool:
        """Anyone can type another's address into some providers, so an address counts only if it is verified."""
        if claims.get("is_logged_in") is not True:
            return False
        verified = claims.get("email_verified") in (True, "true")
        email = str(claims.get("email", ""))
        # Unicode case folding would turn some other people's addresses into listed ones.
        listed = email.encode().lower() in {entry.encode().lower() for entry in self.allowed if "@" in entry}
        return (verified and listed) or f"id:{claims.get('sub')}" in self.allowed


@dataclass(frozen=True)
class Access:
    """What the server is started with."""

    config: dict[str, Any]
    secrets: dict[str, Any] = field(default_factory=dict)
    middleware: list[Middleware] = field(default_factory=list)
    url: str | None = None


def server_access(host: str, path: Path | None) -> Access:
    """Streamlit's options for listening on `host`, with the sign-in file at `path` if there is one."""
    if path is None:
        if not _is_loopback(host):
            raise InputError(
                f"--host {host} would show the ratings to anyone who can reach this machine. "
                "Add --sign-in FILE, which names your sign-in provider and the people who are allowed in."
            )
        return Access({"server.address": host})
    sign_in = _load(path)
    if not sign_in.allowed:
        raise InputError(f"The sign-in file '{path}' allows nobody. List people's e-mail addresses under 'allowed'.")
    # As a browser writes its Origin, which Streamlit compares with this.
    url = sign_in.url.lower().rstrip("/").removesuffix(":443")
    provider = ("server_metadata_url", "client_id", "client_secret", "cookie_secret")
    auth = {name: getattr(sign_in, name) for name in provider} | {"redirect_uri": f"{url}/oauth2callback"}
    auth["client_kwargs"] = {"prompt": sign_in.prompt, "timeout": PROVIDER_SECONDS}
    ended = projects_folder() / ".signed-out"
    for folder in (projects_folder(), ended):  # a server that could not record a Sign out must not start
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    from dashboard.runtime.gate import Gate  # it needs Streamlit's private parts, which nothing else should depend on

    return Access(
        {"server.address": host, "server.allowedHosts": [urlsplit(url).hostname], "server.headless": True},
        {"auth": auth, FILE_KEY: str(path.resolve())},
        [Middleware(Gate, url=url, admits=partial(_admitted, path.resolve()), ended=ended)],
        url,
    )


def require_visitor() -> None:
    """On a server with sign-in, stop the run here unless the visitor is signed in and on the list."""
    path = _sign_in_file()
    if path is None:
        return
    if _admitted(path, st.user.to_dict()):
        st.query_params.pop("sign_in", None)
        with st.sidebar:
            _sign_out()
        return
    st.session_state.clear()
    st.title("Raterscope")
    if st.user.get("is_logged_in"):
        st.error("This account is not on the list of people allowed here, or its e-mail address is not verified.")
        st.write("Ask whoever runs this server to add one of these:")
        st.text(f"{st.user.get('email', '')}\nid:{st.user.get('sub', '')}")
        st.button("Sign out", on_click=st.logout)
    else:
        if problem := PROBLEMS.get(st.query_params.get("sign_in", "")):
            st.error(problem, title="You are not signed in")
        st.write("The ratings on this server are for its scoring team only.")
        st.button("Sign in", on_click=st.login, type="primary")
    st.stop()


@st.fragment(run_every=3600)
def _sign_out() -> None:
    """A page with a timer runs again when it reconnects. So a tab that was cut off clears itself without a click."""
    st.button("Sign out", on_click=st.logout, icon=":material/logout:", type="tertiary")


def visitor_name() -> str:
    """Who is signed in, for the record of imports and notes; empty on a server without sign-in."""
    return str(st.user.get("email") or st.user.get("sub") or "") if _sign_in_file() else ""


def _sign_in_file() -> Path | None:
    return Path(st.secrets[FILE_KEY]) if st.secrets.load_if_toml_exists() and FILE_KEY in st.secrets else None


def _admitted(path: Path, claims: Mapping[str, Any]) -> bool:
    """The file is read each time, so that taking someone off the list needs no restart. A broken file admits nobody."""
    try:
        return _load(path).admits(claims)
    except InputError:
        return False


def _load(path: Path) -> SignIn:
    try:
        sign_in = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=SignIn)
        public, provider = urlsplit(sign_in.url), urlsplit(sign_in.server_metadata_url)
    except OSError as error:
        raise InputError(f"The sign-in file '{path}' cannot be opened: {error.strerror}.") from error
    except (msgspec.DecodeError, ValueError) as error:
        raise InputError(f"The sign-in file '{path}' cannot be used: {error}.".replace("$.", "")) from error
    for name, address in (("url", public), ("server_metadata_url", provider)):
        host = address.hostname
        if not host or not (address.scheme == "https" or (address.scheme == "http" and _is_loopback(host))):
            raise InputError(f"'{name}' in the sign-in file must start with https://, or the sign-in could be stolen.")
    if public.path.strip("/") or public.query or public.fragment:
        raise InputError("'url' in the sign-in file must have no path. Give the dashboard a host name of its own.")
    return sign_in


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
