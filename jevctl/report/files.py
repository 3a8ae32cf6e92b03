"""Writing a file that is meant to be written again as a chain goes on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from jevctl.errors import UsageError


@contextmanager
def replacing(file: Path, opening: str) -> Iterator[TextIO]:
    """The file appears whole or not at all. It replaces only an earlier one of its kind, known by its `opening`."""
    target = Path(os.path.realpath(file))
    draft = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        if file.exists() and not (file.is_file() and _begins_with(file, opening.encode())):
            raise UsageError(f"{file} exists, and was not written by this command", "Give --out a new file's name.")
        target.parent.mkdir(parents=True, exist_ok=True)
        stream = draft.open("x", encoding="utf-8", errors="backslashreplace", newline="")
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}", "Give another --out.") from error
    try:
        with stream:
            yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _begins_with(file: Path, opening: bytes) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(opening)) in (b"", opening)
