"""Getting bytes and names onto the disk."""

import os
from collections.abc import Collection
from pathlib import Path

_MANY = 32  # past this, one sync of the file system beats a sync of each path


def sync(path: str | Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sync_all(paths: Collection[str]) -> None:
    """Sync files or folders of one file system."""
    if len(paths) <= _MANY:
        for path in paths:
            sync(path)
        return
    import ctypes  # os has no syncfs

    descriptor = os.open(next(iter(paths)), os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    finally:
        os.close(descriptor)


def write_durably(path: Path, data: bytes) -> None:
    """After a crash the file is whole, or as it was."""
    draft = path.with_name(f".{path.name}.tmp")
    draft.write_bytes(data)
    sync(draft)
    draft.replace(path)
    sync(path.parent)
