"""Where two sets of facts differ. A hash is looked into: which files, lines or packages are behind the change."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from jevctl.controller.core.keys import canonical
from jevctl.controller.environment import Environment
from jevctl.ledger import trees
from jevctl.ledger.objects import Store
from jevctl.supervisor.progress import encodable

_HASH = re.compile("[0-9a-f]{64}")
_TREES = ("code", "inputs", "train_inputs", "truth", "assets", "needs", "weights", "files")
_VERBATIM = ("params", "env", "variables")  # the user's own names and values
_MOST_PATCHED_BYTES = 256 << 10


class Difference(Struct, omit_defaults=True):
    what: str
    a: Any  # None where that side has no such thing
    b: Any
    changes: dict[str, str] = {}  # file or package -> added, removed or changed
    patch: str = ""
    nodes: list[str] = []  # between rings, the nodes that it holds for


def differences(
    store: Store, a: Mapping[str, Any], b: Mapping[str, Any], listings: Mapping[str, trees.Tree]
) -> list[Difference]:
    """`listings` has the trees that are not in the store."""
    left, right, found = dict(_flat(a)), dict(_flat(b)), []
    for path in left | right:
        old, new = left.get(path), right.get(path)
        if canonical(old) != canonical(new):  # by their bytes, since Python takes 1, 1.0 and True for equal
            found.append(Difference(".".join(path), old, new))
            if isinstance(old, str) and isinstance(new, str) and not set(path[:-1]) & set(_VERBATIM):
                _look_into(store, found[-1], path, listings)
    return found


def _flat(facts: Mapping[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in msgspec.to_builtins(facts).items():
        if isinstance(value, dict) and not (above and above[-1] in _VERBATIM):
            yield from _flat(value, (*above, name))
        elif value not in ((), []) or "params" in above:
            yield (*above, name), value


def _look_into(store: Store, found: Difference, path: tuple[str, ...], listings: Mapping[str, trees.Tree]) -> None:
    hashes = (found.a, found.b)
    if not all(each in listings or (_HASH.fullmatch(each) and store.hashes(each)) for each in hashes):
        return  # it is no hash, or `gc` has dropped it
    if path[-1] == "environment" and not set(path[-2:]) & set(_TREES):  # an asset may have that name
        found.changes = _changes(*(msgspec.json.decode(store.read(each), type=Environment) for each in hashes))
    elif set(path[-2:]) & set(_TREES):
        old, new = (
            {entry.path: entry for entry in (listings[each] if each in listings else store.read_tree(each))}
            for each in hashes
        )
        changes = _changes(old, new)
        holders = {name.rpartition("/")[0] for name in changes}
        found.changes = {encodable(name): how for name, how in changes.items() if name not in holders}
        if path[-1] == "code":
            found.patch = "".join(_patch(store, name, old.get(name), new.get(name)) for name in changes)


def _changes(old: Mapping[str, object], new: Mapping[str, object]) -> dict[str, str]:
    names = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
    return {name: "added" if name not in old else "removed" if name not in new else "changed" for name in names}


def _patch(store: Store, name: str, *entries: trees.Entry | None) -> str:
    """Empty for what is large, or is not text."""
    if any(entry and (not entry.is_file or entry.size > _MOST_PATCHED_BYTES) for entry in entries):
        return ""
    try:
        old, new = (store.read(entry.content).decode() if entry else "" for entry in entries)
    except UnicodeDecodeError:
        return ""
    if "\0" in old + new:
        return ""
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), f"a/{name}", f"b/{name}", lineterm="")
    return encodable("".join(f"{line}\n" for line in lines))
