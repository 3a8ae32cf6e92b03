"""Stored objects as one tar file, in which every byte is accounted for.

The first member is an index, named by its own hash. It gives the size of each object, and so all that follows: no
name from the file is ever used as a path.
"""

import os
import re
import tarfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import msgspec
from blake3 import blake3

from jevctl.errors import IntegrityError, UsageError
from jevctl.ledger.durable import sync
from jevctl.ledger.hashing import Sink, digest
from jevctl.ledger.objects import READ_ONLY, Store

FORMAT = 1
Hash = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
_BLOCK, _CHUNK_BYTES = tarfile.BLOCKSIZE, 4 << 20
_END = bytes(2 * _BLOCK)


class _Index(msgspec.Struct):
    format: int
    objects: dict[Hash, Annotated[int, msgspec.Meta(ge=0, lt=1 << 62)]] = {}
    about: msgspec.Raw = msgspec.Raw(b"null")


class BundleError(IntegrityError):
    def __init__(self, file: Path, fault: str) -> None:
        super().__init__(f"{file} cannot be taken: {fault}", "Nothing was written. Copy it again, or export it again.")


def may_replace(file: Path) -> bool:
    """Whether it is empty, or an earlier bundle."""
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return re.fullmatch(b"(index/[0-9a-f]{64})?", stream.read(70)) is not None


def write_bundle(file: Path, about: bytes, store: Store, hashes: Iterable[str]) -> None:
    """The file appears whole, or not at all."""
    sizes = {hash: store.size(hash) for hash in sorted(hashes)}
    index = msgspec.json.encode(_Index(FORMAT, sizes, msgspec.Raw(about)))
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as out:
            out.write(_header(f"index/{digest(index)}", len(index)) + index + _padding(len(index)))
            for hash, size in sizes.items():
                out.write(_header(f"objects/{hash}", size))
                store.check(hash, copy_to=out.write)
                out.write(_padding(size))
            out.write(_END)
        sync(draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    sync(file.parent)


class Bundle:
    """A file that was read to its end, and found whole."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._source = file.open("rb", buffering=0)
        self._size = os.fstat(self._source.fileno()).st_size
        self.places: dict[str, tuple[int, int]] = {}  # offset and size, by hash
        index, offset = self._read_index()
        self.about = bytes(index.about)
        for hash, size in index.objects.items():
            self.places[hash] = offset + _BLOCK, size
            offset = self._past_member(offset, f"objects/{hash}", size)
        if self._read(offset, len(_END)) != _END or offset + len(_END) != self._size:
            raise BundleError(file, "it holds more than its index lists")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.check, self.places))

    def check(self, hash: str, copy_to: Sink | None = None) -> None:
        (offset, size), hasher = self.places[hash], blake3()
        for start in range(0, size, _CHUNK_BYTES):
            hasher.update(chunk := self._read(offset + start, min(_CHUNK_BYTES, size - start)))
            if copy_to:
                copy_to(chunk)
        if hasher.hexdigest() != hash:
            raise BundleError(self.file, f"object {hash} was changed")

    def read(self, hash: str) -> bytes:
        data = bytearray()
        self.check(hash, data.extend)
        return bytes(data)

    def _read_index(self) -> tuple[_Index, int]:
        try:
            first = tarfile.TarInfo.frombuf(self._read(0, min(_BLOCK, self._size)), "ascii", "replace")
        except tarfile.HeaderError:
            first = tarfile.TarInfo()
        if not re.fullmatch("index/[0-9a-f]{64}", first.name) or first.size < 0:
            raise BundleError(self.file, "it does not begin as a snapshot file does")
        end, text = self._past_member(0, first.name, first.size), self._read(_BLOCK, first.size)
        if first.name != f"index/{digest(text)}":
            raise BundleError(self.file, "its index was changed")
        try:
            index = msgspec.json.decode(text, type=_Index)
        except msgspec.DecodeError as error:
            raise BundleError(self.file, f"its index is not valid: {error}") from error
        if index.format > FORMAT:
            raise UsageError(f"{self.file} was written by a newer jevctl (format {index.format})", "Upgrade jevctl.")
        return index, end

    def _past_member(self, offset: int, name: str, size: int) -> int:
        end, padding = offset + _BLOCK + size, _padding(size)
        if self._read(offset, _BLOCK) != _header(name, size) or self._read(end, len(padding)) != padding:
            raise BundleError(self.file, f"at byte {offset} it does not hold {name} as it was written")
        return end + len(padding)

    def _read(self, offset: int, count: int) -> bytes:
        if offset + count > self._size:
            raise BundleError(self.file, f"it was cut short, at {self._size:,} bytes")
        return os.pread(self._source.fileno(), count, offset)


class Overlay(Store):
    """A store as it will be once it has a bundle's objects too."""

    def __init__(self, store: Store, bundle: Bundle) -> None:
        super().__init__(store.objects, store.scratch)
        self._bundle = bundle

    def read(self, hash: str) -> bytes:
        return self._bundle.read(hash) if hash in self._bundle.places else super().read(hash)

    def check(self, hash: str, name: str = "", copy_to: Sink | None = None) -> None:
        if hash not in self._bundle.places:
            super().check(hash, name, copy_to)
        elif copy_to:
            self._bundle.check(hash, copy_to)


def _header(name: str, size: int) -> bytes:
    member = tarfile.TarInfo(name)
    member.size, member.mode = size, READ_ONLY
    return member.tobuf(tarfile.GNU_FORMAT)  # one block, whatever the size


def _padding(size: int) -> bytes:
    return bytes(-size % _BLOCK)
