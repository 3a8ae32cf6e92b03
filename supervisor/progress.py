"""Reading the end of what a job writes."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

_TAIL_BYTES = 16_384
_MOST_METRICS = 32
_LONGEST_TEXT = 100


def tail(file: str | Path) -> list[str]:
    """The last lines; the first of them may be a part of one."""
    try:
        with open(file, "rb") as stream:
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
            return stream.read(_TAIL_BYTES).decode(errors="replace").splitlines()
    except OSError:
        return []


def latest_progress(file: Path) -> dict[str, Any]:
    """The newest value of each metric. Progress is only a hint, so a line that is no JSON object is passed over."""
    latest: dict[str, Any] = {}
    for line in tail(file)[-20:]:
        with suppress(ValueError, AttributeError, RecursionError):
            for name, value in json.loads(line, parse_constant=str).items():
                if isinstance(value, str | int | float) and (name in latest or len(latest) < _MOST_METRICS):
                    latest[_short(name)] = _short(value) if isinstance(value, str) else value
    return latest


def encodable(text: str) -> str:
    """File names and JSON can hold code points that UTF-8 cannot."""
    return text.encode(errors="backslashreplace").decode()


def _short(text: str) -> str:
    return encodable(text[:_LONGEST_TEXT])
