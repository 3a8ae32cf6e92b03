"""Hashing files in place, reading each one again only if its stat data changed."""

import os
import stat
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from operator import attrgetter, itemgetter
from pathlib import Path

import msgspec
from blake3 import blake3

from jevctl.ledger import trees
from jevctl.ledger.durable import write_durably
from jevctl.ledger.hashing import digest, digest_file

Signature = tuple[int, int, int, int, int]

signature = attrgetter("st_dev", "st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")

# A second write within one tick of the file system's clock leaves the stat data as it was.
_SETTLED_NS = 2_000_000_000


def survey(paths: Iterable[str], keep: Callable[[os.DirEntry[str]], bool] | None = None) -> str | None:
    """A hash of the names and stat data at and below these paths. While it stays the same, so does their content.

    None if that cannot be told, as for a file that changed a moment ago.
    """
    hasher, settled_ns = blake3(), time.time_ns() - _SETTLED_NS
    pending: list[str] = []
    visited: set[Signature] = set()

    def is_settled(folder: str, names: list[str], infos: list[os.stat_result]) -> bool:
        signatures = list(map(signature, infos))
        hasher.update(os.fsencode("\0".join([folder, *names])) + msgspec.msgpack.encode(signatures))
        for name, info in zip(names, infos, strict=True):
            if stat.S_ISDIR(info.st_mode) and signature(info) not in visited:
                visited.add(signature(info))
                pending.append(os.path.join(folder, name))
        return max(map(itemgetter(-1), signatures), default=0) < settled_ns

    with suppress(OSError):
        found = {path: _stat(path) for path in paths}
        hasher.update(os.fsencode("\0".join(found)))
        settled = is_settled("", [path for path in found if found[path]], list(filter(None, found.values())))
        while settled and pending:
            descriptor = os.open(folder := pending.pop(), os.O_RDONLY)  # so that no stat has to walk the whole path
            try:
                entries = list(filter(keep, os.scandir(descriptor)))
                settled = is_settled(folder, [each.name for each in entries], [each.stat() for each in entries])
            finally:
                os.close(descriptor)
        return hasher.hexdigest() if settled else None
    return None


def _stat(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


class Scanned(msgspec.Struct):
    """A data folder, as it was last seen."""

    survey: str | None
    tree: str
    size: tuple[int, int]
    hashes: msgspec.Raw  # of its files, which need no decoding while the survey holds


class _Cache(msgspec.Struct):
    files: dict[Signature, str] = {}
    folders: dict[str, Scanned] = {}


class FileHashes:
    """A `Hasher` with a cache file, which can be deleted at any time."""

    def __init__(self, cache: Path) -> None:
        self._cache, self._saved, self._used = cache, _Cache(), _Cache()
        with suppress(OSError, msgspec.DecodeError):
            checksum, _, packed = cache.read_bytes().partition(b"\n")
            if checksum == digest(packed).encode():  # or a damaged hash would go into a lock
                self._saved = msgspec.msgpack.decode(packed, type=_Cache)

    def __call__(self, path: str, info: os.stat_result) -> str:
        return _hash(self._saved.files, self._used.files, path, info)

    def unchanged(self, folder: str) -> Scanned | None:
        known = self._used.folders.get(folder) or self._saved.folders.get(folder)
        if known is None or known.survey is None or known.survey != survey([folder]):
            return None
        self._used.folders[folder] = known
        return known

    def scan_data(self, folder: str) -> tuple[Scanned, bytes]:
        """With the listing of what a job could read there. Modes are left out, as copying data tends to change them."""
        surveyed, hashes = survey([folder]), dict[Signature, str]()
        scanned = trees.scan(folder, partial(_hash, self._of_data, hashes), follow_links=True)
        listing = trees.encode([entry._replace(kind="file") if entry.kind == "exec" else entry for entry in scanned])
        self._of_data.update(hashes)
        packed = msgspec.Raw(msgspec.msgpack.encode(hashes))
        self._used.folders[folder] = found = Scanned(surveyed, digest(listing), trees.size(scanned), packed)
        return found, listing

    def save(self) -> None:
        if self._used != self._saved:
            packed = msgspec.msgpack.encode(self._used)
            write_durably(self._cache, f"{digest(packed)}\n".encode() + packed)

    @cached_property
    def _of_data(self) -> dict[Signature, str]:
        """From all folders, since a file may have been moved between them."""
        hashes: dict[Signature, str] = {}
        for folder in self._saved.folders.values():
            hashes |= msgspec.msgpack.decode(folder.hashes, type=dict[Signature, str])
        return hashes


def _hash(saved: dict[Signature, str], used: dict[Signature, str], path: str, info: os.stat_result) -> str:
    key = signature(info)
    known = saved.get(key) or used.get(key)
    if known is None:
        settled = time.time_ns() - info.st_ctime_ns > _SETTLED_NS
        known = digest_file(path)
        if not settled:
            return known
    used[key] = known
    return known
