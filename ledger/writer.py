"""Appending to the ledger."""

import errno
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path

from jevctl.errors import JevctlError
from jevctl.ledger import migrations
from jevctl.ledger.chain import BUSY_TIMEOUT_S, REVISION, Head, Ledger, Record, link_hash
from jevctl.ledger.durable import sync

# A rollback journal, since WAL does not work across hosts; kept between commits, to save two syncs.
_PRAGMAS = "PRAGMA journal_mode = PERSIST; PRAGMA synchronous = FULL"
_APPEND = f"INSERT INTO event ({', '.join(Record._fields)}) VALUES (?, ?, ?, ?, ?, ?)"


class LedgerWriter:
    def __init__(self, path: Path, head: Head) -> None:
        """`head` is the last event that the caller has read; appending to any other end is refused."""
        self.head, self._path = head, path
        revision = Ledger(path).revision()
        with self._explaining():
            self._connection = sqlite3.connect(path, timeout=BUSY_TIMEOUT_S, isolation_level="IMMEDIATE")
            self._connection.executescript(_PRAGMAS)
            if revision is None:
                with self._connection:
                    self._connection.executescript(migrations.HEAD.read_text())
                sync(path.parent)
            elif revision != REVISION:
                migrations.upgrade(self._connection)

    def append(self, events: Iterable[tuple[str, str]], times: Iterable[str | None] = ()) -> None:
        """Add (type, JSON text) pairs in one commit, which is on the disk when this returns.

        `times` are for events that happened earlier, in another ledger.
        """
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        head, rows = self.head, []
        for (type, data), time in zip_longest(events, times):
            seq, at = head.seq + 1, time or now
            record = Record(seq, at, type, head.hash, link_hash(seq, at, type, head.hash, data), data)
            rows.append(record)
            head = record.head
        if rows:
            with self._explaining(), self._connection:
                self._connection.executemany(_APPEND, rows)
            self.head = head

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", None) == "SQLITE_FULL":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self._path)) from error
            hint = "Fix that, then run `jevctl recover` or `jevctl seal`."
            raise JevctlError(f"cannot write {self._path}: {error}", hint) from error
