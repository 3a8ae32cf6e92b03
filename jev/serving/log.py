"""A log of JSON Lines that only its owner can read, since it holds users' chats."""

import logging
import os
from pathlib import Path
from typing import BinaryIO

import msgspec

from jevctl.errors import UsageError


class Log:
    def __init__(self, file: Path) -> None:
        self._file = file
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            if file.exists() and not file.is_file():
                raise UsageError(f"{file} is not a plain file", "Give the path of a file to add to.")
            self._open().close()
            file.chmod(0o600)
        except OSError as error:
            raise UsageError(f"cannot write {file}: {error.strerror}", "Give another path.") from None

    def add(self, record: object) -> None:
        """A full disk costs the record, and neither the request nor the lines before it."""
        try:
            line = msgspec.json.encode(record) + b"\n"
            with self._open() as out:
                end = out.tell()
                if out.write(line) < len(line):
                    out.truncate(end)
                    raise OSError("there is no room for it")
        except (OSError, UnicodeEncodeError) as error:
            logging.getLogger(__name__).warning("a line was left out of %s: %s", self._file, error)

    def _open(self) -> BinaryIO:
        """Anew for each line, so that the file can be moved away while the server runs."""
        return open(self._file, "ab", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600))
