"""Facts that compare: a quantity with a number, or with another quantity."""

from fractions import Fraction
from itertools import permutations

from jevctl.cover.reading.facts import Fact, Place, leading
from jevctl.cover.reading.grammar import MONEY, TIMES, UNITS
from jevctl.cover.reading.names import ACTORS, SUBCLASSES
from jevctl.cover.reading.periods import order, period
from jevctl.cover.reading.profiles import Profile, Weights, clear_best, fading, weighed
from jevctl.cover.reading.textual import counted_form
from jevctl.cover.reading.vocabulary import ENDORSEMENTS, PLACES
from jevctl.cover.reading.words import Word, sense_of, word_at

_SUMS = ("sum", "combined", "together", "plus")


def find_bounds(place: Place, profiles: list[Profile]) -> None:
    for word in place.piece.words:
        if word.tag == "measure" and (fact := _measured(place, word, profiles)):
            place.piece.facts.append(fact)


def find_comparisons(place: Place, profiles: list[Profile]) -> None:
    """Of one field with another."""
    periods = [set(fact.fields) for clause in place.statement.clauses for fact in clause.facts]
    for word in place.piece.words:
        if any(word in fact.words or word in fact.anchor for fact in place.clause.facts):
            continue
        fact = None
        if word.tag in ("than", "limit"):
            fact = _compared(place, word, profiles) or order(place, word, profiles)
        elif word.tag in ("before", "after", "until") or word.lower == "by":
            dated = [each.tag for each in place.after(word)[:1]] == ["date"]
            alone = not any(each.tag == "measure" for each in place.piece.words) and word.lower != "by"
            fact = order(place, word, profiles) if dated or alone else None
        if fact and (set(fact.fields) not in periods or place.clause.role in ("duty", "then") or word.op):
            place.piece.facts.append(fact)


def compare(term: str, measure: Word, factor: Fraction = Fraction(1), times: str = "") -> str:
    def limit(op: str, number: Fraction | None) -> str:
        value = (number or Fraction()) * factor
        return f"{term} {op} {value if value.denominator == 1 else float(value)}{times}"

    if measure.op == "between":
        return f"{limit('>=', measure.number)} && {limit('<=', measure.upper)}"
    return limit(measure.op, measure.number)


def _measured(place: Place, measure: Word, profiles: list[Profile]) -> Fact | None:
    earlier = next((fact for fact in reversed(place.clause.facts) if fact.at.tag == "measure"), None)
    if not measure.op:
        measure.op = _implied_op(place, measure, earlier, profiles)
    demanded = place.clause.role == "duty" and place.statement.mood == "must" and not place.statement.negated
    if not measure.op or (demanded and measure.unit and measure.lower.startswith("after")):  # "must end after 1 hour"
        return None
    if measure.lower.startswith("only") and place.clause.role != "duty":  # "if there is only one": or none?
        return None
    if place.statement.negated and place.clause.role == "duty" and measure.lower.startswith(("min", "max")):
        return None  # "must not impose a minimum of 5"
    if any(word.lower == "outside" for word in place.before(measure)[-3:]):
        return None
    is_distance = measure.lower.startswith("within") and [word.lower for word in place.after(measure)[:1]] == ["of"]
    if is_distance and measure.family not in TIMES:  # "within 5 dollars of the price"
        return None
    if form := counted_form(place, measure, profiles):
        term, field, words = form
        if not _quantity(place, measure, profiles):
            return Fact("form", compare(term, measure), measure, [field], [measure, *words], term=term)
    options = [_quantity(place, measure, profiles)]
    if measure.family in TIMES:
        options.append(period(place, measure, profiles, earlier))
    return clear_best(dict(option for option in options if option))


def _implied_op(place: Place, measure: Word, earlier: Fact | None, profiles: list[Profile]) -> str:
    following = place.after(measure)[:1]
    if earlier and not any(word.tag == "word" for word in place.before(measure)):
        return earlier.at.op if earlier.at.op != "between" else ""
    if place.statement.only and place.clause.role == "duty" and measure.family not in TIMES:
        place.statement.only = None
        return "<="
    if measure.family not in TIMES:
        return _implied_count(place, measure, profiles)
    keeps = any(word.sense == sense_of("keep") for word in place.verbs)
    ahead = place.clause.role == "duty" and following and following[0].tag == "before"
    return ">=" if keeps or ahead else ""


def _implied_count(place: Place, measure: Word, profiles: list[Profile]) -> str:
    """A bare count is often a threshold, as in "an account with 3 strikes", and then no comparator is plain."""
    before, statement = place.before(measure), place.statement
    previous = word_at(before, len(before) - 1)
    if previous.lower == "of" and not _is_amount_of(before, profiles):
        return ""  # "a multiple of 5"
    if previous.tag == "link" and previous.lower not in ("of", "at", "to"):
        return ""  # "about 50"
    if measure.number == 0:
        return "=="
    counted = {word.sense for word in leading(place.after(measure))}
    endorsed = set(map(sense_of, ENDORSEMENTS)) & (counted | {word.sense for word in statement.duty.words[:2]})
    if place.clause.role != "duty":
        is_needed = place.clause.role == "subject" and not before and (endorsed or statement.mood == "required")
        return ">=" if is_needed else "==" if previous.tag == "is" and not counted else ""
    if not before and place.earlier:
        return ""
    if statement.mood == "may":
        return "" if previous.lower == "being" else "<="
    if measure.unit or not statement.has_modal or [word.lower for word in before] not in ([], ["have"], ["obtain"]):
        return "==" if before or statement.subject.words or counted else ""
    return "==" if counted & set(map(sense_of, PLACES)) else ">=" if endorsed or not before else ""


def _is_amount_of(before: list[Word], profiles: list[Profile]) -> bool:
    return any(word.tag == "light" or each.knows(word) for word in before[-2:-1] for each in profiles)


def _quantity(place: Place, measure: Word, profiles: list[Profile]) -> tuple[Fact, float] | None:
    """A number against the field that holds what it counts."""
    noun = [] if measure.unit else leading(place.after(measure))
    rate = _rate(place, measure, profiles)
    weights = place.surroundings(measure) | weighed((noun, 3.0), (rate[1] if rate else (), 0.0))
    weights |= weighed((_implied_words(place, measure), 2.0))
    share = rate is not None and measure.unit == "percent"
    factors = {each: Fraction(1) if share and each.is_number else _factor(measure, each) for each in profiles}
    scores = {
        each: (each.score(weights) + 0.1) * 1.5 if measure.unit in each.units else each.score(weights)
        for each, factor in factors.items()
        if factor and not (rate and each is rate[0])
    }
    if parts := _addends(place, measure, list(scores)):
        term = " + ".join(map(_term, parts))
        return Fact("bound", compare(term, measure), measure, parts, [measure, *_sum_words(place)], term=term), 3.0
    field = clear_best(scores)
    counted = [word for word in noun if word.tag == "word" and word.lower != "times"]
    if field is None or (counted and not any(map(field.knows, counted)) and not _is_score(field, place, measure)):
        return None
    if (counted and field.units) or not _is_named(field, weights, alone=len(scores) == 1):
        return None
    factor, term = factors[field] or Fraction(1), _term(field)
    fact = Fact("bound", compare(term, measure, factor), measure, [field], [measure], term=term)
    fact.words += [word for word in noun if field.knows(word) or word.lower == "times"]
    if rate:
        scaled = f"double({term}) * 100.0" if share else term
        fact.source = compare(scaled, measure, factor, f" * {_term(rate[0])}")
        fact.fields.append(rate[0])
        fact.words += [word for word in place.statement.words if word.tag == "per"]
    if measure.family in TIMES and (rest := place.onwards(measure)) and rest[0].tag in ("after", "before", "link"):
        fact.anchor = rest[1:] if rest[0].tag != "link" or rest[0].lower in ("of", "from") else []
        fact.words += rest[:1]
    return fact, scores[field]


def _implied_words(place: Place, measure: Word) -> list[Word]:
    """ "Anyone under 21" speaks of an age, and "10 hours per day" of a daily number."""
    before, after = place.before(measure), place.after(measure)
    if word_at(after, 0).tag == "per" or word_at(after, 0).lower in ("a", "an"):
        return [word for word in after[1:2] if word.family in TIMES]
    is_person = any(word.tag == "party" or word.sense in ACTORS | SUBCLASSES for word in before[-1:])
    is_person |= place.clause.role == "subject" and not before and place.statement.negated
    is_bare = measure.unit in ("", "year") and word_at(after, 0).tag != "word"
    return [Word("age", "word")] if is_person and is_bare else []


def _is_named(field: Profile, weights: Weights, alone: bool) -> bool:
    """A unit alone does not make a fee a refund. It will do for the one field, if that is just called `amount`."""
    named = any(map(field.knows, weights))
    return named or (alone and not any(word.tag == "word" for word in field.named))


def _is_score(field: Profile, place: Place, measure: Word) -> bool:
    """ "A score of at least 600 points": the field is named just before its number."""
    return any(map(field.is_called, place.before(measure)[-3:]))


def _term(field: Profile) -> str:
    return f"size({field.name})" if field.is_list else field.name


def _factor(measure: Word, field: Profile) -> Fraction | None:
    """From the measure's unit to the field's; None if the field holds something else."""
    if not field.is_number:
        return Fraction(1) if field.is_list and not measure.unit else None
    if not measure.unit:
        return Fraction(1)
    if not field.units:
        is_count = field.senses & {sense_of("number"), sense_of("count"), sense_of("fraction"), sense_of("ratio")}
        is_age = measure.unit == "year" and sense_of("age") in field.senses
        fits = is_age if measure.family in TIMES else not is_count and measure.unit != "percent"
        return Fraction(1) if fits else None
    family, size, _ = UNITS[field.units[0]]
    return Fraction(UNITS[measure.unit][1]) / size if family == measure.family else None


def _rate(place: Place, measure: Word, profiles: list[Profile]) -> tuple[Profile, list[Word]] | None:
    """The other field of "5% of X", "30 dollars per X" and "each X is 50 dollars"."""
    rest = place.after(measure)
    if measure.unit == "percent" and rest and rest[0].lower == "of":
        words = rest[1:]
        fields = [each for each in profiles if each.is_number]
        if any("percent" in each.units for each in fields):
            return None
    elif measure.family in MONEY or not measure.unit:
        rest = rest if measure.unit else rest[len(leading(rest)) :]
        each_one = measure.unit and word_at(place.subject, 0).lower == "each" and measure.op == "=="
        words = leading(rest[1:]) if rest and rest[0].tag == "per" else leading(place.subject) if each_one else []
        fields = [each for each in profiles if (each.is_number or each.is_list) and not each.units]
        if any("per" in each.tags and any(map(each.knows, words)) for each in profiles):
            return None
    else:
        return None
    field = clear_best({each: each.score(fading(words, 1.0)) for each in fields})
    others = [each for each in profiles if each.is_number and each is not field]
    if field and not measure.unit and any(map(field.knows, leading(place.after(measure)))):
        return None  # it is what is counted
    return (field, words) if field and others else None


def _sum_words(place: Place) -> list[Word]:
    return [word for word in place.statement.words if word.lower in _SUMS]


def _addends(place: Place, measure: Word, fields: list[Profile]) -> list[Profile]:
    """ "At most one late or service fee", "the sum of A and B": each piece of the list names a field of its own."""
    listed = [leading(place.after(measure))]
    pieces = place.clause.pieces[place.clause.pieces.index(place.piece) + 1 :]
    if _sum_words(place) and place.clause.role == "duty":
        subject = [piece.words for clause in place.statement.having("subject") for piece in clause.pieces]
        listed = subject
    elif measure.unit or len(listed[0]) != len(place.after(measure)):
        return []
    else:
        for piece in pieces:
            if piece.joint == "and" or any(word.tag == "measure" for word in piece.words):
                break
            listed.append(leading(piece.words))
    named = [clear_best({each: each.score(weighed((words, 1.0))) for each in fields}) for words in listed]
    parts = [each for each in named if each]
    return parts if len(set(parts)) == len(listed) > 1 else []


def _compared(place: Place, word: Word, profiles: list[Profile]) -> Fact | None:
    """ "Must not exceed the balance", "must match the owner"."""
    rest = place.onwards(word)
    left: Weights = place.surroundings(word) | weighed((place.clause.words[place.clause.words.index(word) :], 0.0))
    right = fading(place.clause.words[place.clause.words.index(word) + 1 :], 1.5)
    scores = {
        (one, other): one.score(left) + other.score(right)
        for one, other in permutations(profiles, 2)
        if _comparable(one, other, word.op) and one.score(left) > 0.1 and other.score(right) > 0.3
    }
    if not (best := clear_best(scores)):
        return None
    return Fact("bound", f"{best[0].name} {word.op} {best[1].name}", word, [*best], [word], rest, best[0].name)


def _comparable(one: Profile, other: Profile, op: str) -> bool:
    if one.is_number and other.is_number:
        return not (one.units and other.units) or one.units[0] == other.units[0]
    return one.type == other.type == "string" and op in ("==", "!=")
