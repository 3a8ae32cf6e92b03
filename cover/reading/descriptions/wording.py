"""Words that turn a description of any field against the text."""

from collections.abc import Iterator
from itertools import pairwise

from jevctl.cover.reading import names
from jevctl.cover.reading.descriptions.pairs import Pair
from jevctl.cover.reading.flags import denials
from jevctl.cover.reading.vocabulary import CONTRASTS, OPPOSITE_LINKS, REPORTING, RIVALS, SHORT_OF_IT
from jevctl.cover.reading.words import CONTENT, Word, first, has, stem_of

_ACTS, _DIMENSIONS, _STAGES = ([{stem_of(word) for word in each.split()} for each in family] for family in RIVALS)


def _reversals(pair: Pair) -> Iterator[Word]:
    """To refuse a thing is not to do it, and what remains of a sum is not the sum."""
    statement, anchor, kind = pair.statement, pair.anchor, pair.gloss.kind
    marks = {"bool": names.REVERSING, "amount": names.DERIVED}.get(kind, ()) if anchor.kind != "value" else ()
    unsaid = [word for word in pair.unsaid if word.lead.lower != "since"]  # "since the previous one"
    yield from (word for word in unsaid if word.sense in marks or word.lower in SHORT_OF_IT)
    if anchor.kind != "value":
        yield from (word for word in pair.unsaid if word.lower in CONTRASTS)
    near = [word for word in anchor.key.piece if abs(word.at - anchor.at) < 4 and anchor.kind in ("flag", "value")]
    near = [word for word in near if all(word not in each.words for each in statement.anchors)]
    yield from (word for word in near if word.sense in names.REVERSING and not statement.knows(word))


def _other_sign(pair: Pair) -> Iterator[Word]:
    """The paved share is not the unpaved, nor the time of loading that of unloading."""
    signs = {(word.sense, word.is_negative) for word in pair.said}
    for word in pair.gloss.core if pair.anchor.is_bound else ():
        if (word.sense, not word.is_negative) in signs and (word.sense, word.is_negative) not in signs:
            yield word


def _rivals(pair: Pair) -> Iterator[Word]:
    """Width for height, or "destroyed" for "kept"."""
    anchor = pair.anchor
    family = {"flag": _ACTS, "bound": _DIMENSIONS, "period": _STAGES * (len(anchor.glosses) == 1)}.get(anchor.kind, [])
    near = [word for word in pair.statement.words if word.piece is anchor.key.piece or word.role != "duty"]
    said, meant = (
        {at: w for at, each in enumerate(family) for w in words if w.stem in each} for words in (near, pair.gloss.core)
    )
    if said and said.keys().isdisjoint(meant):
        yield from meant.values()


def _other_sense(pair: Pair) -> Iterator[Word]:
    """To have "a receipt" is not to be received."""
    key = pair.anchor.key
    if key.lower == "receipt" and key.previous.lower == "a" and all(w.stem != key.stem for w in pair.gloss.words):
        yield key


def _second_hand(pair: Pair) -> Iterator[Word]:
    """What a file "records that" need not be so, and a list is not whole if "others may" belong in it."""
    statement, gloss = pair.statement, pair.gloss
    unsaid = {stem_of(word) for word in REPORTING} - {word.stem for word in statement.words}
    yield from (a for a, b in pairwise(gloss.core) if a.stem in unsaid and b.tag == "that")
    if pair.anchor.kind == "inclusion" and not has(statement.words, "may"):
        yield from (word for word in gloss.words if word.tag == "may")


def _links(pair: Pair) -> Iterator[Word]:
    """ "Before delivery" is not "after delivery", nor "opted in" "opted out"."""
    anchor, gloss = pair.anchor, pair.gloss

    def link(word: Word) -> str:
        plain = {"over": ">", "under": "<"}.get(word.lower)
        return plain or (word.tag if word.tag in ("before", "after", "until") else word.op or word.lower)

    meant = [word for word in gloss.core if word.tag not in ("the", "filler")]
    for lead, twin in pairwise(meant):
        said = [word for word in pair.statement.words if word.sense == twin.sense and word.tag in (*CONTENT, "limit")]
        said = [word for word in said if word.lead.tag != "not" or word.lead not in anchor.words]
        links = {link(word.lead) for word in said}
        yield from [lead, twin] * any({each, link(lead)} in OPPOSITE_LINKS for each in links if link(lead) not in links)
    if anchor.kind == "flag" and {anchor.key.piece[-1].lower, gloss.core[-1].lower} in OPPOSITE_LINKS:
        yield gloss.core[-1]
    ways = {"origin": "from", "source": "from", "destination": "to"}
    way = first([*(word for word in gloss.core if word.lower in ways), *gloss.core[-1:]])
    if anchor.kind == "value" and {ways.get(way.lower, way.lower), anchor.key.lead.lower} in OPPOSITE_LINKS:
        yield way


def _stand_in(pair: Pair) -> Iterator[Word]:
    """A vague word is trusted to a field only if that is of nothing else, as the "tone of the paper" is."""
    anchor = pair.anchor
    if any(w.tag == "vague" and not w.is_adverb and anchor.knows(w) and w not in anchor.words for w in pair.said):
        yield from (word for word in pair.new if not word.is_participle)


def _other_list(pair: Pair) -> Iterator[Word]:
    """To be among those "not ticked" is not to be ticked, nor is to be in a list to be "the last of" it."""
    gloss = pair.gloss
    if pair.anchor.kind == "value" and gloss.type != "string":
        yield from denials(gloss.core)
        yield from (word for word in pair.said if word.lower in ("first", "last") and word.next.lower == "of")


TESTS = (_reversals, _other_sign, _rivals, _other_sense, _second_hand, _links, _stand_in, _other_list)
