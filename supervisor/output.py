"""A job's stdout and stderr, on their way to its logs: secrets are taken out, and a flood is cut down."""

import json
import mmap
import os
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from jevctl.supervisor.folder import remove_folder

MOST_LOG_BYTES = 64 << 20
MOST_PROGRESS_BYTES = 64 << 20
_END_BYTES = 1 << 20  # of a flood, its end is kept too
_CHUNK_BYTES = 1 << 16
_MASK = b"[redacted]"


def spellings(secret: str) -> set[bytes]:
    """As it is, and as JSON and Python's repr escape it."""
    escaped = (json.dumps(secret), json.dumps(secret, ensure_ascii=False), repr(secret))
    return {os.fsencode(form) for form in (secret, *(quoted[1:-1] for quoted in escaped)) if form}


def redacted(data: bytes, secrets: Collection[bytes]) -> bytes:
    for secret in sorted(secrets, key=len, reverse=True):
        data = data.replace(secret, _MASK)
    return data


class Log:
    def __init__(self, file: Path, secrets: Collection[bytes]) -> None:
        self.pipe, self.job_end = os.pipe()
        os.set_blocking(self.pipe, False)
        self.received_bytes = 0
        self.is_open = True
        self.had_secret = False
        self._file = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._secrets = secrets
        self._held = b""  # may be the beginning of a secret
        self._kept_bytes = 0
        self._end = bytearray()

    @property
    def is_flooded(self) -> bool:
        return self._kept_bytes > MOST_LOG_BYTES

    def drain(self) -> int:
        """Take what is in the pipe, and say how much that was."""
        try:
            chunk = os.read(self.pipe, _CHUNK_BYTES)
        except BlockingIOError:
            return 0
        self.is_open = bool(chunk)
        self.received_bytes += len(chunk)
        data = self._held + chunk
        cut = self._safe_length(data)
        self._held = data[cut:]
        self._keep(data[:cut])
        return len(chunk)

    def close(self) -> None:
        while self.drain():
            pass
        self._keep(self._held)
        if self._end:
            left_out = self._kept_bytes - MOST_LOG_BYTES - len(self._end[-_END_BYTES:])
            self._write(f"\n[{left_out:,} bytes left out]\n".encode() * bool(left_out) + self._end[-_END_BYTES:])
        os.close(self._file)

    def _safe_length(self, data: bytes) -> int:
        """How much of it can be let go without parting a secret, whole or begun."""
        cut = len(data)
        while parted := [
            start
            for secret in self._secrets
            for start in range(max(0, cut - len(secret) + 1), cut)
            if secret.startswith(data[start : start + len(secret)])
        ]:
            cut = min(parted)
        return cut

    def _keep(self, printed: bytes) -> None:
        data = redacted(printed, self._secrets)
        self.had_secret |= data != printed
        room = max(0, MOST_LOG_BYTES - self._kept_bytes)
        self._kept_bytes += len(data)
        self._write(data[:room])
        self._end += data[room:]
        if len(self._end) > 2 * _END_BYTES:
            del self._end[:-_END_BYTES]

    def _write(self, data: bytes | bytearray) -> None:
        if data:
            with suppress(OSError):  # a full disk costs the log, not the job
                os.write(self._file, data)


def trim_progress(file: Path) -> None:
    """Past its limit the file begins again from its last lines. Appending to it goes on unharmed."""
    with suppress(OSError):
        if file.stat().st_size > MOST_PROGRESS_BYTES:
            with file.open("r+b") as stream:
                stream.seek(-_CHUNK_BYTES, os.SEEK_END)
                end = stream.read(_CHUNK_BYTES).partition(b"\n")[2]
                stream.seek(0)
                stream.write(end[: end.rfind(b"\n") + 1])  # whole lines, or the next would be joined to a part
                stream.truncate()


def redact_file(file: Path, secrets: Collection[bytes]) -> None:
    if secrets and file.exists():
        content = file.read_bytes()
        file.unlink()
        with suppress(OSError):
            file.write_bytes(redacted(content, secrets))


def scrub(folder: Path, secrets: Collection[bytes]) -> bool:
    """Take the secrets out of a folder's files, and drop what is named after one. Says whether there were any."""
    found = False
    for parent, folders, files in os.walk(folder) if secrets and not folder.is_symlink() else ():
        for path in (Path(parent, name) for name in (*folders, *files)):
            with suppress(OSError):  # what cannot be read is not stored either
                names = os.fsencode(f"{path.name}/{os.readlink(path) if path.is_symlink() else ''}")
                if redacted(names, secrets) != names:
                    found = True
                    remove_folder(path)
                    path.unlink(missing_ok=True)
                elif holds(path, secrets):
                    found = True
                    redact_file(path, secrets)
    return found


def holds(file: Path, secrets: Collection[bytes]) -> bool:
    if not stat.S_ISREG((info := file.lstat()).st_mode) or not info.st_size:
        return False
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(content.find(secret) >= 0 for secret in secrets)
