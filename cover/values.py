"""The types of fields. A value that is not plainly of its field's type counts as missing, and so escalates."""

import math
from collections.abc import Callable, Collection, Mapping
from datetime import date, datetime, time, tzinfo
from typing import Any

Record = Mapping[str, Any]
Reader = Callable[[Any], Any]  # gives None for what it does not accept

SCALARS = ("bool", "int", "float", "string", "timestamp", "date")
TYPES = (*SCALARS, *(spelling.format(scalar) for spelling in ("list[{}]", "list<{}>") for scalar in SCALARS))
MOMENTS = ("timestamp", "date")
NUMBERS = ("int", "float")

_EXACT = 2**53  # beyond it a float cannot tell neighbouring integers apart


def element_of(kind: str) -> str | None:
    return kind[5:-1] if kind.startswith("list") else None


def reader_of(kind: str, zone: tzinfo, allowed: Collection[str] = ()) -> Reader:
    if element := element_of(kind):
        return _list_of(reader_of(element, zone))
    if allowed:
        return lambda value: value if type(value) is str and value in allowed else None
    if kind == "date":
        return lambda value: _date(value, zone)
    return {"bool": _bool, "int": _int, "float": _float, "string": _string, "timestamp": _timestamp}[kind]


def shown(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, list):
        return [shown(each) for each in value]
    return value.isoformat() if isinstance(value, date) else value


def _bool(value: Any) -> bool | None:
    return value if type(value) is bool else None


def _int(value: Any) -> int | None:
    if type(value) is int:
        return value if -(2**63) <= value < 2**63 else None
    return int(value) if type(value) is float and value.is_integer() and abs(value) < _EXACT else None


def _float(value: Any) -> float | None:
    if type(value) is float:
        return value if math.isfinite(value) else None
    return float(value) if type(value) is int and abs(value) <= _EXACT else None


def _string(value: Any) -> str | None:
    # The engine would end the string at a NUL, and so never see what follows it.
    return value if type(value) is str and "\0" not in value else None


def _timestamp(value: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(value.upper()) if type(value) is str else value
    except ValueError:
        return None
    return moment if isinstance(moment, datetime) and moment.tzinfo and 1 < moment.year < 9999 else None


def _date(value: Any, zone: tzinfo) -> datetime | None:
    try:
        day = date.fromisoformat(value) if type(value) is str else value
    except ValueError:
        return None
    return datetime.combine(day, time(), zone) if type(day) is date else None


def _list_of(read: Reader) -> Reader:
    def read_all(value: Any) -> list[Any] | None:
        items = [read(each) for each in value] if type(value) is list else [None]
        return None if None in items else items

    return read_all
