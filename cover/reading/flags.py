"""Where the text names a flag, or says that there is some of a thing."""

from collections import Counter
from typing import NamedTuple

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.glosses import Gloss, coverage
from jevctl.cover.reading.names import EFFECTING
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.terms import Terms
from jevctl.cover.reading.words import Unreadable, Word, first

_NEAR_TIE = 0.93
_RECURRENCE = 0.6


class Place(NamedTuple):
    score: float
    statement: Statement
    key: Word


def anchor_flags(statements: list[Statement], terms: Terms) -> None:
    """Each goes where its words gather, the surest first. It may recur in another statement."""
    places = {gloss: found for gloss in terms.read if (found := _places(gloss, statements, terms))}
    for gloss, found in sorted(places.items(), key=lambda each: -each[1][0].score):
        for statement in statements:
            taken = {word for anchor in statement.anchors for word in (anchor.key, *anchor.words)}
            free = [place for place in found if place.statement is statement and place.key not in taken]
            if not free or any(gloss in anchor.glosses for anchor in statement.anchors):
                continue
            score, _, key = free[0]
            is_echo = found[0].statement is not statement and score < _RECURRENCE * found[0].score
            if is_echo or not _is_named(gloss, statement, key):
                continue
            roles = {place.key.role for place in free if place.score > _NEAR_TIE * score}
            if len(roles) > 1 and roles != {"subject", "duty"}:
                raise Unreadable(f"`{gloss.name}` fits more than one place", [place.key for place in free[:2]])
            if _is_named_elsewhere(gloss, statement, key):
                raise Unreadable(f"`{gloss.name}` fits more than one place", key.piece)
            statement.anchors.append(_anchor(gloss, terms.flags[gloss.name], statement, key))


def _places(gloss: Gloss, statements: list[Statement], terms: Terms) -> list[Place]:
    """A word counts for more if it is in the name or is the predicate, and for less if other fields have it."""
    if gloss.name not in terms.flags:
        return []
    sharing = Counter(sense for each in terms.read for sense in each.senses)
    titled, spelt = {word.sense for word in gloss.title}, {word.lower for word in gloss.words}
    weights = {
        sense: weight * (1 + (sense in titled) + (sense == gloss.predicate.sense)) / sharing[sense] ** 2
        for sense, weight in gloss.senses.items()
    }
    rivals = {sense for name in terms.flags if name != gloss.name for sense in terms.glosses[name].senses}
    keys = [(each, key) for each in statements for key in each.body if key.sense in weights and key.role != "heading"]
    is_nameless = {word.sense for word in gloss.title if word.tag != "is"} <= rivals  # another has all its words
    places = []
    for statement, key in [each for each in keys if each[1].sense not in rivals] or keys * is_nameless:
        near = statement.nearness(key)
        nearest = {word.sense: near[word] for word in sorted(near, key=near.__getitem__)}
        score = sum(weight * nearest.get(sense, 0) for sense, weight in weights.items())
        places.append(Place(score + weights[key.sense] * (1.2 if key.lower in spelt else 1), statement, key))
    return sorted(places, key=lambda place: -place.score)


def _is_named(gloss: Gloss, statement: Statement, key: Word) -> bool:
    """To share a noun is not enough: "the request was approved" is not "the request is denied"."""
    near = [
        word for word in statement.body if word.clause is key.clause or {word.role, key.role} == {"subject", "duty"}
    ]
    said, predicate = {word.sense for word in near}, gloss.predicate
    by_title = coverage(
        [word for word in gloss.title if word.weight and word.sense not in EFFECTING] or gloss.title, near
    )
    by_core = coverage([word for word in gloss.core if word.sense in said or word.sense not in EFFECTING], near)
    if gloss.type != "bool":
        return max(by_title, by_core) >= 0.5
    if predicate.tag != "word" or predicate.sense in said | EFFECTING:
        return by_title >= 0.7 or by_core >= 0.6 or (by_title >= 0.3 and by_core >= 0.4)
    return by_title >= 0.7 or (by_title >= 0.4 and by_core >= 0.6 and len(said & set(gloss.senses)) > 2)


def _is_named_elsewhere(gloss: Gloss, statement: Statement, key: Word) -> bool:
    """ "The loan has a signature" is not said by the "loans" of "Loans need a sworn signature"."""
    titled = [word for word in statement.body if word.tag == "word" and coverage([word], gloss.title)]
    is_described = key.role == "subject" and key.sense == first(word for word in gloss.core if word.weight).sense
    return is_described and bool(titled) and all(w.role == "duty" and w is not statement.verb for w in titled)


def _anchor(gloss: Gloss, source: str, statement: Statement, key: Word) -> Anchor:
    """It is reversed by a "not" or an "un-" that only one of text and description has."""
    anchor, meant = Anchor("flag", source, key, [gloss]), {word.sense: word.is_negative for word in gloss.core}
    for words in gloss.core, key.clause:
        for word in (word for word in words if word.is_negative and word.sense in meant):
            if any(each.sense == word.sense and not each.is_negative for each in words):
                raise Unreadable(f"it is not plain whether `{gloss.name}` affirms or denies", [word])
    flips = len({word.sense for word in key.piece if meant.get(word.sense, word.is_negative) != word.is_negative})
    for denied in denials(gloss.core).values():
        twins = [word for word, each in denials(statement.body).items() if each.sense == denied.sense]
        if twins and twins[0] not in statement.cues:
            anchor.words.append(twins[0])
        elif coverage([denied], key.piece):
            flips += 1
        else:
            raise Unreadable(f"it is not plain what the description of `{gloss.name}` denies", [])
    if flips and statement.verb.is_negative and statement.verb in key.piece and statement.verb.next.tag == "the":
        raise Unreadable(f"it is not plain that `{gloss.name}` is meant by", [statement.verb])  # "uninstall the app"
    anchor.negated = flips % 2 == 1
    return anchor


def denials(words: list[Word]) -> dict[Word, Word]:
    """Each "not", and the first word that it denies."""
    return {w: first(each for each in words[at:] if each.weight) for at, w in enumerate(words) if w.tag == "not"}
