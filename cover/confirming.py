"""Holding a check against the programs of second readers. Only how those behave can admit it."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from jevctl.cover.equivalence import Seen, difference, difference_among, is_sensitive, set_aside_wrongly
from jevctl.cover.language import Language
from jevctl.cover.opinions import Opinion
from jevctl.cover.reading.reader import Reading
from jevctl.cover.syntax import CheckError, Node, simplified
from jevctl.cover.values import Record


def confirmed(
    opinions: Sequence[Opinion],
    check: Node,
    own: Reading | None,
    language: Language,
    seen: Seen,
    samples: Sequence[Record],
) -> list[Opinion]:
    """Each with its dissent, if any. `own` is code's reading of the text, if it could make one."""
    impossible, is_split = _ruled_out(opinions, language, samples), bool(own and own.unread)
    return [_compared(each, check, is_split, language, seen, samples, impossible) for each in opinions]


def reaches_beyond(opinion: Opinion, when: Node, language: Language, seen: Seen) -> bool:
    """Whether the reader forbids some record that `when` would set aside."""
    try:
        return bool(set_aside_wrongly(language, when, language.parse(opinion.check), seen))
    except CheckError:
        return False


def joint_reading(opinions: Sequence[Opinion], own: Reading | None, language: Language) -> Reading:
    """A record passes only if all of them pass it, and is a violation only if all of them fail it. Or a CheckError."""
    readings = [Reading(each.check, each.check, each.unread, each.presumed) for each in opinions] + (
        [own] if own else []
    )

    def joined(connective: str, sources: Iterable[str]) -> str:
        parts = _distinct(f"({simplified(language.parse(each))})" for each in sources)
        return str(language.parse(connective.join(parts)))

    return Reading(
        joined(" && ", (each.surely for each in readings)),
        joined(" || ", (each.possibly for each in readings)),
        _distinct(words for each in readings for words in each.unread),
        _distinct(words for each in readings for words in each.presumed),
        advice=own.advice if own else "",
    )


def _ruled_out(opinions: Sequence[Opinion], language: Language, samples: Sequence[Record]) -> Node | None:
    """The records that every reader calls impossible. One sample among them refutes that."""
    try:
        claim = language.parse(" && ".join(_distinct(f"({language.parse(each.impossible)})" for each in opinions)))
    except CheckError:
        return None
    holds, names = language.program(claim), claim.names()
    return None if any(holds(each) is not False for each in samples if names <= each.keys()) else claim


def _compared(
    opinion: Opinion,
    check: Node,
    is_split: bool,
    language: Language,
    seen: Seen,
    samples: Sequence[Record],
    impossible: Node | None,
) -> Opinion:
    """They may differ on `impossible` records, since enforcement escalates one that occurs after all."""
    if opinion.dissent:
        return opinion
    # Asked for the part of a judgment that code can settle, readers tend to find one. So only code's reading splits.
    if opinion.unread and not (is_split and opinion.check):
        return replace(opinion, dissent=f'only a judge can settle "{"; ".join(opinion.unread)}"')
    if not opinion.check:
        return replace(opinion, dissent="it wrote no check")
    try:
        program = language.parse(opinion.check)
    except CheckError as error:
        return replace(opinion, dissent=f"what it wrote is no usable check: {error}")
    one, other = (Node("||", (impossible, each)) if impossible else each for each in (check, program))
    if found := difference(language, one, other, seen) or difference_among(language, check, program, samples):
        says = "passes a record that this reader forbids" if found.first else "fails a record that this reader allows"
        return replace(opinion, dissent=f"the check {says}", counterexample=found.record)
    if not is_sensitive(language, other, seen):  # one that always ends in an error differs from no check
        return replace(opinion, dissent="what it wrote tells no records apart")
    return opinion


def _distinct(strings: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(strings))
