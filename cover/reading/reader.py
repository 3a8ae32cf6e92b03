"""From a rule's text to what it demands of a record."""

from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import NamedTuple

from jevctl.cover.reading.accounting import Accounts
from jevctl.cover.reading.bounds import find_bounds, find_comparisons
from jevctl.cover.reading.facts import Place, places_of
from jevctl.cover.reading.flags import find_flags, find_presences
from jevctl.cover.reading.logic import every
from jevctl.cover.reading.moods import demand
from jevctl.cover.reading.names import are_one_name
from jevctl.cover.reading.pieces import TIGHT, Clause, Unreadable
from jevctl.cover.reading.profiles import Profile, profiles_of
from jevctl.cover.reading.relations import find_relations
from jevctl.cover.reading.statements import Statement, statements_of
from jevctl.cover.reading.textual import find_forms
from jevctl.cover.reading.values import find_tools, find_values, merge_choices
from jevctl.cover.reading.vocabulary import DERIVED, HEARSAY, SHORT_OF_IT
from jevctl.cover.rules import Field
from jevctl.cover.samples import Samples

_LONGEST_RULE = 300


class Reading(NamedTuple):
    surely: str  # CEL: the record complies, whatever the unread parts say
    possibly: str  # CEL: it complies if they go its way
    unread: tuple[str, ...]  # the words that are left to the judge
    presumed: tuple[str, ...]  # the words taken to describe every record
    presumes: tuple[str, ...]  # CEL: the text says nothing of records that fail these
    of_form: frozenset[str]  # the fields whose very wording it is about


def read(
    text: str, fields: Mapping[str, Field], samples: Samples, *, spoken_for: Collection[str] = (), strict: bool = False
) -> Reading:
    """Or Unreadable. Other rules read the fields that are `spoken_for`; `strict` presumes nothing."""
    if len(text.split()) > _LONGEST_RULE:
        raise Unreadable(f"it is longer than {_LONGEST_RULE} words", [])
    profiles, statements = profiles_of(fields, samples), statements_of(text)
    places = _find_facts(statements, _meant(profiles, statements))
    for statement in statements[1:]:  # "…, but the agent may waive this"
        if not any(clause.facts for clause in statement.clauses) and statement.mood != "must":
            raise Unreadable("this may be an exception, and no field holds it", statement.words)
    for earlier, statement in pairwise(statements):  # "may bring a pet, but must pay a fee"
        permits_an_act = earlier.mood == "may" and any(fact.kind == "flag" for fact in earlier.duty.facts)
        is_owed = statement.mood == "must" and not statement.negated
        if permits_an_act and is_owed and statement.subject in earlier.having("subject"):
            raise Unreadable("this may be owed always, or only for what is permitted", statement.words)
    accounts = Accounts(places, profiles, spoken_for, strict)
    facts = [fact for place in places for fact in place.piece.facts]
    return Reading(
        *every(map(demand, statements)),
        unread=tuple(accounts.unread),
        presumed=tuple(dict.fromkeys(word.lower for word in accounts.presumed)),
        presumes=tuple(fact.presumes for fact in facts if fact.presumes),
        of_form=frozenset(each.name for fact in facts for each in fact.fields if fact.kind == "form" or each.is_prose),
    )


def read_scope(text: str, fields: Mapping[str, Field], samples: Samples) -> Reading:
    """Of a rule that cannot be read in full: only which tools it is about."""
    profiles, outside = profiles_of(fields, samples), []
    for statement in statements_of(text):
        find_tools(places_of(statement), profiles)
        limits_an_act = statement.negated != (statement.mood == "may" and bool(statement.having("only if")))
        clauses = statement.having("heading", "subject", "if", *["duty"] * limits_an_act)
        plain = [each for each in clauses if len(each.pieces) == 1 and all(word.tag != "not" for word in each.words)]
        tools = [fact.source for clause in plain if not clause.opened_with_only for fact in clause.facts]
        if not tools or statement.follows or statement.mood not in ("must", "may") or statement.having("iff"):
            raise Unreadable("it is not plain which tools it is about", [])
        outside.append(f"!({tools[0]})")
    return Reading(" && ".join(outside) or "false", "true", (text,), (), (), frozenset())


def _meant(profiles: list[Profile], statements: list[Statement]) -> list[Profile]:
    """That somebody claims or asks for a thing does not make it so, and an estimate is not the number itself."""
    said = {word.sense for statement in statements for word in statement.words}

    def is_meant(field: Profile) -> bool:
        marks = (*HEARSAY, *SHORT_OF_IT) if field.type == "bool" else DERIVED if field.is_number else ()
        return not any(word.lower in marks and word.sense not in said for word in field.core)

    return list(filter(is_meant, profiles))


def _find_facts(statements: list[Statement], profiles: list[Profile]) -> list[Place]:
    """The surest kinds first, so that they have their words before a looser kind can claim them."""

    def places() -> list[Place]:
        return [place for statement in statements for place in places_of(statement)]

    clauses = list(dict.fromkeys(place.clause for place in places()))
    for clause in clauses:
        _glue_synonyms(clause, profiles)
    for find in find_bounds, find_comparisons, find_values:
        for place in places():
            find(place, profiles)
    for clause in clauses:
        merge_choices(clause)
    for statement in statements:
        find_tools(places_of(statement), profiles)
    find_flags(places(), profiles)
    for place in places():
        _deny_what_is_awaited(place)
    for find in find_relations, find_forms, find_presences:
        for place in places():
            find(place, profiles)
    return places()


def _glue_synonyms(clause: Clause, profiles: list[Profile]) -> None:
    """ "Mail or deliver" is one thing, unless the fields tell the two apart."""
    for before, piece in reversed(list(pairwise(clause.pieces))):
        pair = before.words[-1], piece.words[0]
        one, other = ({each for each in profiles if each.knows(word) or each.may_hold(word)} for word in pair)
        if not (one <= other or other <= one) or any(each.may_hold(word) for each in one | other for word in pair):
            continue
        is_choice = piece.joint == "or" and piece.level != TIGHT and all(word.tag in ("word", "light") for word in pair)
        alone = len(before.words) == 1 or pair[0].is_participle == pair[1].is_participle
        # "A receipt or a contract" is more than a flag for the receipt says.
        if (is_choice and alone and all(each.type != "bool" for each in one ^ other)) or are_one_name(
            pair, clause.words
        ):
            clause.glue(piece)


def _deny_what_is_awaited(place: Place) -> None:
    """ "Must not ship before it is paid" forbids shipping what is not paid, and "may" permits it."""
    facts, limits_an_act = place.piece.facts, place.statement.negated or place.statement.mood == "may"
    for word in place.piece.words if limits_an_act and place.clause.role == "duty" else ():
        awaits = word.tag in ("before", "until") and not any(word in fact.words for fact in facts)
        if awaits and any(fact.at in place.after(word) for fact in facts):
            word.tag = "not"
