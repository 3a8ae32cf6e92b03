"""The event table, which only ever grows at its end."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "event",
        sa.Column("seq", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.String, nullable=False) for name in ("at", "type", "prev", "hash", "data")),
    )
    op.create_index("ix_event_type", "event", ["type"])
    refuse = "BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"
    op.execute(f"CREATE TRIGGER event_no_update BEFORE UPDATE ON event {refuse}")
    op.execute(f"CREATE TRIGGER event_no_delete BEFORE DELETE ON event {refuse}")
    # Also stops INSERT OR REPLACE, which deletes without firing a trigger, and a second writer.
    op.execute(
        "CREATE TRIGGER event_at_end BEFORE INSERT ON event "
        f"WHEN NEW.seq != coalesce((SELECT max(seq) FROM event), 0) + 1 {refuse}"
    )
