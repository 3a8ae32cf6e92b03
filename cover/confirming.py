"""Holding a check against the programs of second readers. Only how those behave can admit it."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from jevctl.cover.equivalence import Seen, difference, is_sensitive
from jevctl.cover.language import Language
from jevctl.cover.opinions import Opinion
from jevctl.cover.reading.reader import Reading
from jevctl.cover.syntax import CheckError, Node, simplified


def compared(opinion: Opinion, check: Node, language: Language, seen: Seen) -> Opinion:
    """With its dissent, unless its program and the check agree at every boundary of either."""
    if opinion.dissent:
        return opinion
    if not opinion.check:
        why = f'only a judge can settle "{"; ".join(opinion.unread)}"' if opinion.unread else "it wrote no check"
        return replace(opinion, dissent=why)
    try:
        program = language.parse(opinion.check)
    except CheckError as error:
        return replace(opinion, dissent=f"what it wrote is no usable check: {error}")
    if found := difference(language, check, program, seen):
        says = "passes a record that this reader forbids" if found.first else "fails a record that this reader allows"
        return replace(opinion, dissent=f"the check {says}", counterexample=found.record)
    if not is_sensitive(language, program, seen):  # one that always ends in an error differs from no check
        return replace(opinion, dissent="what it wrote tells no records apart")
    return opinion


def joint_reading(opinions: Sequence[Opinion], language: Language, outside: str = "false") -> Reading:
    """A record passes only if all of them pass it, and is a violation only if all of them fail it. Or a CheckError.

    If any of them leaves words to the judge, only the records `outside` the rule are sure to comply.
    """
    programs = _distinct(f"({simplified(language.parse(each.check))})" for each in opinions)
    unread = _distinct(words for each in opinions for words in each.unread)
    surely, possibly = (outside if unread else " && ".join(programs)), " || ".join(programs)
    presumed = _distinct(words for each in opinions for words in each.presumed)
    return Reading(str(language.parse(surely)), str(language.parse(possibly)), unread, presumed)


def _distinct(strings: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(strings))
