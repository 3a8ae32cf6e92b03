"""The database's schema. Change it only together with a migration."""

from sqlmodel import Field, SQLModel


class EventRow(SQLModel, table=True):
    __tablename__ = "event"

    seq: int = Field(primary_key=True)
    at: str
    type: str = Field(index=True)
    prev: str
    hash: str
    data: str
