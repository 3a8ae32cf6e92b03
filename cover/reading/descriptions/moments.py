"""A field may hold the time of another event than the text means."""

from collections.abc import Iterator
from itertools import permutations

from jevctl.cover.reading import names
from jevctl.cover.reading.descriptions.pairs import Pair
from jevctl.cover.reading.vocabulary import STATES
from jevctl.cover.reading.words import Word


def _other_end(pair: Pair) -> Iterator[Word]:
    """The first day of a term is not its end."""
    gloss = pair.gloss
    said, meant = {word.sense for word in pair.statement.words}, {word.sense for word in (*gloss.title, *gloss.core)}
    for one, other in permutations((names.BEGINNINGS, names.ENDS)) if gloss.kind == "moment" else ():
        if said & one and not said & other and not meant & one:
            yield from (word for word in (*gloss.title, *gloss.core) if word.sense in other)


def _other_event(pair: Pair) -> Iterator[Word]:
    """When work starts says little of when it is done, nor when a shop closes of when it "is closed"."""
    anchor = pair.anchor
    if not anchor.recurs:
        return
    known = {word.sense for word in pair.said} | names.ACTORS | names.HAPPENING
    known |= names.BEGINNINGS if anchor.op == "on" else set()
    yield from (word for word in pair.gloss.core if word.tag in ("word", "vague") and word.sense not in known)
    yield from (word for word in pair.presumed if word.tag == "word" and word.sense not in names.ACTORS)
    states = (word for word in anchor.key.piece if word.lower in STATES)
    yield from (word for word in states if word.previous.lower in ("be", "stay", "remain"))


TESTS = (_other_end, _other_event)
