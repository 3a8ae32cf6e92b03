"""Facts that a single word sets between fields: the same, changed, all in."""

from itertools import permutations

from jevctl.cover.reading.facts import Fact, Place
from jevctl.cover.reading.profiles import Profile, clear_best, fading, weighed
from jevctl.cover.reading.words import Word, sense_of

_EARLIER = {"old", "before", "previous", "original", "prior", "current"}
_LATER = {"new", "after", "updated", "requested"}
_CHANGES = {
    sense_of(verb): op
    for op, verbs in {"!=": "change", "<": "remove reduce decrease lower", ">": "add increase raise"}.items()
    for verb in verbs.split()
}


def find_relations(place: Place, profiles: list[Profile]) -> None:
    if place.piece.facts or place.clause.role in ("heading", "subject", "scope"):
        return
    for word in place.piece.words:
        fact = None
        if word.lower in ("same", "different"):
            fact = _alike(place, word, profiles)
        elif word.lower in ("in", "among") and _is_about_all(place, word):
            fact = _subset(place, word, profiles)
        if fact:
            place.piece.facts.append(fact)
    if not place.piece.facts and (fact := _changed(place, profiles)):
        place.piece.facts.append(fact)


def _is_about_all(place: Place, word: Word) -> bool:
    """ "All X must be [in] …"."""
    quantified = any(each.lower in ("all", "each", "every") for each in place.subject[:1])
    return quantified and all(each.tag == "filler" for each in place.before(word))


def _versions(profiles: list[Profile]) -> list[tuple[Profile, Profile]]:
    """Pairs such as `old_cabin` and `new_cabin`."""

    def rest(field: Profile, marks: set[str]) -> set[str] | None:
        parts = set(field.name.lower().split("_"))
        return parts - marks if parts & marks else None

    return [
        (old, new)
        for old, new in permutations(profiles, 2)
        if old.type == new.type and rest(old, _EARLIER) and rest(old, _EARLIER) == rest(new, _LATER)
    ]


def _version(profiles: list[Profile], words: list[Word]) -> tuple[Profile, Profile] | None:
    weights = fading(words, 1.0)
    return clear_best({pair: min(each.score(weights) for each in pair) for pair in _versions(profiles)})


def _changed(place: Place, profiles: list[Profile]) -> Fact | None:
    """The verb may stand in an earlier piece: "without changing the origin, destination or date"."""
    so_far = place.clause.words[: place.clause.words.index(place.piece.words[-1]) + 1]
    verb = next((word for word in reversed(so_far) if word.sense in _CHANGES), None)
    if verb is None:
        return None
    own = place.after(verb) or place.subject if verb in place.piece.words else place.piece.words
    pair = _version(profiles, own)
    if pair is None or not (pair[0].is_number or _CHANGES[verb.sense] == "!="):
        return None
    at = verb if verb in place.piece.words else place.piece.words[0]
    return Fact("change", f"{pair[1].name} {_CHANGES[verb.sense]} {pair[0].name}", at, [*pair], [verb])


def _alike(place: Place, word: Word, profiles: list[Profile]) -> Fact | None:
    following = place.after(word)
    named = following[:2] if following and following[0].tag == "word" else place.subject
    op = "==" if word.lower == "same" else "!="
    if pair := _version(profiles, named):
        return Fact("change", f"{pair[1].name} {op} {pair[0].name}", word, [*pair], [word])
    field = clear_best({each: each.score(fading(named, 1.0)) for each in profiles if each.is_list})
    if field is None or op != "==" or any(field in fact.fields for fact in place.piece.facts):
        return None
    words = [word, *(each for each in following if each.lower == "same" and len(profiles) == 1)]
    return Fact("change", f"{field.name}.all(x, x == {field.name}[0])", word, [field], words)


def _subset(place: Place, word: Word, profiles: list[Profile]) -> Fact | None:
    left, right = weighed((place.subject, 1.0)), fading(place.after(word), 1.0)
    scores = {
        (part, whole): part.score(left) + whole.score(right)
        for part, whole in permutations(profiles, 2)
        if part.is_list and part.type == whole.type and part.score(left) and whole.score(right)
    }
    best = clear_best(scores)
    return best and Fact("change", f"{best[0].name}.all(x, x in {best[1].name})", word, [*best], [word])
