"""Reading the hash chain. Uses sqlite3 alone, so that commands which only read start quickly."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from jevctl.errors import IntegrityError, JevctlError, UsageError
from jevctl.ledger.hashing import digest

REVISION = "0001"  # the newest in migrations/versions
BUSY_TIMEOUT_S = 3600.0
_PAGE_ROWS = 2000  # a read holds up the writer, so keep each one short
_LOOKS, _PAUSE_S = 600, 0.05  # for another host's commit to end


class Head(NamedTuple):
    seq: int
    hash: str


GENESIS = Head(0, "0" * 64)


class Record(NamedTuple):
    """An event as the ledger sees it: `data` is JSON text that it never looks into."""

    seq: int
    at: str
    type: str
    prev: str
    hash: str
    data: str

    @property
    def head(self) -> Head:
        return Head(self.seq, self.hash)


def link_hash(seq: int, at: str, type: str, prev: str, data: str) -> str:
    return digest(f"{seq}\n{at}\n{type}\n{prev}\n{data}".encode())


def checked(records: Iterable[Record], after: Head | None) -> Iterator[Record]:
    """Pass on records while the chain holds. With `after` None, the first one's predecessor is not looked at."""
    last_seq, last_hash = after or (None, None)
    for record in records:
        seq, at, type, prev, hash, data = record
        if last_seq is not None and seq != last_seq + 1:
            raise _broken(f"event {last_seq + 1} is missing")
        if link_hash(seq, at, type, prev, data) != hash:
            raise _broken(f"event {seq} ({type}) was changed or moved")
        if last_hash is not None and prev != last_hash:
            raise _broken(f"event {seq} does not follow event {last_seq}: one of them was replaced")
        last_seq, last_hash = seq, hash
        yield record


def _broken(cause: str) -> IntegrityError:
    return IntegrityError(f"the ledger is damaged: {cause}", "Restore ledger.db from a backup.")


class Ledger:
    def __init__(self, path: Path, is_written_from_afar: Callable[[], bool] = lambda: False) -> None:
        self.path, self._is_written_from_afar = path, is_written_from_afar

    def revision(self) -> str | None:
        """The schema's revision; None until the first migration has run."""
        if not self.path.exists() or not self._query("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'"):
            return None
        found = str(self._query("SELECT max(version_num) FROM alembic_version")[0][0])
        if found > REVISION:
            raise UsageError(f"{self.path} was written by a newer jevctl (revision {found})", "Upgrade jevctl.")
        return found

    def records(self, after_seq: int = 0, before_seq: int = 2**62) -> Iterator[Record]:
        """Unchecked, oldest first."""
        if not self.revision():
            return
        query = "SELECT seq, at, type, prev, hash, data FROM event WHERE seq > ? AND seq < ? ORDER BY seq LIMIT ?"
        while True:
            rows = self._query(query, after_seq, before_seq, _PAGE_ROWS)
            yield from map(Record._make, rows)
            if len(rows) < _PAGE_ROWS:
                return
            after_seq = rows[-1][0]

    def of_type(self, *types: str, after_seq: int = 0, before_seq: int = 2**62) -> Iterator[Record]:
        """Each is checked against its own hash only."""
        wanted = f"SELECT seq FROM event WHERE type IN ({', '.join('?' * len(types))}) AND seq > ? AND seq < ?"
        query = f"SELECT seq, at, type, prev, hash, data FROM event WHERE seq IN ({wanted}) ORDER BY seq LIMIT ?"
        while rows := self._query(query, *types, after_seq, before_seq, _PAGE_ROWS):
            for row in rows:
                yield from checked([Record._make(row)], None)
            after_seq = rows[-1][0]

    def length(self) -> int:
        return int(self._query("SELECT coalesce(max(seq), 0) FROM event")[0][0]) if self.revision() else 0

    def positions(self, type: str) -> list[int]:
        if not self.revision():
            return []
        return [seq for (seq,) in self._query("SELECT seq FROM event WHERE type = ? ORDER BY seq", type)]

    def _query(self, query: str, *values: object) -> list[Any]:
        """Where locks are host-local, another host's commit looks like a crash. Rolling it back would do damage."""
        for _ in range(_LOOKS):
            with suppress(sqlite3.DatabaseError, OSError):
                written = self.path.stat().st_mtime_ns
                rows = self._rows("ro", query, values)
                if self.path.stat().st_mtime_ns == written or not self._is_written_from_afar():
                    return rows
            if not self._is_written_from_afar():
                return self._rows_after_crash(query, values)
            time.sleep(_PAUSE_S)
        raise JevctlError(f"a controller on another host is still writing {self.path}", "Try again in two minutes.")

    def _rows(self, mode: str, query: str, values: tuple[object, ...]) -> list[Any]:
        address = f"{self.path.absolute().as_uri()}?mode={mode}"
        with closing(sqlite3.connect(address, uri=True, timeout=BUSY_TIMEOUT_S)) as connection:
            return connection.execute(query, values).fetchall()

    def _rows_after_crash(self, query: str, values: tuple[object, ...]) -> list[Any]:
        try:
            return self._rows("rw", query, values)  # the first reader has to roll the journal back
        except sqlite3.DatabaseError as error:
            # Rolling back needs room. Whoever took that for damage would restore a backup over a sound ledger.
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_IOERR", "SQLITE_FULL")):
                raise JevctlError(f"cannot read {self.path}: {error}", "See whether its disk is full.") from error
            raise _broken(f"SQLite cannot read {self.path}: {error}") from error
