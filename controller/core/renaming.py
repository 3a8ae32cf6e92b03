"""Giving rings the names that they have in another workspace."""

from collections.abc import Callable
from typing import Any, TypeVar, get_args

from msgspec import Struct
from msgspec.structs import replace

from jevctl.controller.core.keys import key_of
from jevctl.controller.core.tasks import Change, Task

_RING_FIELDS = frozenset({"ring", "chain", "follows", "failed_in"})
_Value = TypeVar("_Value")


class Renaming:
    """Give it events in their order, so that it has met a task by the time that an event names its key."""

    def __init__(self, name_of: Callable[[str], str]) -> None:
        self._name_of = name_of
        self._keys: dict[str, str] = {}  # of the tasks that hold a ring's name

    def __call__(self, value: _Value) -> _Value:
        renamed: _Value = self._rename(value, "")
        return renamed

    def _rename(self, value: Any, field: str) -> Any:
        if isinstance(value, str):
            return self._name_of(value) if field in _RING_FIELDS else self._keys.get(value, value)
        if isinstance(value, tuple):
            return tuple(self._rename(each, "") for each in value)
        if isinstance(value, dict):
            return {self._keys.get(key, key): self._rename(each, "") for key, each in value.items()}
        if not isinstance(value, Struct) or isinstance(value, Change):  # weights keep their key
            return value
        new = replace(value, **{name: self._rename(getattr(value, name), name) for name in value.__struct_fields__})
        if isinstance(value, get_args(Task)) and new != value:
            self._keys[key_of(value)] = key_of(new)
        return new
