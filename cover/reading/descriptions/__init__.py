"""A field may share the words of a text, and record something else. Each test yields the words that show it."""

from jevctl.cover.reading.descriptions import agents, flags, moments, quantities, wording
from jevctl.cover.reading.descriptions.pairs import Pair
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import Unreadable, Word

_TESTS = (*wording.TESTS, *agents.TESTS, *quantities.TESTS, *moments.TESTS)


def refuse_other_meanings(statements: list[Statement], presumed: list[Word]) -> None:
    said = [word for statement in statements for word in statement.words]
    anchors = [(statement, each) for statement in statements for each in statement.anchors if each.kind != "form"]
    for pair in (Pair(*where, gloss, said, presumed) for where in anchors for gloss in where[1].glosses):
        for test in (*_TESTS, *flags.TESTS) if pair.gloss.type == "bool" else _TESTS:
            if words := [*test(pair)]:
                raise Unreadable(f"`{pair.gloss.name}` may record something else, because of", words)
