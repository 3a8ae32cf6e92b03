"""Where the text reckons with two or three fields: a share, a rate, a gap, a sum."""

from fractions import Fraction
from itertools import pairwise, permutations, takewhile

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.candidates import Candidate, chosen, compared, counted_by, rate, rest_after, unmet
from jevctl.cover.reading.glosses import Gloss, coverage
from jevctl.cover.reading.grammar import TIMES
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.terms import Terms
from jevctl.cover.reading.words import Unreadable, Word, first, has

_SIGNS = {"plus": "+", "minus": "-"}
_OFFSETS = dict.fromkeys(("above", "over", "more than", "higher than"), True)
_OFFSETS |= dict.fromkeys(("below", "under", "less than", "lower than"), False)


def scaled(statement: Statement, measure: Word, op: str, terms: Terms) -> Anchor | None:
    """ "80% of the value", "50 dollars per item", "one adult for every 6 children", "each item is 50 dollars"."""
    following = rest_after(measure)
    counts = [b for a, b in pairwise(following[:4]) if a.tag == "per" and b.tag == "measure" and not (b.op or b.unit)]
    counts = [each for each in counts if each.number]
    rest = list(takewhile(lambda word: word in counts or word.tag not in ("and", "or", "measure"), following))
    is_share = measure.unit == "percent" and first(rest).lower == "of"
    base = rest if is_share else next((rest[at:] for at, word in enumerate(rest[:4]) if word.tag == "per"), [])
    if not rest and first(statement.having("subject")).lower == "each":
        base = statement.having("subject")
    if (
        not base
        or (is_share and measure.lower.startswith("within"))
        or measure.upper is not None
        or not (pair := pair_named(statement, measure, base, terms))
    ):
        return None
    if not is_share and pair[1].unit and not any(word.unit == pair[1].unit for word in base):
        return None  # "per day" needs a number of days, and no other sum of that day
    counted = [*pair[1].title, first(word for word in pair[1].core if word.tag == "word")]
    if not is_share and not pair[1].unit and not coverage(counted, base):
        return None  # nor does "per call" mean the holds during a call
    factor = (measure.number or 0) * (ratio(*pair) / 100 if is_share else rate(measure.unit, pair[0]))
    factor /= first(counts).number or 1
    return (
        Anchor("bound", related(pair, op, factor), measure, pair, [*base[:1], *counts], op, pair[0].source)
        if factor
        else None
    )


def offset(statement: Statement, measure: Word, op: str, terms: Terms) -> Anchor | None:
    """ "More than $200 above the quote", "at least 30% below the price", "within 5 grams of the label"."""
    rest = [*takewhile(lambda word: word.tag not in ("and", "or", "measure"), rest_after(measure))]
    cue = first(word for word in rest if word not in counted_by(measure))
    is_distance = measure.lower.startswith("within") and cue.lower == "of" and measure.family not in TIMES
    is_plain = measure.op and measure.upper is None and cue.next.tag == "the" and (is_distance or cue.lower in _OFFSETS)
    if not (is_plain and (pair := pair_named(statement, measure, rest[rest.index(cue) :], terms))):
        return None
    is_a_case = measure.role != "duty" or (measure.previous.tag == "word" and measure.previous is not statement.verb)
    if is_a_case and op.startswith("<") and not is_distance:  # "bags up to 5 kg over it" are none of those under it
        raise Unreadable("it is not plain where this range begins", [measure, cue])
    if pair[0].kind != "amount" or pair[0].unit != pair[1].unit or pair[0].unit == measure.unit == "percent":
        return None
    above, below = (" - ".join(each.source for each in order) for order in (pair, pair[::-1]))
    gaps = [above, below] if is_distance else [above if _OFFSETS[cue.lower] else below]
    if measure.unit == "percent":
        share = (measure.number or Fraction(0)) / 100
        tests = [f"({gap}) * {share.denominator} {op} {pair[1].source} * {share.numerator}" for gap in gaps]
    else:
        tests = [compared(gap, op, measure, scale) for gap in gaps if (scale := rate(measure.unit, pair[0]))]
    return Anchor("bound", " && ".join(tests), measure, pair, [cue], op, gaps[0]) if tests else None


def summed(statement: Statement, comparator: Word, terms: Terms) -> Anchor | None:
    """ "The amount plus the fee must not exceed the balance", "… exceed the price minus the fee"."""
    words = [word for word in statement.body if word.role in ("subject", "duty")]
    signs = [word for word in words if word.lower in _SIGNS]
    if len(signs) != 1 or comparator not in words or has(words, "and", "or", "measure"):
        return None
    marks = sorted([comparator, *signs], key=lambda word: word.at)
    amounts, glosses = [each for each in terms.glosses.values() if each.kind == "amount"], []
    for start, end in pairwise([-1, *map(words.index, marks), len(words)]):
        said = words[start + 1 : end]
        spelt = {word.stem for word in said}  # a price is a fee by its sense
        candidates = [
            Candidate(
                coverage(each.title, said) + coverage(each.core, said) + (first(each.title).stem in spelt), [each]
            )
            for each in amounts
        ]
        glosses += chosen([each for each in candidates if each.score > 0.5], said[0], statement, terms) if said else []
    if len({*glosses}) < 3 or len({each.unit for each in glosses}) > 1:
        return None
    ops = [_SIGNS.get(word.lower, comparator.op) for word in marks]
    source = f"{glosses[0].source} {ops[0]} {glosses[1].source} {ops[1]} {glosses[2].source}"
    return Anchor("bound", source, comparator, glosses, signs, comparator.op, glosses[0].source)


def pair_named(statement: Statement, word: Word, right: list[Word], terms: Terms) -> list[Gloss]:
    """One field is named by the words on the right, and the other by those around."""
    far = {each: 2 / (1 + at / 3) for at, each in enumerate(right)}
    near = {each: nearness for each, nearness in statement.nearness(word).items() if each not in right}
    kinds = {terms.glosses[name].kind for names in terms.groups for name in names}
    candidates = [
        Candidate(a.fit(near) + b.fit(far) + 0.3 * (coverage(a.core, near) + coverage(b.core, right)), [a, b])
        for a, b in permutations(terms.glosses.values(), 2)
        if a.kind == b.kind and a.kind in kinds and b.fit(far) >= 0.6 and a.fit(near)
    ]
    wanted = unmet(statement, terms)
    pair = chosen(candidates, word, statement, terms) if any(each.names in wanted for each in candidates) else []
    return pair if frozenset(each.name for each in pair) in wanted else []


def ratio(one: Gloss, other: Gloss) -> Fraction:
    if one.unit and not rate(other.unit, one):
        raise Unreadable(f"`{one.name}` and `{other.name}` measure different things", [])
    return rate(other.unit, one) if one.unit else Fraction(1)


def related(pair: list[Gloss], op: str, factor: Fraction) -> str:
    sides = zip(pair, (factor.denominator, factor.numerator), strict=True)
    return f" {op} ".join(each.source if times == 1 else f"{each.source} * {times}" for each, times in sides)
