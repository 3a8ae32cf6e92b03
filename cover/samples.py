"""What sample records show of their fields, apart from any rule."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import permutations
from typing import NamedTuple

from jevctl.cover.rules import Field
from jevctl.cover.values import MOMENTS, Record

_MOST_LABELS = 12
_LONGEST_LABEL = 80


class Samples(NamedTuple):
    strings: Mapping[str, frozenset[str]]  # that each field was seen or declared to hold
    labels: Mapping[str, list[str]]  # of the attested fields that seem to be one of a few, and declare no values
    precedes: frozenset[tuple[str, str]]  # pairs of moments, of which the first is usually the earlier


def survey(records: Sequence[Record], fields: Mapping[str, Field]) -> Samples:
    """Of records whose values have been checked against their types."""
    held = {name: [each for record in records for each in _strings(record.get(name))] for name in fields}
    strings = {name: frozenset([*field.values, *held[name]]) for name, field in fields.items()}
    undeclared = (name for name, field in fields.items() if field.is_evidence and not field.values)
    labels = {name: found for name in undeclared if (found := _labels(held[name]))}
    moments = [name for name, field in fields.items() if field.type in MOMENTS]
    precedes = frozenset(pair for pair in permutations(moments, 2) if _usually_precedes(*pair, records))
    return Samples(strings, labels, precedes)


def _labels(held: Sequence[str]) -> list[str]:
    """Few, short and recurring, unlike names, ids and free text."""
    counts = Counter(held)
    is_few = len(counts) <= min(_MOST_LABELS, len(held) / 2) and all(len(each) <= _LONGEST_LABEL for each in counts)
    return sorted(each for each, count in counts.items() if is_few and count > 1)


def _strings(value: object) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def _usually_precedes(one: str, other: str, records: Sequence[Record]) -> bool:
    pairs: list[tuple[datetime, datetime]] = [
        (each[one], each[other]) for each in records if one in each and other in each
    ]
    return sum(a < b for a, b in pairs) > 3 * sum(a > b for a, b in pairs)
