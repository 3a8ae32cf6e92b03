"""A field may share the words of a text, and record something else. Each test here yields the words that show it."""

import re
from collections.abc import Iterator
from itertools import pairwise, permutations

from jevctl.cover.reading import names
from jevctl.cover.reading.agents import other_agents
from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.candidates import counted_by
from jevctl.cover.reading.glosses import Gloss
from jevctl.cover.reading.grammar import MODALS, NUMBERS
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.vocabulary import (
    CONTRASTS,
    HEARSAY,
    OPPOSITE_LINKS,
    REPORTING,
    RIVALS,
    SHORT_OF_IT,
    UNREALISED,
)
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, has, stem_of

_ORDINAL = re.compile(r"\d(st|nd|rd|th)\b")
_ACTS, _DIMENSIONS = ([{stem_of(word) for word in each.split()} for each in family] for family in RIVALS)


def refuse_conflicts(statement: Statement, anchor: Anchor) -> None:
    tests = [_reversals, _unrealised, _rivals, _other_quantity, _other_direction, _second_hand, _other_end]
    tests += [_additions, _links, other_agents, _other_thing, _other_scale]
    for gloss in anchor.glosses if anchor.kind != "form" else ():
        for test in tests:
            if words := [*test(statement, anchor, gloss)]:
                raise Unreadable(f"`{gloss.name}` may record something else, because of", words)


def _unsaid(statement: Statement, gloss: Gloss) -> list[Word]:
    said = {word.sense for word in statement.words if word is not statement.modal}
    return [word for word in gloss.core if word.sense not in said]


def _reversals(statement: Statement, anchor: Anchor, gloss: Gloss) -> Iterator[Word]:
    """To refuse a thing is not to do it, and what remains of a sum is not the sum."""
    marks = {"bool": names.REVERSING, "amount": names.DERIVED}.get(gloss.kind, ()) if anchor.kind != "value" else ()
    unsaid = [word for word in _unsaid(statement, gloss) if word.lead.lower != "since"]  # "since the previous one"
    yield from (word for word in unsaid if word.sense in marks or word.lower in SHORT_OF_IT)
    if anchor.kind != "value":
        yield from (word for word in _unsaid(statement, gloss) if word.lower in CONTRASTS)
    near = [word for word in anchor.key.piece if abs(word.at - anchor.at) < 4 and anchor.kind in ("flag", "value")]
    near = [word for word in near if all(word not in each.words for each in statement.anchors)]
    yield from (word for word in near if word.sense in names.REVERSING and not statement.knows(word))


def _unrealised(statement: Statement, anchor: Anchor, gloss: Gloss) -> Iterator[Word]:
    """What is to be done, or would be, has not been."""
    key = anchor.key
    is_verb = key.tag == "word" and any(word.sense == key.sense and word.is_participle for word in gloss.core)
    marks = [*UNREALISED, *["to"] * is_verb]
    is_meant = any(word.lower in (*marks, "intended", "meant") for word in gloss.words)
    is_meant |= key.lead is statement.words[0] and key.lead.lower == "to"  # "To be approved, a loan needs …"
    if gloss.type == "bool" and key.at < statement.modal.at and key.lead.lower in marks and not is_meant:
        yield key.lead


def _second_hand(statement: Statement, anchor: Anchor, gloss: Gloss) -> Iterator[Word]:
    """What a file "records that" need not be so, and a list is not whole if "others may" belong in it."""
    unsaid = {stem_of(word) for word in REPORTING} - {word.stem for word in statement.words}
    yield from (a for a, b in pairwise(gloss.core) if a.stem in unsaid and b.tag == "that")
    if anchor.kind == "inclusion" and not has(statement.words, "may"):
        yield from (word for word in gloss.words if word.tag == "may")


def _rivals(statement: Statement, anchor: Anchor, gloss: Gloss) -> Iterator[Word]:
    """Width for height, or "destroyed" for "kept"."""
    family = {"flag": _ACTS, "bound": _DIMENSIONS}.get(anchor.kind, [])
    said, meant = (
        {at: w for at, each in enumerate(family) for w in words if w.stem in each}
        for words in ([w for w in statement.words if w.piece is anchor.key.piece or w.role != "duty"], gloss.core)
    )
    if said and said.keys().isdisjoint(meant):
        yield from meant.values()


def _other_quantity(statement: Statement, anchor: Anchor, gloss: Gloss) -> Iterator[Word]:
    """ "By 5 dollars", "about 5", "5 each", "within 5 of": the number is not the field's own."""
    measure, before, after = anchor.key, anchor.key.previous, anchor.key.next
    if measure.tag != "measure":
        return
    is_shift = before.lower == "by" and bool(measure.unit) and anchor.kind == "bound" and not gloss.known & names.SHIFTS
    is_shift |= before.lower == "by" and any(word.tag == "than" and word.at < before.at for word in measure.piece)
    is_moved = before.sense in names.SHIFTS and measure.lower.startswith(("more", "less", "at ", "no", "up"))
    is_shift |= is_moved and anchor.kind == "bound" and not gloss.known & names.SHIFTS  # "drop more than 5"
    is_threshold = before.lower == "with" and not measure.op and measure.role != "duty"  # "with 3 strikes"
    if is_shift or is_threshold or before.lower in ("about", "outside"):
        yield before
    spread = {"each": "each", "in total": "total", "in all": "total"}.get(after.lower)
    is_distance = measure.lower.startswith("within") and anchor.kind == "bound" and after.lower == "of"
    is_distance &= after not in anchor.words
    is_granted = anchor.kind == "period" and after.lower == "to" and anchor.op != "<="  # "at least 10 days to pay"
    if (spread and spread not in gloss.known and after not in anchor.words) or is_distance or is_granted:
        yield after


def _other_scale(statement: Statement, anchor: Anchor, gloss: Gloss) -> Iterator[Word]:
    """A field of "sheets, two pages on each" counts no pages, and one that is "negative below ground" no depth."""
    if anchor.kind == "bound":
        said = {1, 0, *(word.number for word in statement.words)}
        yield from (word for word in gloss.words if NUMBERS.get(word.lower, 0) not in said)
        if any(word.op == "<" and word.at > anchor.at for word in anchor.key.piece):
            yield from (word for word in gloss.words if word.lower in ("negative", "signed"))


def _other_direction(statement: Statement, anchor: Anchor, gloss: Gloss) -> Iterator[Word]:
    """To be older is to have a greater age but a smaller year of birth, and what remains is not what was used."""
    if not anchor.is_bound or gloss.kind != "amount":
        return
    yield from [anchor.key] * bool(_ORDINAL.search(anchor.key.text) and not anchor.key.unit)  # "3rd place or higher"
    cues = set(anchor.key.lower.split())
    if gloss.known & names.RANKINGS and cues & {"lower", "higher", "above", "below"}:
        yield anchor.key
    yield from (w for w in gloss.core if w.lower in cues & {"over", "under"} and not gloss.numbers)  # "works under"
    for word in (word for word in anchor.key.lower.split() if word in names.SCALES):
        is_elapsed = word in ("older", "younger") and any(each.unit and each.lower[-1] == "s" for each in gloss.words)
        yield from [anchor.key] * (gloss.known.isdisjoint(names.SCALES[word]) and not is_elapsed)
    yield from (
        w
        for w in anchor.key.piece
        if w.lower in ("remaining", "remain", "remains") and w.at > anchor.at and not anchor.knows(w)
    )


def _other_end(statement: Statement, anchor: Anchor, gloss: Gloss) -> Iterator[Word]:
    """The first day of a term is not its end."""
    said, meant = {word.sense for word in statement.words}, {word.sense for word in (*gloss.title, *gloss.core)}
    for one, other in permutations((names.BEGINNINGS, names.ENDS)) if gloss.kind == "moment" else ():
        if said & one and not said & other and not meant & one:
            yield from (word for word in (*gloss.title, *gloss.core) if word.sense in other)


def _additions(statement: Statement, anchor: Anchor, gloss: Gloss) -> Iterator[Word]:
    """A description may add detail, but no modal, second act, levy or change."""
    unsaid = _unsaid(statement, gloss)
    if gloss.type == "bool":
        yield from (word for word in unsaid if word.tag in MODALS or word.lower in HEARSAY)
        for a, b in pairwise(gloss.core):
            yield from [a] * (a in unsaid and a.sense in names.ATTITUDES and b.lower == "to")
            yield from [b] * (b in unsaid and a.tag in ("and", "or") and b.is_participle)
    elif gloss.kind == "amount" and anchor.kind == "bound":
        nouns = [word for word in unsaid if not word.is_participle and word.lower != "charge"]
        yield from (word for word in nouns if word.sense in names.LEVIES and gloss.unit != "percent")
        yield from (w for w in unsaid if w.sense in names.SHIFTS | names.REVERSING or w.tag in ("limit", "not"))
        if any(word.lower == "total" for word in unsaid):
            yield from (word for word in unsaid if word.unit and word.unit != gloss.unit)


def _links(statement: Statement, anchor: Anchor, gloss: Gloss) -> Iterator[Word]:
    """ "Before delivery" is not "after delivery", nor "opted in" "opted out"."""

    def link(word: Word) -> str:
        plain = {"over": ">", "under": "<"}.get(word.lower)
        return plain or (word.tag if word.tag in ("before", "after", "until") else word.op or word.lower)

    meant = [word for word in gloss.core if word.tag not in ("the", "filler")]
    for lead, twin in pairwise(meant):
        said = [word for word in statement.words if word.sense == twin.sense and word.tag in (*CONTENT, "limit")]
        said = [word for word in said if word.lead.tag != "not" or word.lead not in anchor.words]
        links = {link(word.lead) for word in said}
        yield from [lead, twin] * any({each, link(lead)} in OPPOSITE_LINKS for each in links if link(lead) not in links)
    if anchor.kind == "flag" and {anchor.key.piece[-1].lower, gloss.core[-1].lower} in OPPOSITE_LINKS:
        yield gloss.core[-1]
    ways = {"origin": "from", "source": "from", "destination": "to"}
    way = first([*(word for word in gloss.core if word.lower in ways), *gloss.core[-1:]])
    if anchor.kind == "value" and {ways.get(way.lower, way.lower), anchor.key.lead.lower} in OPPOSITE_LINKS:
        yield way


def _other_thing(statement: Statement, anchor: Anchor, gloss: Gloss) -> Iterator[Word]:
    """A deposit's limit is not held against a refund's amount, nor one on passengers against bags."""
    if gloss.type in ("string", "bool"):
        return
    things = [w for w in gloss.core if w.tag == "word" and not w.is_participle and w.sense not in names.DIMENSIONS]
    is_alone = len(statement.anchors) == 1
    if anchor.kind == "flag":
        yield from (
            word for word in _unsaid(statement, gloss) if word in things and (is_alone or word is gloss.core[0])
        )
    counted = counted_by(anchor.key) if anchor.key.tag == "measure" and not anchor.key.unit else []
    if not anchor.is_bound or any(map(anchor.knows, counted)):
        return
    yield from (
        w for w in counted[:1] if w.tag != "light" and w.lower not in ("times", "characters") and not statement.knows(w)
    )
    said = {word.sense for word in statement.words}
    said |= {sense for group in names.KINDRED if group & said for sense in group}
    things = [word for word in things if word.sense not in names.ACTORS]
    subject = [word for word in statement.having("subject") if word.tag == "word" and word.sense not in names.ACTORS]
    if subject and not any(word.sense in said for word in things):
        shares_none = not any(word.sense in said for word in gloss.words if word.tag == "word")
        is_named = any(statement.knows(w) or any(w in each.words for each in statement.anchors) for w in subject)
        is_unknown = not is_named and any(w.sense not in names.MATTERS for w in things)
        yield from things * ((shares_none and is_alone and anchor.key.role == "duty") or is_unknown)
