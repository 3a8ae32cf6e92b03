"""Where a server listens: on loopback, or with a token."""

import os
import re
import socket
from ipaddress import ip_address

import uvicorn
from starlette.types import ASGIApp

from jevctl.errors import UsageError

TOKEN_VARIABLE = "JEVCTL_SERVE_TOKEN"


def read_token() -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise UsageError(f"{TOKEN_VARIABLE} cannot be sent as an API key", "Use ASCII, with no spaces.")
    return token or None


def listen(host: str, port: int, token: str | None) -> socket.socket:
    try:
        # IPv4 first: it is what most clients take "localhost" to mean.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda found: found[0])
        if not (token or ip_address(address[0]).is_loopback):
            hint = f"Set {TOKEN_VARIABLE} to a long random secret, which clients then give as their API key."
            raise UsageError(f"other machines can reach {host}, so it needs a token", hint)
        listener = socket.create_server(address, family=family)
        # asyncio does this only for sockets of its own making. Without it each response waits 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    except (OSError, UnicodeError) as error:
        raise UsageError(f"cannot listen on {host}, port {port}: {error}", "Give another --host or --port.") from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(app: ASGIApp) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=30))
