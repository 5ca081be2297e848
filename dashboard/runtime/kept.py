"""Unsaved ratings that outlast a reload or a closed lid. They stay in memory, and only their owner gets them back."""

import re
import secrets
import threading
from dataclasses import dataclass
from typing import Any

from cachetools import TTLCache
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dashboard.runtime.sources import Source
from hrm_engine.ratings import Upload
from hrm_engine.settings import Settings

HOURS = 24  # since the owner's last click
BYTES = 2**30  # of all visitors' uploads together; the least recently used goes first
COOKIE = "raterscope_browser"
_LEAST_BYTES = 2**20  # what any entry counts as, which bounds their number too

Owner = tuple[str, str]  # the browser's secret, and who is signed in


@dataclass(frozen=True)
class Kept:
    """All that cannot be worked out again. It holds no results."""

    source: Source | None
    settings: Settings
    preset: Settings
    drafts: dict[str, Any]

    def size(self) -> int:
        files = self.source.files if self.source else ()
        return max(sum(len(file.content) for file in files if isinstance(file, Upload)), _LEAST_BYTES)


_kept: TTLCache[tuple[Owner, str], Kept] = TTLCache(BYTES, HOURS * 3600, getsizeof=Kept.size)
_lock = threading.Lock()


def keep(owner: Owner, token: str, kept: Kept) -> None:
    with _lock:
        if owner[0] and kept.size() <= _kept.maxsize:
            _kept[owner, token] = kept


def find(owner: Owner, token: str) -> Kept | None:
    with _lock:
        return _kept.get((owner, token))


def drop(owner: Owner, token: str) -> None:
    with _lock:
        _kept.pop((owner, token), None)


class MarkBrowser:
    """Gives each browser a secret with its first page, so that an address alone opens nobody's upload."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def marking(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{COOKIE}={secrets.token_hex(16)}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        # The health check comes before each connection, even when the page itself is from the browser's cache.
        opening = scope["type"] == "http" and not re.match("/(static|media)/", scope["path"])
        await self.app(scope, receive, marking if opening and COOKIE not in HTTPConnection(scope).cookies else send)
