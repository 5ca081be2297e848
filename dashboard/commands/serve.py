"""`raterscope [FILE]`: serve the dashboard."""

import argparse
import gc
import socket
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dashboard.commands import options
from dashboard.paths import ASSETS
from hrm_engine.errors import InputError
from hrm_engine.ratings import Ambiguity

LOOPBACK = "127.0.0.1"
PORTS = range(8501, 8521)

# Streamlit's own defaults accept any Host header, send usage statistics, ask for an email and show tracebacks.
SAFE_CONFIG: dict[str, Any] = {
    "browser.gatherUsageStats": False,
    "client.disableDataExport": True,  # its CSV writer lets names run as formulas; each table has our own download
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "global.disableWidgetStateDuplicationWarning": True,
    "logger.hideWelcomeMessage": True,  # which may look up this machine's public address
    "logger.level": "warning",
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,  # a full collection after every click; the workspace collects when ratings change
    "server.baseUrlPath": "",  # under any other, downloads would pass the guard of a server with sign-in
    "server.enableAgentApi": False,
    "server.enableCORS": True,
    "server.enableStaticServing": False,
    "server.enableXsrfProtection": True,
    "server.fileWatcherType": "none",
    "server.maxUploadSize": 1024,
    "server.showEmailPrompt": False,
    "server.trustedUserHeaders": {},  # which would overrule the provider's word on who a visitor is
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", metavar="N", type=int, help="the port to listen on (default: the first free from 8501)"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument(
        "--host", default=LOOPBACK, help="the address to listen on; beyond this machine it needs --sign-in"
    )
    parser.add_argument("--sign-in", metavar="FILE", type=Path, help="the sign-in provider and who is allowed in")
    options.add_input_arguments(parser, required=False)


def run(arguments: argparse.Namespace) -> None:
    source = options.chosen_source(arguments) if arguments.paths else None
    preset = options.chosen_settings(arguments)
    if source:
        with suppress(Ambiguity):  # which the dashboard asks about
            source.read(source.settings or preset)

    import streamlit as st
    from starlette.middleware import Middleware

    from dashboard.app import main
    from dashboard.runtime.kept import MarkBrowser
    from dashboard.runtime.signin import server_access

    def frame() -> None:
        main(source, preset)

    host, access = arguments.host, server_access(arguments.host, arguments.sign_in)
    # A provider sends people back to one address, so with sign-in the port must not wander.
    port = _free_port(host, [arguments.port] if arguments.port is not None else PORTS[: 1 if access.url else None])
    hosts = {"server.allowedHosts": ["localhost", LOOPBACK, host]}
    config = SAFE_CONFIG | theme_config() | hosts | {"server.port": port, "server.headless": arguments.no_browser}
    url = access.url or f"http://{f'[{host}]' if ':' in host else host}:{port}"
    print(f"Raterscope is at {url} (Ctrl+C stops it)", flush=True)
    gc.freeze()  # no collection need look at the imported modules again
    middleware = [Middleware(MarkBrowser), *access.middleware]
    # A function and not a script: Streamlit would serve a script's pages/ folder directly, past the frame.
    st.App(frame, secrets=access.secrets, middleware=middleware).run(config=config | access.config)


def _free_port(host: str, ports: Sequence[int]) -> int:
    for port in ports:
        if not 0 < port < 65536:
            raise InputError(f"--port takes a number from 1 to 65535, not {port}.")
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except OSError as error:
            reason = error.strerror.split(" (while")[0] if error.strerror else error
        else:
            return port
    raise InputError(f"Port {ports[0]} on {host} cannot be used: {reason}. Give --port another.")


def theme_config() -> dict[str, Any]:
    return dict(_dotted("theme", tomllib.loads((ASSETS / "theme.toml").read_text(encoding="utf-8"))["theme"]))


def _dotted(prefix: str, section: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _dotted(f"{prefix}.{name}", value)
        else:
            yield f"{prefix}.{name}", value
