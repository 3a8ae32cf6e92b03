"""The same act in text and description, with other people in its roles."""

from collections.abc import Iterator
from itertools import pairwise

from jevctl.cover.reading.descriptions.pairs import Pair
from jevctl.cover.reading.grammar import MODALS
from jevctl.cover.reading.names import ACTORS, RANKS
from jevctl.cover.reading.words import CONTENT, Word, first, has


def _other_agents(pair: Pair) -> Iterator[Word]:
    statement, anchor, gloss = pair.statement, pair.anchor, pair.gloss
    if anchor.kind == "flag" and has(gloss.core, "than") and _are_reordered(statement.words, gloss.core):
        yield from gloss.core
    for twin in (word for word in gloss.core if word.is_participle):
        verb = first(word for word in (statement.verb, *anchor.key.piece) if word.sense == twin.sense)
        is_attribute = verb.is_participle and verb.next.tag in CONTENT and not has([verb.previous], *CONTENT, "that")
        if not verb.tag or (is_attribute and verb.role == "duty" and not has(gloss.core, "link")):
            continue  # "must have verified consent" names nobody who verifies
        (doer, done), (meant, suffers) = _cast(statement.words, verb), _cast(gloss.core, twin)
        people = {each for each in doer | meant | done | suffers if each.startswith("the ") or each in ACTORS | RANKS}
        is_anybody = meant == {"the person"} or (meant == {"the user"} and bool(doer & (ACTORS | RANKS)))
        subject = {word.sense for word in statement.having("subject") if verb is not statement.verb}
        if doer & meant:
            differs = done & people and suffers & people and done.isdisjoint(suffers)
        else:
            is_active = suffers or (gloss.kind == "moment" and meant & people)  # unlike "the order shipped"
            is_swapped = (doer & suffers or meant & done) and (is_active if meant else doer & people)
            differs = (
                is_swapped
                or (doer & people and meant & people and not is_anybody)
                or (meant & subject if doer else set())
            )
        if differs:
            yield twin


def _cast(words: list[Word], verb: Word) -> tuple[set[str], set[str]]:
    """The senses of who does it, and of what it is done to."""
    at = words.index(verb)
    before = [word for word in words[:at] if word.tag not in ("the", "not", "only", *MODALS) and not word.is_adverb]
    is_passive = any(word.lower in ("be", "been", "is", "are", "was", "were") for word in before[-1:])
    before = [word for word in before if word.tag not in ("is", "filler")]
    subject = before[
        max((n + 1 for n, word in enumerate(before) if word.tag not in (*CONTENT, "and", "or")), default=0) :
    ]
    after = [word for word in words[at + 1 :] if word.tag != "the"]
    is_thing = (len(subject) > 1 or first(subject).lower.endswith("s")) and subject[-1].tag != "party"
    is_thing &= not any(word.sense in ACTORS | RANKS for word in subject)
    is_passive |= is_thing and not has(after[:1], *CONTENT)  # "miles driven"
    is_relative = verb.role == "subject" and not has(words[:at], "that")  # "a van driven by a learner must"
    is_passive |= is_relative and verb.next.tag not in (*CONTENT, "the")
    senses = {word.sense for word in subject}
    if is_passive and verb.is_participle:
        return {b.sense for a, b in pairwise(after) if a.lower == "by" and b.tag in CONTENT}, senses
    return senses, {word.sense for word in after[:1] if word.tag in CONTENT}


def _are_reordered(said: list[Word], meant: list[Word]) -> bool:
    shared = {word.lower for word in said if word.tag == "word"} & {word.lower for word in meant}
    one, other = ([*dict.fromkeys(word.lower for word in words if word.lower in shared)] for words in (said, meant))
    return one != other


TESTS = (_other_agents,)
