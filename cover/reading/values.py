"""Facts that name one of a field's values, or a tool."""

from itertools import pairwise

from jevctl.cover.reading.facts import Fact, Place
from jevctl.cover.reading.pieces import Clause, Unreadable
from jevctl.cover.reading.profiles import Profile, clear_best, is_meaningful
from jevctl.cover.reading.words import Word, name_words, sense_of
from jevctl.cover.syntax import literal

_DOING = {sense_of(verb) for verb in ("issue", "make", "do", "process", "create", "run", "execute", "perform", "send")}


def find_values(place: Place, profiles: list[Profile]) -> None:
    """The longest value first, so that "basic economy" is never taken for "economy"."""
    known = [(each, value, _spelling(value)) for each in profiles if not each.is_tool for value in each.values]
    for at, word in enumerate(place.piece.words):
        runs = {(field, value): _run(place.piece.words[at:], spelling, value) for field, value, spelling in known}
        longest = max(map(len, runs.values()), default=0)
        if not longest or any(word in fact.words for fact in place.piece.facts) or _names_an_act(place, word, profiles):
            continue
        near = place.surroundings(word)
        best = clear_best({key: key[0].score(near) + 0.01 for key, run in runs.items() if len(run) == longest})
        if best is None:
            raise Unreadable("several fields could hold this value", [word])
        field, value = best
        source = f"{literal(value)} in {field.name}" if field.is_list else f"{field.name} == {literal(value)}"
        place.piece.facts.append(Fact("value", source, word, [field], runs[best]))


def merge_choices(clause: Clause) -> None:
    """No field has two values at once, so "gold or silver" and "gold and silver members" are each one fact."""
    for before, piece in reversed(list(pairwise(clause.pieces))):
        ones, others = ([fact for fact in each.facts if fact.kind == "value"] for each in (before, piece))
        if not (ones and others and ones[-1].fields == others[0].fields and not ones[-1].fields[0].is_list):
            continue
        one, other = ones[-1], others[0]
        between = [*before.words[before.words.index(one.at) :], *piece.words[: piece.words.index(other.at)]]
        if not any(word.tag in ("measure", "not", "than") for word in between):
            one.source, one.words = f"({one.source} || {other.source})", one.words + other.words
            piece.facts.remove(other)
            clause.glue(piece)


def find_tools(places: list[Place], profiles: list[Profile]) -> None:
    """A statement speaks of a tool if it has every word of the tool's name."""
    taken = {word for place in places for fact in place.piece.facts for word in fact.words}
    free = [(place, word) for place in places for word in place.piece.words if word not in taken]
    spoken = places[0].statement.words if places else []
    for field in (each for each in profiles if each.is_tool):
        names = {value: [word.sense for word in name_words(value) if is_meaningful(word)] for value in field.values}
        names = {value: [each for each in name if each not in _DOING] or name for value, name in names.items()}
        named = {value: name for value, name in names.items() if name and {word.sense for word in spoken} >= set(name)}
        spots: dict[tuple[Place, Word], list[str]] = {}
        for value, name in named.items():
            spot = next((spot for spot in free if spot[1].sense == name[0]), None)
            if spot and not any(set(name) < set(other) for other in named.values()):
                spots.setdefault(spot, []).append(value)
        for (place, word), values in spots.items():
            words = [each for each in spoken if each.sense in named[values[0]]]
            place.piece.facts.append(Fact("tool", f"{field.name} in {literal(values)}", word, [field], words))


def _names_an_act(place: Place, word: Word, profiles: list[Profile]) -> bool:
    """In "can be cancelled if it is pending", only the second is a status."""
    if word.tag == "quote":
        return False
    if any(word in fact.anchor for fact in place.clause.facts) and any(
        each.is_moment and each.knows(word) for each in profiles
    ):
        return True
    is_flag = any(each.type == "bool" and each.knows(word) for each in profiles)
    return word in place.verbs and (place.statement.mood == "may" or is_flag)


def _spelling(value: str) -> list[str]:
    return [word.sense for word in name_words(value) if word.tag not in ("the", "filler") or len(value) == 1]


def _run(words: list[Word], spelling: list[str], value: str) -> list[Word]:
    first = words[0]
    if first.tag == "quote":
        return [first] if value.casefold().replace("_", " ") == first.lower[1:-1].replace("_", " ") else []
    if first.text == value and len(words) == 1:  # the "A" of "A, B or C" is no article
        return [first]
    if first.tag == "ref":
        return [first] if first.text.split()[-1] == value or _spelling(first.text) == spelling else []
    run = [word for word in words if word.tag not in ("the", "filler")][: len(spelling)]
    telling = any(word.tag in ("word", "vague", "party", "unit") for word in run)
    return run if telling and run[0] is first and [word.sense for word in run] == spelling else []
