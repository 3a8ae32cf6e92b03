"""Bringing a ledger to the newest revision.

`head.sql` is a dump of an empty database after all migrations, and a test holds it to that. A new ledger is made from
it, which spares a first ring the import of alembic.
"""

import sqlite3
from pathlib import Path

HEAD = Path(__file__).with_name("head.sql")


def upgrade(connection: sqlite3.Connection) -> None:
    from alembic import command, config
    from sqlmodel import create_engine

    with create_engine("sqlite://", creator=lambda: connection).begin() as migrating:
        migrating.exec_driver_sql("BEGIN IMMEDIATE")  # sqlite3 would leave schema changes outside
        settings = config.Config(attributes={"connection": migrating})
        settings.set_main_option("script_location", "jevctl.ledger:migrations")
        command.upgrade(settings, "head")
