"""A flag is taken for what the text says only if its description says that too, and adds no more than detail."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from jevctl.cover.reading import names
from jevctl.cover.reading.descriptions.pairs import Pair
from jevctl.cover.reading.flags import denials
from jevctl.cover.reading.glosses import coverage
from jevctl.cover.reading.grammar import CONDITIONS, MODALS
from jevctl.cover.reading.vocabulary import HEARSAY, UNIVERSAL, UNREALISED
from jevctl.cover.reading.words import CONTENT, Word, first, has, word_at


def _unrealised(pair: Pair) -> Iterator[Word]:
    """What is to be done, or would be, has not been."""
    statement, gloss = pair.statement, pair.gloss
    key = pair.anchor.key
    is_verb = key.tag == "word" and any(word.sense == key.sense and word.is_participle for word in gloss.core)
    marks = [*UNREALISED, *["to"] * is_verb]
    is_meant = any(word.lower in (*marks, "intended", "meant") for word in gloss.words)
    is_meant |= key.lead is statement.words[0] and key.lead.lower == "to"  # "To be approved, a loan needs …"
    if key.at < statement.modal.at and key.lead.lower in marks and not is_meant:
        yield key.lead


def _second_claim(pair: Pair) -> Iterator[Word]:
    """It may add no modal, hearsay, attitude or second act."""
    unsaid = pair.unsaid
    yield from (word for word in unsaid if word.tag in MODALS or word.lower in HEARSAY)
    for a, b in pairwise(pair.gloss.core):
        yield from [a] * (a in unsaid and a.sense in names.ATTITUDES and b.lower == "to")
        yield from [b] * (b in unsaid and a.tag in ("and", "or") and b.is_participle)
        is_act = b.sense == pair.statement.verb.sense and not b.is_participle  # "sent for signing"
        yield from [a, b] * (is_act and a in unsaid and (a.lower == "for" or a.sense in names.ATTITUDES))


def _additions(pair: Pair) -> Iterator[Word]:
    """It may name its own subject, and end with a phrase such as "by a witness"."""
    said = pair.said
    words, new, senses = pair.gloss.core, pair.new, {word.sense for word in said}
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


def _remarked_verb(pair: Pair) -> Iterator[Word]:
    """In "access works (revoking ends it)", the text's verb is not what the flag records."""
    anchor, gloss = pair.anchor, pair.gloss
    verb = first(word for word in anchor.key.clause if word.tag in CONTENT and word.role == "duty")
    stated = [*gloss.title, *takewhile(lambda word: word.tag not in (",", "until", *CONDITIONS), gloss.core)]
    if verb.tag == "word" and verb.at < anchor.at and not coverage([verb], stated):
        yield from (word for word in gloss.words if word.sense == verb.sense)


def _other_sense(pair: Pair) -> Iterator[Word]:
    """A label that "is dry" is not one whose glue is, nor is a notice "clear" for lying in a clear sleeve."""
    gloss = pair.gloss
    key = pair.anchor.key
    is_quality = key.tag in ("word", "vague") and not key.is_participle and key.next.tag not in (*CONTENT, "link")
    if is_quality and key.previous.lower in ("be", "is", "are"):
        for lead, twin in ((a, b) for a, b in pairwise(gloss.core) if b.sense == key.sense):
            yield from [lead, twin] * (lead.tag in ("link", "the") and twin is not gloss.predicate)
            yield from (word for word in pair.new if word in _subject(gloss.core))


def _only_one(pair: Pair) -> Iterator[Word]:
    """That "a director signed" is not that every director did."""
    article, doer, act = (word_at(pair.gloss.core, at) for at in range(3))
    parts = {word.next.sense for word in pair.said if word.lower in (*UNIVERSAL, "both")}
    yield from [article, doer] * (article.lower in ("a", "an") and act.is_participle and doer.sense in parts)
    yield from (word for word in pair.unsaid if word.lower in ("some", "most", "half") and parts)


def _subject(words: list[Word]) -> list[Word]:
    opening = [*takewhile(lambda word: word.tag in ("the", "filler"), words)]
    rest = words[len(opening) :]
    nouns = [*takewhile(lambda word: (word.tag in CONTENT and not word.is_participle) or word.lower == "s", rest)]
    following = first(rest[len(nouns) :])
    return [*opening, *(nouns if following.tag == "is" or following.is_participle else nouns[:1])]


TESTS = (_unrealised, _second_claim, _additions, _remarked_verb, _other_sense, _only_one)
