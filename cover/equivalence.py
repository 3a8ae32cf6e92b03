"""Telling conditions apart by how they behave at their boundaries."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import chain
from typing import Any, NamedTuple

from jevctl.cover.language import Language
from jevctl.cover.probes import UNSEEN, Probe, Prober
from jevctl.cover.syntax import COMPARISONS, Node, conditions, literal
from jevctl.cover.values import Record, shown

Seen = Mapping[str, Collection[str]]
Path = tuple[int, ...]

_TRIES = 30


class Difference(NamedTuple):
    record: dict[str, Any]
    first: bool  # what the first condition says of it


def difference(language: Language, one: Node, other: Node, seen: Seen, or_unseen: bool = False) -> Difference | None:
    """A record at some boundary of either, on which they disagree.

    Left out are those on which careful people differ: a deadline's last evening, a business day counted from a Sunday,
    a month from the 31st, a value that nobody has seen. Enforcement escalates one if check and text disagree on it.
    """
    prober = Prober(language, [one, other], seen)
    first, second = prober.nodes
    by_business_days = all(any("business" in part.op for part in node.walk()) for node in (one, other))
    by_months = all(any(part.op in ("add_months", "add_years") for part in node.walk()) for node in (one, other))

    def is_plain(probe: Probe) -> bool:
        moments = [value for value in probe.values() if isinstance(value, datetime)]
        return (
            (or_unseen or not any(value == UNSEEN and len(seen.get(name, ())) > 1 for name, value in probe.items()))
            and not prober.is_rounding(probe)
            and (not by_months or all(moment.day <= 28 for moment in moments))
            and (not by_business_days or all(_is_open(language, moment) for moment in moments))
        )

    for probe in _with_hours(prober):
        a, b = prober.value(first, probe), prober.value(second, probe)
        if {a, b} == {True, False} and is_plain(probe):
            return Difference({name: shown(value) for name, value in prober.shown(probe).items()}, a)
    return None


def difference_among(language: Language, one: Node, other: Node, samples: Iterable[Record]) -> Difference | None:
    first, second = language.program(one), language.program(other)
    for sample in samples:
        if {a := first(sample), second(sample)} == {True, False}:
            return Difference(
                {name: shown(sample[name]) for name in sorted((one.names() | other.names()) & sample.keys())}, a
            )
    return None


def set_aside_wrongly(language: Language, when: Node, complies: Node, seen: Seen) -> Difference | None:
    """A record outside `when` that does not comply."""
    return difference(language, Node("||", (when, complies)), literal(True), seen)


def is_sensitive(language: Language, node: Node, seen: Seen) -> bool:
    """Whether its verdict depends on anything."""
    prober = Prober(language, [node], seen)
    return _takes_both(prober.value(prober.nodes[0], probe) for probe in prober.probes())


def idle_condition(language: Language, node: Node, seen: Seen) -> Node | None:
    """One that can never change the verdict alone. Cases may spell theirs out twice: `a && x < 9 || !a && x < 5`."""
    prober = Prober(language, [node], seen)
    (root,) = prober.nodes

    def matters(path: Path, target: Node) -> bool:
        flipped = _replaced(root, path, Node("!", (target,)))
        probes = chain.from_iterable(prober.around(root, target) for _ in range(_TRIES))
        deciding = (each for each in probes if prober.value(root, each) != prober.value(flipped, each))
        return _takes_both(prober.value(target, probe) for probe in deciding)

    alike: dict[frozenset[str], list[tuple[Path, Node]]] = {}
    for path, target in _occurrences(root):
        leaves = frozenset(str(part) for part in target.walk() if not part.args)
        alike.setdefault(leaves, []).append((path, target))
    idle = (group[0][1] for group in alike.values() if not any(matters(*each) for each in group))
    return next(map(prober.concrete, idle), None)


def _with_hours(prober: Prober) -> Iterator[Probe]:
    """Events whose order is tested are also tried an hour apart, which tells `a < b` from a count of days."""
    events = {Node("name", text=name) for name, kind in prober.language.types.items() if kind == "timestamp"}
    tests = [part for node in prober.nodes for part in node.walk() if part.op in COMPARISONS]
    pairs = sorted({(test.args[0].text, test.args[1].text) for test in tests if events.issuperset(test.args)})
    for probe in prober.probes():
        yield probe
        for name in (one for one, other in pairs if probe[one] == probe[other]):
            yield from ({**probe, name: probe[name] + timedelta(hours=hours)} for hours in (-1, 1))


def _takes_both(values: Iterator[Any]) -> bool:
    answers = (value for value in values if value is not None)
    first = next(answers, None)
    return any(value != first for value in answers)


def _occurrences(node: Node, path: Path = ()) -> list[tuple[Path, Node]]:
    if list(conditions(node)) == [node]:
        return [] if node.op == "literal" else [(path, node)]
    return [each for at, arg in enumerate(node.args) for each in _occurrences(arg, (*path, at))]


def _replaced(node: Node, path: Path, new: Node) -> Node:
    if not path:
        return new
    args = (_replaced(arg, path[1:], new) if at == path[0] else arg for at, arg in enumerate(node.args))
    return Node(node.op, tuple(args))


def _is_open(language: Language, moment: datetime) -> bool:
    try:
        return language.calendar.is_business_day(moment)
    except ValueError:
        return False
