"""Requests with their replies, as readable files named by what was asked."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

import msgspec
from blake3 import blake3
from msgspec import Struct


class Request(Struct, frozen=True):
    url: str
    body: dict[str, Any]
    sample: int


class Exchange(Struct, frozen=True):
    request: Request
    reply: Any
    cost: float | None
    seconds: float


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._locks: WeakValueDictionary[Path, threading.Lock] = WeakValueDictionary()
        self._locks_lock = threading.Lock()
        folder.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def alone_with(self, request: Request) -> Iterator[None]:
        """So that threads which ask the same thing pay once, and get the same answer."""
        with self._locks_lock:
            lock = self._locks.setdefault(self._file(request), threading.Lock())
        with lock:
            yield

    def get(self, request: Request) -> Exchange | None:
        try:
            return msgspec.json.decode(self._file(request).read_bytes(), type=Exchange)
        except (FileNotFoundError, msgspec.DecodeError):  # a power cut can leave a file empty
            return None

    def put(self, exchange: Exchange) -> None:
        draft = self._folder / f"{uuid4().hex}.tmp"
        try:
            draft.write_bytes(msgspec.json.format(msgspec.json.encode(exchange)) + b"\n")
            draft.replace(self._file(exchange.request))
        finally:
            draft.unlink(missing_ok=True)

    def _file(self, request: Request) -> Path:
        # Keys are not sorted: a model sees the order of options and properties.
        return self._folder / f"{blake3(msgspec.json.encode(request)).hexdigest(16)}.json"
