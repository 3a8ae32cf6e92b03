"""The text's number may limit another quantity than the field holds."""

import re
from collections.abc import Iterator
from itertools import pairwise

from jevctl.cover.reading import names
from jevctl.cover.reading.candidates import counted_by
from jevctl.cover.reading.descriptions.pairs import Pair
from jevctl.cover.reading.glosses import coverage
from jevctl.cover.reading.grammar import NUMBERS, TIMES
from jevctl.cover.reading.words import Word, has

_ORDINAL = re.compile(r"\d(st|nd|rd|th)\b")
_QUOTAS = ("required", "needed", "allowed", "permitted")
_TERMS = ("hourly", "daily", "weekly", "monthly", "quarterly", "annual", "yearly")
_RECKONING = ("but", "plus", "together")


def _other_quantity(pair: Pair) -> Iterator[Word]:
    """ "By 5 dollars", "about 5", "5 each", "within 5 of": the number is not the field's own."""
    anchor, gloss = pair.anchor, pair.gloss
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


def _other_direction(pair: Pair) -> Iterator[Word]:
    """To be older is to have a greater age but a smaller year of birth, and what remains is not what was used."""
    anchor, gloss = pair.anchor, pair.gloss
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


def _other_thing(pair: Pair) -> Iterator[Word]:
    """A deposit's limit is not held against a refund's amount, nor one on passengers against bags."""
    statement, anchor, gloss = pair.statement, pair.anchor, pair.gloss
    if gloss.type in ("string", "bool"):
        return
    things = [w for w in gloss.core if w.tag == "word" and not w.is_participle and w.sense not in names.DIMENSIONS]
    is_alone = len(statement.anchors) == 1
    if anchor.kind == "flag":
        yield from (word for word in pair.unsaid if word in things and (is_alone or word is gloss.core[0]))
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


def _other_scale(pair: Pair) -> Iterator[Word]:
    """A field of "sheets, two pages on each" counts no pages, and one that is "negative below ground" no depth."""
    anchor, gloss = pair.anchor, pair.gloss
    if anchor.kind == "bound":
        said = {1, 0, *(word.number for word in pair.statement.words)}
        yield from (word for word in gloss.words if NUMBERS.get(word.lower, 0) not in said)
        if any(word.op == "<" and word.at > anchor.at for word in anchor.key.piece):
            yield from (word for word in gloss.words if word.lower in ("negative", "signed"))


def _other_term(pair: Pair) -> Iterator[Word]:
    """A monthly rent is no share of an annual income."""
    terms = [{word.lower for word in each.words if word.lower in _TERMS} for each in pair.anchor.glosses]
    if len(terms) == 2 and all(terms) and terms[0] != terms[1]:
        yield from (word for word in pair.unsaid if word.lower in _TERMS)


def _other_amount(pair: Pair) -> Iterator[Word]:
    if pair.anchor.kind == "bound" and pair.gloss.kind == "amount":
        yield from (*_additions(pair), *_complement(pair))
        # Where the text has a word that no field knows, one that only the field has may be its opposite.
        if any(word.tag == "word" and word.sense not in names.ACTORS | names.MATTERS for word in pair.presumed):
            yield from pair.new


def _additions(pair: Pair) -> Iterator[Word]:
    """A description may add detail, but no levy, change, quota, rate or other owner."""
    unsaid, unit = pair.unsaid, pair.gloss.unit
    nouns = [word for word in unsaid if not word.is_participle and word.lower != "charge"]
    yield from (word for word in nouns if word.sense in names.LEVIES and unit != "percent")
    yield from (w for w in unsaid if w.sense in names.SHIFTS | names.REVERSING or w.tag in ("limit", "not"))
    yield from (word for word in unsaid if word.lower in _QUOTAS)
    for lead, word in pairwise(pair.gloss.core):
        yield from [lead, word] * (lead.lower == "per" and word in unsaid and word.family not in ("", *TIMES))
    for link, *_, mark, word in (pair.gloss.core[at - 4 : at + 1] for at in range(4, len(pair.gloss.core))):
        yield from [word] * (
            (link.lower, mark.lower) == ("of", "s") and word in pair.new
        )  # "of the patient's guardian"
    if any(word.lower == "total" for word in unsaid):
        yield from (word for word in unsaid if word.unit and word.unit != unit)


def _complement(pair: Pair) -> Iterator[Word]:
    """The share of "all but the founders" is not theirs, nor is a sum "after the discount" the discount."""
    gloss, said = pair.gloss, pair.said
    spelt = {word.lower for word in said}
    named = [word for word in gloss.core if word.tag == "word" and coverage([word], said)]
    yield from (word for word in gloss.words if word.lower.endswith(_RECKONING) and word.lower not in spelt)
    yield from (word for word in gloss.title if word.sense in names.DERIVED and not coverage([word], said))
    if len(named) == 1 and not has(said, "before", "after"):
        yield from (word for word in gloss.core[: gloss.core.index(named[0])] if word.lower in ("before", "after"))


TESTS = (_other_quantity, _other_direction, _other_thing, _other_scale, _other_term, _other_amount)
