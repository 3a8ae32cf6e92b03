"""Waiting out a full disk. It is often one job's doing, and passes once that job has failed and been cleared away."""

import errno
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_TRIES = 100
_PAUSE_S = 0.2
_NEARLY_FULL_BYTES = 8 << 20


def is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES


def patiently(work: Callable[[], T]) -> T:
    """`work` must leave nothing behind when it fails."""
    for _ in range(_TRIES):
        try:
            return work()
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
        time.sleep(_PAUSE_S)
    return work()
