"""The gate before a server with sign-in: it checks every request and message, ends sign-ins and explains failed ones.

Streamlit checks its cookie once, when a tab connects. Downloads, callbacks and fragments all run outside the script's
own check, and its cookie is good for a month, whoever has signed out.
"""

import asyncio
import hashlib
import json
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote

from starlette.datastructures import URL, Headers, MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Streamlit has no public way to read its sign-in cookie outside a script run. Should these move, nothing starts.
from streamlit.web.server.starlette.starlette_auth_routes import _get_cookie_value_from_request
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

from hrm_engine.projects.database import is_there

OPEN_CORE_ROUTES = ("/_stcore/health", "/_stcore/host-config")  # the sign-in screen needs these
LOGIN, LOGOUT, CALLBACK = "/auth/login", "/auth/logout", "/oauth2callback"
PROBLEM = "sign_in"  # in the address: a key of `signin.PROBLEMS`
_RETURN = "raterscope_return"  # the cookie that holds the address while the visitor is at the provider
_COOKIE_DAYS = 32  # after which Streamlit itself refuses a cookie
_WATCH_SECONDS = 2


class Gate:
    """`ended` is a folder with an empty file for each sign-in that has ended, so that a restart revives none."""

    def __init__(self, app: ASGIApp, url: str, admits: Callable[[dict[str, object]], bool], ended: Path) -> None:
        self.app, self.url, self.admits, self.ended = app, url, admits, ended

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"].startswith("/static/"):
            await self.app(scope, receive, send)
            return
        cookie = _get_cookie_value_from_request(Request({**scope, "type": "http"}), USER_COOKIE_NAME)
        if cookie and is_there(self._mark(cookie)):
            cookie = None
            _forget(scope, "cookie", ";", lambda parts: [one for one in parts if USER_COOKIE_NAME not in one])
        route, admitted = scope["path"], self._admitted(cookie)
        if scope["type"] == "websocket":
            if not admitted:  # the third part would resume a session, with all its buttons
                _forget(scope, "sec-websocket-protocol", ",", lambda parts: parts[:2])
            await self.app(scope, self._watched(receive, cookie) if admitted else receive, send)
        elif _carries_data(route) and not admitted:
            await PlainTextResponse("Sign in first.", status_code=403)(scope, receive, send)
        elif route in (LOGIN, CALLBACK):
            await self._sign_in(scope, receive, send, cookie)
        else:
            if route == LOGOUT and cookie:
                self._end(cookie)
            await self.app(scope, receive, send)

    def _admitted(self, cookie: bytes | None) -> bool:
        return cookie is not None and not is_there(self._mark(cookie)) and self.admits(json.loads(cookie))

    def _mark(self, cookie: bytes) -> Path:
        """The cookie holds the provider's claims, whose time and nonce differ from one sign-in to the next."""
        return self.ended / hashlib.sha256(cookie).hexdigest()

    def _end(self, cookie: bytes) -> None:
        self.ended.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._mark(cookie).touch()
        for mark in self.ended.iterdir():
            if time.time() - mark.stat().st_mtime > _COOKIE_DAYS * 86400:
                mark.unlink()

    def _watched(self, receive: Receive, cookie: bytes | None) -> Receive:
        """A tab's messages, for as long as its visitor is admitted. Then the tab is cut off, even an idle one."""

        async def watched() -> Message:
            message = asyncio.ensure_future(receive())
            try:
                while True:
                    await asyncio.wait([message], timeout=_WATCH_SECONDS)
                    connecting = message.done() and message.result()["type"] == "websocket.connect"
                    if not (connecting or self._admitted(cookie)):
                        return {"type": "websocket.disconnect", "code": 1008}
                    if message.done():
                        return message.result()
            finally:
                message.cancel()

        return watched

    async def _sign_in(self, scope: Scope, receive: Receive, send: Send, earlier: bytes | None) -> None:
        """Streamlit's answer, but back to the page that was asked for, and with the reason if it failed."""
        request, answer = HTTPConnection(scope), list[Message]()

        async def hold(message: Message) -> None:
            answer.append(message)

        await self.app(scope, receive, hold)
        headers = Headers(raw=answer[0]["headers"])
        cookies = headers.getlist("set-cookie")
        leaving = scope["path"] == LOGIN
        page = self._own(request.headers.get("referer", "") if leaving else unquote(request.cookies.get(_RETURN, "")))
        if leaving:
            problem = "unreachable" if answer[0]["status"] >= 400 else "" if "://" in headers["location"] else "expired"
        elif any(one.startswith(f"{USER_COOKIE_NAME}=") and "Max-Age=0" not in one for one in cookies):
            problem = ""
            if earlier:  # no Sign out could reach the tabs that are still open under it
                self._end(earlier)
        else:
            problem = _problem(request)
        if leaving and not problem:
            target = URL(headers["location"])
            blank = "prompt=" in target.query.split("&")
            response = RedirectResponse(target.remove_query_params("prompt") if blank else target, 302)
            response.set_cookie(_RETURN, quote(str(page), safe=""), max_age=3600, httponly=True)
        else:
            response = RedirectResponse(page.include_query_params(**{PROBLEM: problem}) if problem else page, 302)
            response.delete_cookie(_RETURN)
        for cookie in cookies:
            response.headers.append("set-cookie", cookie)
        await response(scope, receive, send)

    def _own(self, address: str) -> URL:
        """The address if it is one of the dashboard's, and otherwise its first screen."""
        own = address.startswith(f"{self.url}/") and len(address) < 1000
        return URL(address if own else f"{self.url}/").remove_query_params(PROBLEM)


def _problem(callback: HTTPConnection) -> str:
    """Why a return from the provider brought no sign-in. After Sign out it brings neither a code nor an error."""
    if error := callback.query_params.get("error"):
        return "refused" if error == "access_denied" else "rejected"
    return "expired" if "code" in callback.query_params else ""


def _carries_data(route: str) -> bool:
    return route.startswith("/media") or (route.startswith("/_stcore") and route not in OPEN_CORE_ROUTES)


def _forget(scope: Scope, header: str, mark: str, kept: Callable[[list[str]], list[str]]) -> None:
    """Leave only some of a request header's parts."""
    headers = MutableHeaders(scope=scope)
    headers[header] = mark.join(kept(mark.join(headers.getlist(header)).split(mark)))
