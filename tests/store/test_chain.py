import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import create_engine

from jevctl.errors import IntegrityError, JevctlError, UsageError
from jevctl.ledger.chain import GENESIS, REVISION, Ledger, checked
from jevctl.ledger.migrations import HEAD, upgrade
from jevctl.ledger.tables import EventRow
from jevctl.ledger.writer import LedgerWriter


@pytest.fixture
def ledger(tmp_path):
    with closing(LedgerWriter(tmp_path / "ledger.db", GENESIS)) as writer:
        writer.append(("note", f'{{"n":{n}}}') for n in range(5))
    return Ledger(tmp_path / "ledger.db")


def execute(ledger, script):
    with closing(sqlite3.connect(ledger.path)) as connection:
        connection.executescript(script)


def test_a_new_ledger_is_what_the_migrations_give():
    upgrade(migrated := sqlite3.connect(":memory:"))
    assert HEAD.read_text().splitlines() == "\n".join(migrated.iterdump()).splitlines()


def test_the_schema_is_that_of_the_model(ledger):
    with create_engine(f"sqlite:///{ledger.path}").connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), EventRow.metadata) == []
    assert ledger.revision() == REVISION


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE event SET data = '{}'",
        "DELETE FROM event WHERE seq = 5",
        "DELETE FROM event",
        "INSERT OR REPLACE INTO event VALUES (3, '', '', '', '', '')",
        "INSERT INTO event VALUES (9, '', '', '', '', '')",
    ],
)
def test_the_database_refuses_anything_but_an_append(ledger, statement):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        execute(ledger, statement)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("UPDATE event SET data = '{}' WHERE seq = 3", "event 3 .* was changed"),
        ("UPDATE event SET at = 'never' WHERE seq = 5", "event 5 .* was changed"),
        ("DELETE FROM event WHERE seq = 1", "event 1 is missing"),
        ("DELETE FROM event WHERE seq = 4", "event 4 is missing"),
        ("UPDATE event SET seq = -seq WHERE seq IN (2, 3); UPDATE event SET seq = 5 + seq WHERE seq < 0", "event 2"),
    ],
)
def test_a_changed_missing_or_reordered_event_is_named(ledger, statement, cause):
    execute(ledger, f"DROP TRIGGER event_no_update; DROP TRIGGER event_no_delete; {statement}")
    with pytest.raises(IntegrityError, match=cause):
        list(checked(ledger.records(), GENESIS))


def test_a_writer_that_missed_an_event_cannot_append(ledger):
    stale = list(ledger.records())[-2].head
    with closing(LedgerWriter(ledger.path, stale)) as writer, pytest.raises(JevctlError, match="append-only"):
        writer.append([("note", "{}")])


def test_a_long_ledger_is_read_whole(ledger):
    with closing(LedgerWriter(ledger.path, list(ledger.records())[-1].head)) as writer:
        writer.append([("note", "{}")] * 4500)
    assert [record.seq for record in checked(ledger.records(), GENESIS)] == list(range(1, 4506))


def test_a_ledger_from_a_newer_release_is_not_guessed_at(ledger):
    execute(ledger, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UsageError, match="newer jevctl"):
        list(ledger.records())
