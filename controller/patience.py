"""Waiting out a full disk. It is often one job's doing, and passes once that job has failed and been cleared away."""

import errno
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_TRIES = 100
_PAUSE_S = 0.2
_NEARLY_FULL_BYTES = 8 << 20
_room_makers: set[Callable[[], None]] = set()


def is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES


@contextmanager
def offering_room(make_room: Callable[[], None]) -> Iterator[None]:
    """Whichever thread meets a full disk calls `make_room`, since the one that offers it may itself be waiting."""
    _room_makers.add(make_room)
    try:
        yield
    finally:
        _room_makers.remove(make_room)


def patiently(work: Callable[[], T]) -> T:
    """`work` must leave nothing behind when it fails."""
    for _ in range(_TRIES):
        try:
            return work()
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
        for make_room in _room_makers.copy():
            make_room()
        time.sleep(_PAUSE_S)
    return work()
