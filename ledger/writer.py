"""Migrating and appending to the ledger. Slow to import, so only a controller does."""

import errno
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path

from sqlalchemy.exc import DBAPIError
from sqlmodel import create_engine, insert

from jevctl.errors import JevctlError
from jevctl.ledger.chain import BUSY_TIMEOUT_S, REVISION, Head, Ledger, Record, link_hash
from jevctl.ledger.durable import sync
from jevctl.ledger.tables import EventRow

_APPEND = insert(EventRow)


class LedgerWriter:
    def __init__(self, path: Path, head: Head) -> None:
        """`head` is the last event that the caller has read; appending to any other end is refused."""
        self.head = head
        self._path = path
        outdated = Ledger(path).revision() != REVISION
        self._engine = create_engine("sqlite://", creator=self._connect)
        self._connection = self._engine.connect()
        if outdated:
            self._migrate()

    def append(self, events: Iterable[tuple[str, str]], times: Iterable[str | None] = ()) -> None:
        """Add (type, JSON text) pairs in one commit, which is on the disk when this returns.

        `times` are for events that happened earlier, in another ledger.
        """
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        head, rows = self.head, []
        for (type, data), time in zip_longest(events, times):
            seq, at = head.seq + 1, time or now
            record = Record(seq, at, type, head.hash, link_hash(seq, at, type, head.hash, data), data)
            rows.append(record._asdict())
            head = record.head
        if rows:
            with self._transaction():
                self._connection.execute(_APPEND, rows)
            self.head = head

    def close(self) -> None:
        self._connection.close()
        self._engine.dispose()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, timeout=BUSY_TIMEOUT_S, isolation_level=None)
        # A rollback journal, since WAL does not work across hosts; kept between commits, to save two syncs.
        connection.executescript("PRAGMA journal_mode = PERSIST; PRAGMA synchronous = FULL")
        return connection

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._connection.begin():
                self._connection.exec_driver_sql("BEGIN IMMEDIATE")  # sqlite3 would leave schema changes outside
                yield
        except DBAPIError as error:
            if getattr(error.orig, "sqlite_errorname", None) == "SQLITE_FULL":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self._path)) from error
            raise JevctlError(
                f"cannot write {self._path}: {error.orig}", "Fix that, then run `jevctl recover` or `jevctl seal`."
            ) from error

    def _migrate(self) -> None:
        from alembic import command, config

        settings = config.Config(attributes={"connection": self._connection})
        settings.set_main_option("script_location", "jevctl.ledger:migrations")
        with self._transaction():
            command.upgrade(settings, "head")
        sync(self._path.parent)
