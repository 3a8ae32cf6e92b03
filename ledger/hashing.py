"""BLAKE3, in hex: the one hash of the ledger and the store."""

import os
from collections.abc import Callable

from blake3 import blake3

LARGE_BYTES = 1 << 20  # from here on, threads pay for themselves
_CHUNK_BYTES = 4 << 20


def digest(data: bytes) -> str:
    return blake3(data).hexdigest()


def digest_file(path: str | os.PathLike[str], copy_to: Callable[[memoryview], object] | None = None) -> str:
    """Reads rather than maps the file: a mapped file that shrinks kills the process."""
    with open(path, "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        hasher = blake3(max_threads=blake3.AUTO) if size >= LARGE_BYTES else blake3()
        chunk = memoryview(bytearray(min(size + 1, _CHUNK_BYTES)))
        while count := file.readinto(chunk):
            hasher.update(chunk[:count])
            if copy_to:
                copy_to(chunk[:count])
    return hasher.hexdigest()


def digest_private_file(path: str) -> str:
    """Faster for a large file, but only safe if nobody else can write to it."""
    return blake3(max_threads=blake3.AUTO).update_mmap(path).hexdigest()
