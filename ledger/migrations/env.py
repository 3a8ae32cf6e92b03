"""Alembic's entry point. It is handed a connection that is already in a transaction."""

from alembic import context

from jevctl.ledger.tables import EventRow

connection = context.config.attributes["connection"]
context.configure(connection=connection, target_metadata=EventRow.metadata, transactional_ddl=True)
context.run_migrations()
