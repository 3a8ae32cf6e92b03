"""Hashing files in place, reading each one again only if its stat data changed."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from jevctl.ledger.durable import write_durably
from jevctl.ledger.hashing import digest_file

Signature = tuple[int, int, int, int, int]

# A second write within one tick of the file system's clock leaves the stat data as it was.
_SETTLED_NS = 2_000_000_000


def signature(info: os.stat_result) -> Signature:
    return info.st_dev, info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns


class FileHashes:
    """A `Hasher` with a cache file, which can be deleted at any time."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._saved: dict[Signature, str] = {}
        self._used: dict[Signature, str] = {}
        with suppress(OSError, msgspec.DecodeError):
            self._saved = msgspec.msgpack.decode(cache.read_bytes(), type=dict[Signature, str])

    def __call__(self, path: str, info: os.stat_result) -> str:
        key = signature(info)
        known = self._saved.get(key) or self._used.get(key)
        if known is None:
            settled = time.time_ns() - info.st_ctime_ns > _SETTLED_NS
            known = digest_file(path)
            if not settled:
                return known
        self._used[key] = known
        return known

    def save(self) -> None:
        if self._used != self._saved:
            write_durably(self._cache, msgspec.msgpack.encode(self._used))
