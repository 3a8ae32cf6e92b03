"""A field is taken for what the text says only if its description says that too, and adds no more than detail."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from jevctl.cover.reading import names
from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.flags import denials
from jevctl.cover.reading.glosses import Gloss, coverage
from jevctl.cover.reading.grammar import CONDITIONS
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.vocabulary import STATES, UNIVERSAL
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, has, word_at

_EMPTY = names.ACTORS | names.RANKS | names.MATTERS | names.DIMENSIONS | names.MEASURED
_EMPTY |= names.EFFECTING | names.STATIVE | names.BEING_THERE
_RECKONING = ("but", "plus", "together")


def refuse_other_meanings(statements: list[Statement], presumed: list[Word]) -> None:
    said = [word for statement in statements for word in statement.words]
    is_guessed = any(word.tag == "word" and word.sense not in names.ACTORS | names.MATTERS for word in presumed)
    for anchor in (each for statement in statements for each in statement.anchors if each.kind != "form"):
        if anchor.recurs and (words := [*_other_event(anchor, said, presumed)]):
            raise Unreadable(f"`{anchor.glosses[0].name}` may be the time of something else, because of", words)
        for gloss in anchor.glosses:
            tests = [_stand_in, _other_list]
            if gloss.type == "bool":
                tests += [_additions, _remarked_verb, _other_sense, _only_one]
            elif anchor.kind == "bound" and gloss.kind == "amount":
                tests += [_complement, *[_rival] * is_guessed]
            for words in filter(None, ([*test(anchor, gloss, said)] for test in tests)):
                raise Unreadable(f"`{gloss.name}` may record something else, because of", words)


def _new(gloss: Gloss, said: list[Word]) -> list[Word]:
    known = {word.sense for word in said} | _EMPTY
    return [word for word in gloss.core if word.tag in ("word", "vague") and word.sense not in known]


def _additions(anchor: Anchor, gloss: Gloss, said: list[Word]) -> Iterator[Word]:
    """It may name its own subject, and end with a phrase such as "by a witness"."""
    words, new, senses = gloss.core, _new(gloss, said), {word.sense for word in said}
    last = max((at for at, word in enumerate(words) if word.weight and word.sense in senses), default=len(words))
    end = next((at for at in range(last, len(words)) if words[at].tag == "link"), len(words))
    subject = _subject(words)
    stated = words[len(subject) : end]
    yield from (word for word in stated if word in new)
    yield from (word for word in words if word.lower == "zero" and word.sense not in senses)
    yield from (a for a, b in pairwise(words) if b.lower == "that" and a.sense not in senses and a not in subject)
    is_timed = has(said, "before", "after", "until", "only if", "if")
    yield from (word for word in stated if word.tag in ("before", "after") and not is_timed)
    yield from [*denials(words)][1:]
    if not any(word.lower == "to" and word.next.lower == "be" for word in said):
        yield from (word for a, b in pairwise(words) if (a.lower, b.lower) == ("to", "be") for word in (a, b))


def _remarked_verb(anchor: Anchor, gloss: Gloss, said: list[Word]) -> Iterator[Word]:
    """In "access works (revoking ends it)", the text's verb is not what the flag records."""
    verb = first(word for word in anchor.key.clause if word.tag in CONTENT and word.role == "duty")
    stated = [*gloss.title, *takewhile(lambda word: word.tag not in (",", "until", *CONDITIONS), gloss.core)]
    if verb.tag == "word" and verb.at < anchor.at and not coverage([verb], stated):
        yield from (word for word in gloss.words if word.sense == verb.sense)


def _subject(words: list[Word]) -> list[Word]:
    opening = [*takewhile(lambda word: word.tag in ("the", "filler"), words)]
    rest = words[len(opening) :]
    nouns = [*takewhile(lambda word: (word.tag in CONTENT and not word.is_participle) or word.lower == "s", rest)]
    following = first(rest[len(nouns) :])
    return [*opening, *(nouns if following.tag == "is" or following.is_participle else nouns[:1])]


def _other_sense(anchor: Anchor, gloss: Gloss, said: list[Word]) -> Iterator[Word]:
    """A label that "is dry" is not one whose glue is, nor is a notice "clear" for lying in a clear sleeve."""
    key = anchor.key
    is_quality = key.tag in ("word", "vague") and not key.is_participle and key.next.tag not in (*CONTENT, "link")
    if is_quality and key.previous.lower in ("be", "is", "are"):
        for lead, twin in ((a, b) for a, b in pairwise(gloss.core) if b.sense == key.sense):
            yield from [lead, twin] * (lead.tag in ("link", "the") and twin is not gloss.predicate)
            yield from (word for word in _new(gloss, said) if word in _subject(gloss.core))


def _only_one(anchor: Anchor, gloss: Gloss, said: list[Word]) -> Iterator[Word]:
    """That "a director signed" is not that every director did."""
    article, doer, act = (word_at(gloss.core, at) for at in range(3))
    if article.lower in ("a", "an") and doer.sense in names.ACTORS | names.RANKS and act.is_participle:
        yield from (word for word in said if word.lower in UNIVERSAL and word.next.sense == doer.sense)


def _stand_in(anchor: Anchor, gloss: Gloss, said: list[Word]) -> Iterator[Word]:
    """A vague word is trusted to a field only if that is of nothing else, as the "tone of the paper" is."""
    if any(w.tag == "vague" and not w.is_adverb and anchor.knows(w) and w not in anchor.words for w in said):
        yield from (word for word in _new(gloss, said) if not word.is_participle)


def _rival(anchor: Anchor, gloss: Gloss, said: list[Word]) -> Iterator[Word]:
    """Where the text has a word that no field knows, one that only the field has may be its opposite."""
    yield from _new(gloss, said)


def _complement(anchor: Anchor, gloss: Gloss, said: list[Word]) -> Iterator[Word]:
    """The paved share is not the unpaved, nor is that of "all but the founders" or "after the discount" theirs."""
    signs, spelt = {(word.sense, word.is_negative) for word in said}, {word.lower for word in said}
    named = [word for word in gloss.core if word.tag == "word" and coverage([word], said)]
    yield from (word for word in named if (word.sense, word.is_negative) not in signs)
    yield from (word for word in gloss.words if word.lower.endswith(_RECKONING) and word.lower not in spelt)
    yield from (word for word in gloss.title if word.sense in names.DERIVED and not coverage([word], said))
    if len(named) == 1 and not has(said, "before", "after"):
        yield from (word for word in gloss.core[: gloss.core.index(named[0])] if word.lower in ("before", "after"))


def _other_list(anchor: Anchor, gloss: Gloss, said: list[Word]) -> Iterator[Word]:
    """To be among those "not ticked" is not to be ticked, nor is to be in a list to be "the last of" it."""
    if anchor.kind == "value" and gloss.type != "string":
        yield from denials(gloss.core)
        yield from (word for word in said if word.lower in ("first", "last") and word.next.lower == "of")


def _other_event(anchor: Anchor, said: list[Word], presumed: list[Word]) -> Iterator[Word]:
    """When work starts says little of when it is done, nor when a shop closes of when it "is closed"."""
    known = {word.sense for word in said} | names.ACTORS | names.HAPPENING
    known |= names.BEGINNINGS if anchor.op == "on" else set()
    yield from (word for word in anchor.glosses[0].core if word.tag in ("word", "vague") and word.sense not in known)
    yield from (word for word in presumed if word.tag == "word" and word.sense not in names.ACTORS)
    states = (word for word in anchor.key.piece if word.lower in STATES)
    yield from (word for word in states if word.previous.lower in ("be", "stay", "remain"))
