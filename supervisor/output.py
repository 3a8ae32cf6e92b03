"""A job's stdout and stderr, on their way to its logs: secrets are taken out, and a flood is cut down."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

MOST_LOG_BYTES = 64 << 20
MOST_PROGRESS_BYTES = 64 << 20
_END_BYTES = 1 << 20  # of a flood, its end is kept too
_CHUNK_BYTES = 1 << 16
_MASK = b"[redacted]"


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
        self._keep(redacted(data[:cut], self._secrets))
        return len(chunk)

    def close(self) -> None:
        while self.drain():
            pass
        self._keep(redacted(self._held, self._secrets))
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

    def _keep(self, data: bytes) -> None:
        room = max(0, MOST_LOG_BYTES - self._kept_bytes)
        self._kept_bytes += len(data)
        self._write(data[:room])
        self._end += data[room:]
        if len(self._end) > 2 * _END_BYTES:
            del self._end[:-_END_BYTES]

    def _write(self, data: bytes | bytearray) -> None:
        with suppress(OSError):  # a full disk costs the log, not the job
            os.write(self._file, data) if data else None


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
