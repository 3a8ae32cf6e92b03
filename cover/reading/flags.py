"""Facts that a phrase names: a field that is true or false, or that there is any of something."""

from itertools import dropwhile, pairwise

from jevctl.cover.reading.facts import Fact, Place
from jevctl.cover.reading.pieces import Unreadable
from jevctl.cover.reading.profiles import Profile, clear_best, is_meaningful, weighed
from jevctl.cover.reading.words import Word, name_words, sense_of


def find_flags(places: list[Place], profiles: list[Profile]) -> None:
    """Each flag goes where the text names it best. A piece that is left empty may then repeat one."""
    flags = [each for each in profiles if each.type == "bool"]
    fits = {(flag, place): fit for flag in flags for place in places if (fit := _fit(flag, place))}
    placed: dict[Profile, Place] = {}
    for flag, place in sorted(fits, key=fits.__getitem__, reverse=True):
        rivals = [set(_matched(other, place)) for other, at in placed.items() if at is place]
        if flag not in placed and (
            _is_plainly_named(flag, place) or not any(set(_matched(flag, place)) < each for each in rivals)
        ):
            placed[flag] = place
    for flag, place in placed.items():
        _add(flag, place, flag.name)
    for place in places:
        _join_alternatives(place)
        _refuse_shared_denial(place)
        nearby = {field for fact in place.clause.facts for field in fact.fields}
        again = clear_best(
            {flag: fit for (flag, at), fit in fits.items() if at is place and _coverage(flag, at) >= 0.7}
        )
        if again and again not in nearby and not place.piece.facts and place.clause.role in ("if", "unless", "duty"):
            for piece in place.statement.subject.pieces if place.clause.role == "duty" else ():
                piece.facts[:] = [fact for fact in piece.facts if again not in fact.fields]  # "a fee must be charged"
            _add(again, place, again.name)


def find_presences(place: Place, profiles: list[Profile]) -> None:
    """ "Has no liability", "if you make a call". It is a weak sign, so the field must know every word of the piece."""
    words = [word for word in place.piece.words if word.tag in ("word", "vague")]
    denied = any(word.tag == "not" for word in place.piece.words)
    engaged = [fact for clause in place.statement.having("subject", place.clause.role) for fact in clause.facts]
    if place.piece.facts or not words or place.clause.role in ("heading", "subject", "scope"):
        return
    if any(fact.kind == "bound" for fact in place.clause.facts) and not denied:
        return
    # "Must give a reason" asks for a string, but "must pay the fee" does not ask for just any amount.
    counts = denied or place.statement.negated or place.clause.role != "duty"
    fitting = [
        each
        for each in profiles
        if (each.may_be_empty and (counts or not each.is_prose)) or (counts and (each.is_number or each.is_list))
        if all(each.knows(word) and word.tag == "word" for word in words)
        if not any(each in fact.fields for fact in engaged)
    ]
    asserts = place.clause.role == "duty" or any(
        word.tag in ("light", "is", "not", "filler") for word in place.piece.words
    )
    if asserts and (field := clear_best({each: each.score(weighed((place.piece.words, 1.0))) for each in fitting})):
        _add(field, place, f"{field.name} > 0" if field.is_number else f"size({field.name}) > 0")


def _keys(flag: Profile) -> set[str]:
    """What it asserts. Without one of these, "the request was denied" would pass for "the request was approved"."""
    core = [word for word in flag.core if is_meaningful(word) and word.tag not in ("party", "unit")]
    core = [word for word in core if word.lower != "enabled"] or core
    verbs = [word for word in core if word.is_participle]
    named = [word for word in flag.named if word.tag != "light"][-1:]
    keys = {word.sense for word in (*named, *(verbs or core[-1:]))}
    return keys | {word.sense for word in core} if sense_of("allow") in keys else keys  # "may" says "allowed"


def _plain(word: Word, flag: Profile) -> Word:
    """ "Unverified" speaks of `verified`."""
    for prefix in "non", "un":
        if word.lower.startswith(prefix) and len(word.lower) > 5 and not flag.knows(word):
            return Word(word.lower.removeprefix(prefix), "word")
    return word


def _matched(flag: Profile, place: Place) -> list[Word]:
    taken = {word for fact in place.piece.facts if fact.kind in ("value", "form") for word in fact.words}
    return [word for word in place.piece.words if word not in taken and flag.knows(_plain(word, flag))]


def _coverage(flag: Profile, place: Place) -> float:
    """The share of its name, or else of its description, that the clause has."""
    near = {_plain(word, flag).sense for word in (*place.clause.words, *place.subject)}
    near |= {sense_of("allow")} if place.statement.mood == "may" and place.clause.role == "duty" else set()

    def share(words: list[Word]) -> float:
        weights = {word.sense: flag.rarity[word.sense] * (1 if word.tag == "word" else 0.4) for word in words}
        return sum(weight for sense, weight in weights.items() if sense in near) / (sum(weights.values()) or 1)

    return max(share(flag.named) * 0.9, share([word for word in flag.core if is_meaningful(word)]))


def _is_plainly_named(flag: Profile, place: Place) -> bool:
    return _coverage(flag, place) >= 0.85 and any(word in place.verbs for word in _matched(flag, place))


def _fit(flag: Profile, place: Place) -> float:
    words = _matched(flag, place)
    matched, keys = [_plain(word, flag) for word in words], _keys(flag)
    several = len({word.sense for word in matched if word.tag != "light"}) > 1
    if _coverage(flag, place) < (0.35 if several else 0.5):
        return 0.0
    fit = flag.score(weighed((place.clause.words, 0.2), (place.subject, 0.6), (matched, 1.0)))
    if place.clause.role == "heading" or any(word in fact.anchor for fact in place.clause.facts for word in words):
        fit /= 2
    if any(word.sense in keys for word in matched):
        return fit
    # With no key of its own, the piece must add to a list that has one, or else assert nothing that the flag lacks.
    shared = [*place.earlier, *_shared_verb(place)]
    listed = any(word.sense in keys for word in shared) and any(flag.rarity[w.sense] == 1 for w in matched)
    asserted = [
        word
        for before, word in zip([None, *place.piece.words], place.piece.words, strict=False)
        if word.tag == "word" and word not in words and (word.is_participle or (before and before.tag in ("is", "not")))
    ]
    silent = several and place.clause.role != "subject" and "not" not in flag.tags
    return fit * 0.8 if (listed or silent) and not asserted else 0.0


def _add(flag: Profile, place: Place, source: str) -> None:
    matched, keys = _matched(flag, place), _keys(flag)
    named = [word for word in matched if _plain(word, flag).sense in keys] or matched
    # A negation may stand before any of its words, up to where a relative clause begins.
    rest = place.after(named[0])
    relative = rest[next((at for at, word in enumerate(rest) if word.tag in ("that", "measure")), len(rest)) :]
    at = [word for word in named if word not in relative][-1]
    senses = {_plain(word, flag).sense for word in matched}
    negated = any(_plain(word, flag) is not word for word in named) != _describes_absence(flag, senses)
    if not any(word.sense in keys for word in matched):
        negated ^= any(one.tag == "not" and other.sense in keys for one, other in pairwise(_shared_verb(place)))
    repeated = [word for word in place.piece.words if word.tag == "measure" and _restates(flag, word)]
    place.piece.facts[:] = [fact for fact in place.piece.facts if fact.at not in repeated]
    place.piece.facts.append(Fact("flag", f"!({source})" if negated else source, at, [flag], [*matched, *repeated]))


def _refuse_shared_denial(place: Place) -> None:
    """Of "change the cabin without changing the flights", both flags claim the second verb."""
    verbs = [fact.at for fact in place.piece.facts if fact.kind == "flag"]
    if len(set(verbs)) < len(verbs) and any(word.tag == "not" for word in place.piece.words):
        raise Unreadable("it is not plain which of these is denied", place.piece.words)


def _shared_verb(place: Place) -> list[Word]:
    """What a later piece says of a bare noun: "the card and the funds *do not expire*"."""
    if any(word.tag in ("is", "not") or word.is_participle for word in place.piece.words):
        return []
    later = place.clause.pieces[place.clause.pieces.index(place.piece) + 1 :]
    words = next((piece.words for piece in later if any(word.tag == "is" for word in piece.words)), [])
    return list(dropwhile(lambda word: word.tag != "is", words))


def _join_alternatives(place: Place) -> None:
    """ "A manager or the owner must approve" names two flags with one verb."""
    subject = [piece for clause in place.statement.having("subject") for piece in clause.pieces]
    flags = [fact for fact in place.piece.facts if fact.kind == "flag" and fact.at in place.verbs]
    if len(flags) > 1 and any(piece.joint == "or" for piece in subject):
        flags[0].source = f"({' || '.join(fact.source for fact in flags)})"
        flags[0].fields = [field for fact in flags for field in fact.fields]
        place.piece.facts[:] = [fact for fact in place.piece.facts if fact not in flags[1:]]


def _describes_absence(flag: Profile, senses: set[str]) -> bool:
    """Whether it is true where the thing named is not, as with "no receipt was given"."""
    words = flag.core or name_words(flag.name)
    words = words[: next((at for at, word in enumerate(words) if word.tag == ","), None)]
    last = max((at for at, word in enumerate(words) if word.sense in senses), default=0)
    copula = [at for at, word in enumerate(words[1:], 1) if word.tag == "not" and words[at - 1].tag == "is"]
    negations = {at for at, word in enumerate(words[:last]) if word.tag == "not"} | set(copula[:1])
    lacking = any(word.lower in ("missing", "absent") and word.sense not in senses for word in (*words, *flag.named))
    return (len(negations) + lacking) % 2 == 1


def _restates(flag: Profile, measure: Word) -> bool:
    return any(
        (each.op, each.number, each.unit) == (measure.op, measure.number, measure.unit) for each in flag.description
    )
