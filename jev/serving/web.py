"""What both servers share: who may ask, how much they may send, and errors that both SDKs can read."""

import hmac
import io
import sys
from collections.abc import Sequence
from http import HTTPStatus
from ipaddress import ip_address
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from jevctl.errors import JevctlError, UsageError
from jevctl.jsonl import Line

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Body = TypeVar("Body")


def application(routes: Sequence[Route], token: str | None) -> Starlette:
    handlers = dict.fromkeys([HTTPException, ClientDisconnect, Exception], _explain)
    return Starlette(routes=routes, middleware=[Middleware(_Gate, token)], exception_handlers=handlers)


def error_body(status: int, message: str) -> dict[str, Any]:
    return {"error": {"message": message, "type": HTTPStatus(status).name.lower()}}


def error_response(status: int, message: str) -> Response:
    return JSONResponse(error_body(status, message), status)


def words(error: Exception) -> str:
    return f"{error.cause}. {error.hint}".rstrip() if isinstance(error, JevctlError) else repr(error)


async def read_json(request: Request, kind: type[Body], shape: str, max_bytes: int) -> Body:
    """`shape` says what such a request looks like."""
    # A web page can post only other types without the server's leave.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "the body must be JSON, with no attachments. Send Content-Type: application/json.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        _require_at_most(max_bytes, body)
    encoding = request.headers.get("content-encoding", "identity").lower()
    try:
        text = _decompress(bytes(body), encoding, max_bytes).decode("utf-8-sig")
        return await run_in_threadpool(Line(Path("the request"), 1, text).parse, kind, shape)
    except UsageError as error:
        raise HTTPException(400, f"{error.cause}. {shape}") from None
    except (ValueError, EOFError, zstd.ZstdError) as error:
        raise HTTPException(400, f"the request cannot be read: {error}. Send JSON in UTF-8.") from None


def _decompress(body: bytes, encoding: str, max_bytes: int) -> bytes:
    if encoding == "zstd":  # typesafe-sdk's default, wherever it is installed
        with zstd.ZstdFile(io.BytesIO(body)) as file:
            body = file.read(max_bytes + 1)
        _require_at_most(max_bytes, body)
    elif encoding != "identity":
        raise HTTPException(415, f"a body in {encoding} cannot be read. Send it plain, or in zstd.")
    return body


def _require_at_most(max_bytes: int, body: bytes | bytearray) -> None:
    if len(body) > max_bytes:
        raise HTTPException(413, f"the request is over {max_bytes} bytes. Shorten it, or raise --max-bytes.")


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, ClientDisconnect):
        return error_response(400, "the request was cut off.")
    if not isinstance(error, HTTPException):
        return error_response(500, "the server failed. Its standard error says why.")
    if error.status_code in (404, 405):
        served = " and ".join(f"{min(route.methods)} {route.path}" for route in request.app.routes)
        return error_response(error.status_code, f"there is no {request.method} {request.url.path}. Use {served}.")
    return error_response(error.status_code, error.detail)


class _Gate:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Response | None:
        if self._token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self._token.encode()):
                return None
            return error_response(401, "the token is missing or wrong. Give it as the client's API key.")
        # A web page can reach loopback: across sites, or by having its own name resolve there.
        if "origin" in headers or not _is_loopback(headers.get("host", "")):
            return error_response(403, "without a token, only programs that call localhost or 127.0.0.1 are served.")
        return None


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False
