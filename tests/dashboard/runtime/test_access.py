import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from dashboard.commands.main import main
from dashboard.runtime import gate
from dashboard.runtime.signin import SignIn, server_access
from hrm_engine import InputError

GOOD = {
    "url": "https://scoring.example.org",
    "allowed": ["kim@example.org", "id:42"],
    "server_metadata_url": "https://login.example.org/.well-known/openid-configuration",
    "client_id": "raterscope",
    "client_secret": "made up",
    "cookie_secret": "x" * 32,
}


def sign_in_file(folder, **changes):
    path = folder / "sign-in.toml"
    path.write_text("".join(f"{key} = {json.dumps(one)}\n" for key, one in (GOOD | changes).items() if one is not None))
    return path


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "0", "192.0.2.1", "localhost.example.org"])
def test_a_host_beyond_this_machine_needs_sign_in(host):
    with pytest.raises(InputError, match="--sign-in"):
        server_access(host, None)


def test_nobody_is_admitted_while_the_record_of_sign_outs_cannot_be_read(tmp_path, locked, monkeypatch):
    async def app(scope, receive, send):
        served.append(scope["path"])

    def download(ended):
        guard = gate.Gate(app, GOOD["url"], lambda claims: True, ended)
        request = guard({"type": "http", "path": "/media/flags.csv", "headers": []}, None, None)
        with ThreadPoolExecutor(1) as thread:  # the browser tests keep a loop running in this one
            thread.submit(asyncio.run, request).result()

    served = []
    monkeypatch.setattr(gate, "_get_cookie_value_from_request", lambda *_: b"{}")
    download(tmp_path)
    with pytest.raises(PermissionError):
        download(locked)
    assert served == ["/media/flags.csv"]


def test_the_command_refuses_before_it_starts_a_server(monkeypatch, capsys):
    monkeypatch.setattr("streamlit.App", lambda *_, **__: pytest.fail("a server was started"))
    assert main(["--host", "0.0.0.0"]) == 2
    assert "--sign-in" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"allowed": []}, "allows nobody"),
        ({"allowed": None}, "allowed"),
        ({"client_secret": None}, "client_secret"),
        ({"cookie_secret": "short"}, "cookie_secret"),
        ({"url": "http://scoring.example.org"}, "https"),
        ({"url": "https://example.org/scoring"}, "no path"),
        ({"server_metadata_url": "http://login.example.org"}, "https"),
        ({"alowed": ["a@example.org"]}, "alowed"),
    ],
)
def test_an_unsafe_or_incomplete_sign_in_file_is_refused(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        server_access("127.0.0.1", sign_in_file(tmp_path, **changes))


def test_only_the_public_name_is_accepted_as_host(tmp_path):
    access = server_access("127.0.0.1", sign_in_file(tmp_path, url="https://Scoring.example.org:443/"))
    assert access.config["server.allowedHosts"] == ["scoring.example.org"]
    assert access.secrets["auth"]["redirect_uri"] == "https://scoring.example.org/oauth2callback"


@pytest.mark.parametrize(
    ("claims", "admitted"),
    [
        ({"email": "KIM@example.org", "email_verified": True}, True),
        ({"sub": "42"}, True),
        ({"sub": "42", "is_logged_in": False}, False),
        ({"email": "kim@example.org"}, False),
        ({"email": "kim@example.org", "email_verified": "false"}, False),
        ({"email": "\N{KELVIN SIGN}im@example.org", "email_verified": True}, False),
        ({"email": "id:42", "email_verified": True}, False),
        ({"sub": "kim@example.org"}, False),
    ],
)
def test_who_is_admitted(claims, admitted):
    assert SignIn(**GOOD).admits({"is_logged_in": True} | claims) == admitted
