"""A field that the text speaks of, and the reading does not use, shows that the reading missed something."""

from jevctl.cover.reading.doubts import VERBS, Leftovers
from jevctl.cover.reading.facts import Place
from jevctl.cover.reading.pieces import Clause, Unreadable
from jevctl.cover.reading.profiles import Profile
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import Word, senses

_REPLACING = ("in lieu of", "in place of", "instead of", "rather than")
_REASONS = ("because", "in order to", "to avoid", *_REPLACING)


def refuse_mentions(place: Place, idle: list[Profile], left: Leftovers) -> None:
    for field in idle if place.clause.role != "heading" else ():
        matters = not field.is_prose and (not field.is_moment or _speaks_of_time(place, left))
        if matters and (words := _mention(field, place, left)):
            raise Unreadable(f"it speaks of the field {field.name} in a way that cannot be read", words)


def refuse_asides(statement: Statement, idle: list[Profile], left: Leftovers) -> None:
    """An example demands nothing. What a duty includes or must achieve does, and a reason narrows a ban."""
    for clause in statement.having("aside"):
        strays = left.strays(clause.words)
        named = any(field.is_called(word) for field in idle if not field.is_moment for word in strays)
        includes = clause.opener == "including" and (
            named or any(word.op for word in clause.words) or (strays and clause.follows_verb)
        )
        narrows = clause.opener in _REASONS and (statement.negated or statement.mood != "must")
        forbids = clause.opener in _REPLACING and any(field.knows(word) for field in idle for word in strays)
        if includes or narrows or forbids or (strays and clause.opener == "so that") or _is_a_standard(clause):
            raise Unreadable("nothing accounts for", clause.words)


def _is_a_standard(clause: Clause) -> bool:
    """ "Such as is needed to avoid harm" gives no example."""
    return clause.opener == "such as" and any(word.tag in (*VERBS, "vague") for word in clause.words[:2])


def refuse_outcomes(statement: Statement, idle: list[Profile]) -> None:
    """A record that says whether something was allowed may be of a case in which it rightly was not."""
    outcomes = senses("allow, refuse")
    for field in idle if statement.mood == "may" else ():
        if field.type == "bool" and field.senses & outcomes:
            raise Unreadable(f"it permits something, but does not speak of the field {field.name}", [])


def is_hinted_at(field: Profile, words: list[Word], left: Leftovers) -> bool:
    return any(map(field.knows, left.strays(words))) or field.share_in(words) >= 0.6


def _speaks_of_time(place: Place, left: Leftovers) -> bool:
    """A moment can matter only through a word of time, or as one more thing in a list."""
    piece = place.piece
    return (
        any(word.tag in ("before", "after") and word not in left.taken for word in piece.words)
        or (place.clause.role == "duty" and any(word.lower in ("time", "when") for word in piece.words))
        or (piece.joint in ("and", "or") and not piece.facts)
    )


def _mention(field: Profile, place: Place, left: Leftovers) -> list[Word]:
    piece = place.piece
    own = [word for word in piece.words if field.knows(word) and not left.is_known(word)]
    telling = [word for word in own if word.tag in ("word", "vague", "ref")]
    if any(map(field.is_called, telling)) or (telling and field.share_in(piece.words) >= 0.5):
        return telling
    if own and len(field.named) > 1 and "party" not in field.tags and _has_name(place.clause.words, field):
        return own
    passed_over = place.clause.facts and not piece.facts and not field.is_moment
    return piece.words if passed_over and _has_name(piece.words, field) else []


def _has_name(words: list[Word], field: Profile) -> bool:
    name = {word.sense for word in field.named if word.tag != "light"}
    return bool(name) and name <= {word.sense for word in words}
