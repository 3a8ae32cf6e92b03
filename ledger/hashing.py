"""BLAKE3, in hex: the one hash of the ledger and the store."""

import mmap
import os
from collections.abc import Callable

from blake3 import blake3

Sink = Callable[[bytes], object]

LARGE_BYTES = 1 << 20  # from here on, threads pay for themselves
_CHUNK_BYTES = 4 << 20
_WINDOW_BYTES = 64 << 20


def digest(data: bytes) -> str:
    return blake3(data).hexdigest()


def digest_file(path: str | os.PathLike[str], copy_to: Sink | None = None) -> str:
    """Reads rather than maps the file: a mapped file that shrinks kills the process."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        size = os.fstat(descriptor).st_size
        if size >= LARGE_BYTES and copy_to:
            return _digest_while_copying(descriptor, copy_to)
        hasher = blake3(max_threads=blake3.AUTO) if size >= LARGE_BYTES else blake3()
        while chunk := os.read(descriptor, min(size + 1, _CHUNK_BYTES)):
            hasher.update(chunk)
            if copy_to:
                copy_to(chunk)
        return hasher.hexdigest()
    finally:
        os.close(descriptor)


def _digest_while_copying(descriptor: int, copy_to: Sink) -> str:
    from concurrent.futures import ThreadPoolExecutor  # slow to import

    hasher = blake3()

    def next_chunk() -> bytes:
        hasher.update(chunk := os.read(descriptor, _CHUNK_BYTES))
        return chunk

    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next_chunk)
        while chunk := coming.result():
            coming = reader.submit(next_chunk)
            copy_to(chunk)
    return hasher.hexdigest()


def digest_private_file(descriptor: int) -> str:
    """Faster for a large file, but only safe if nobody else can write to it."""
    hasher, size = blake3(max_threads=blake3.AUTO), os.fstat(descriptor).st_size
    for start in range(0, size, _WINDOW_BYTES):  # or all of it would count as this process's memory
        with mmap.mmap(descriptor, min(_WINDOW_BYTES, size - start), access=mmap.ACCESS_READ, offset=start) as window:
            hasher.update(window)
    return hasher.hexdigest()
