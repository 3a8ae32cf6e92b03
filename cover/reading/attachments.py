"""Whether a fact is demanded, or says when another is. Where the words leave that open, nothing is read."""

from itertools import combinations, pairwise

from jevctl.cover.reading.facts import Fact
from jevctl.cover.reading.pieces import LOOSE, Piece, Unreadable
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import Word, senses, word_at

_OCCASIONS = ("upon", "after", "following", "before")
_TOPICS = ("of", "about", "regarding", "concerning", "from", "against")
_ALL = ("any", "every", "each", "all")
_CHOOSING = senses("appoint, designate, choose, select, hire, establish, use, have, include, provide, send, issue")
_UNCLEAR = "it is not plain whether this is demanded or a condition"


def is_occasion(fact: Fact, piece: Piece) -> bool:
    """ "Upon request", "after 5 attempts", "needs 70 points to pass", "must reject any expired card"."""
    if fact.kind == "bound":
        in_anchor = any(fact.at in other.anchor for other in piece.facts)
        is_case = _sorts_things(fact, piece) and any(word.lower == "for" for word in _lead(fact, piece) or [])
        return in_anchor or is_case or (fact.at.lower.startswith("after") and not fact.at.unit)
    lead = _lead(fact, piece)
    if lead is None:
        return False
    first = _first_word(fact, piece)
    is_purpose = word_at(lead, len(lead) - 1).lower == "to" and _is_infinitive(first, fact)
    last_two = [word.lower for word in piece.words[: piece.words.index(fact.at) + 1][-2:]]
    on_request = last_two in (["on", "request"], ["upon", "request"])
    picks_objects = _is_object(fact, piece) and (not lead or lead[0].lower in _ALL) and _has_noun(fact, piece)
    return is_purpose or on_request or picks_objects or any(word.lower in _OCCASIONS for word in lead)


def refuse_loose_facts(statement: Statement, conditions: list[Fact]) -> None:
    """ "Must report a breach" demands no breach, and "must send a signed copy" does demand a signature."""
    clause = statement.duty
    for piece in clause.pieces:
        for fact in piece.facts:
            if fact.kind == "bound":
                governs_more = len(clause.facts) > len(piece.facts)
                is_loose = _sorts_things(fact, piece) and (fact not in conditions or governs_more)
            elif fact in conditions:
                is_loose = _describes_a_choice(fact, piece)
            else:
                is_loose = fact.kind in ("flag", "value") and _may_be_a_case(fact, piece, statement)
            if is_loose:
                raise Unreadable(_UNCLEAR, piece.words)


def _describes_a_choice(fact: Fact, piece: Piece) -> bool:
    """ "Must appoint an agent *who is local*"."""
    before = piece.words[: piece.words.index(fact.at)]
    is_chosen = any(verb.sense in _CHOOSING and one.lower in ("a", "an") for verb, one in pairwise(before))
    return is_chosen and any(word.tag == "that" for word in before)


def _may_be_a_case(fact: Fact, piece: Piece, statement: Statement) -> bool:
    lead, previous = _lead(fact, piece), _previous(fact, piece)
    if lead is None or previous is None:  # "a fee of 10 dollars must be charged *on late returns*"
        before = piece.words[: piece.words.index(fact.at)]
        follows_verb = any(verb.is_participle and link.lower in ("on", "for") for verb, link in pairwise(before))
        return follows_verb and any(each.kind == "bound" for each in statement.subject.facts)
    links = (*_TOPICS, "with") if previous.kind == "bound" else _TOPICS
    return _is_object(fact, piece) or any(word.lower in links for word in lead[-2:])


def refuse_loose_clauses(statement: Statement) -> None:
    limited = [{fact.term for fact in clause.facts if fact.term} for clause in statement.having("if", "only if")]
    if any(one & other for one, other in combinations(limited, 2)):
        raise Unreadable("its conditions stand inside one another", statement.words)
    for clause in statement.having("scope"):  # "Before the sale, …", "At the owner's request, … may …"
        is_terms = statement.mood == "may" and clause.facts and clause.words[0].lower != "for"
        if is_terms or (clause.facts and clause.words[0].tag in ("before", "until")):
            raise Unreadable(_UNCLEAR, clause.words)
    if statement.mood == "may" and any(word.tag == "needs" for word in statement.duty.words):
        raise Unreadable("it permits a demand, whose limit may be a floor or a ceiling", statement.duty.words)
    for piece in statement.duty.pieces[1:]:
        if piece.words[0].lower == "then" and any(fact.kind == "flag" for fact in piece.facts):
            raise Unreadable("no field holds the order of these", statement.duty.words)
    subject, tags = statement.subject, {word.tag for word in statement.subject.words}
    is_a_clause = not statement.has_modal or ("is" in tags and "that" not in tags)
    if is_a_clause and subject.facts and any(piece.level == LOOSE for piece in subject.pieces):
        raise Unreadable(_UNCLEAR, subject.words)  # "The card expires, but the funds do not"


def refuse_lists_of_cases(statement: Statement) -> None:
    """ "Late and incomplete forms" may be those that are either, or those that are both."""
    is_demanded = statement.mood == "required" or not (statement.negated or statement.duty.facts or statement.only)
    subject = statement.subject
    is_a_list = any(piece.joint == "and" for piece in subject.pieces) or word_at(subject.words, 0).lower == "either"
    flags = {flag for fact in (*subject.facts, *statement.duty.facts) if fact.kind == "flag" for flag in fact.fields}
    if statement.negated and is_a_list and len(flags) > 1:
        raise Unreadable("it may forbid this of each, or only of all at once", subject.words)
    for clause in (*statement.shared, *statement.clauses):
        names_cases = (
            clause.role in ("scope", "heading")
            or (clause.role == "subject" and (clause.opened_with_only or not is_demanded))
            or clause.opener.endswith((" of", " for", " in", " than", "except", "excluding"))
        )
        for before, piece in pairwise(clause.pieces):
            lead = clause.words[: clause.words.index(piece.words[0])]
            are_cases = all(any(fact.kind != "bound" for fact in each.facts) for each in (before, piece))
            if piece.joint != "and" or not are_cases or any(word.tag == "measure" for word in piece.words):
                continue
            links = [word.lower for word in lead if word.tag in ("link", "that", "is") and word.lower != "of"]
            if links[-1:] == ["for"] or (names_cases and links in ([], ["in"], ["on"])):
                raise Unreadable('its "and" may mean either of these, or both at once', clause.words)


def _first_word(fact: Fact, piece: Piece) -> Word:
    others = {word for other in piece.facts if other is not fact for word in (other.at, *other.words)}
    return next(word for word in piece.words if word is fact.at or (word in fact.words and word not in others))


def _previous(fact: Fact, piece: Piece) -> Fact | None:
    start = piece.words.index(_first_word(fact, piece))
    earlier = [other for other in piece.facts if piece.words.index(other.at) < start]
    return max(earlier, key=lambda other: piece.words.index(other.at), default=None)


def _lead(fact: Fact, piece: Piece) -> list[Word] | None:
    """The words since the fact before it, if there is one."""
    previous = _previous(fact, piece)
    end = piece.words.index(_first_word(fact, piece))
    return piece.words[piece.words.index(previous.at) + 1 : end] if previous else None


def _sorts_things(bound: Fact, piece: Piece) -> bool:
    """ "Under 500 dollars for customers *younger than 25*" has a second limit that is no second demand."""
    previous = _previous(bound, piece)
    lead = piece.words[piece.words.index(previous.at) + 1 : piece.words.index(bound.at)] if previous else []
    follows_noun = any(word.tag in ("word", "party") for word in lead[-1:]) and any(word.tag == "link" for word in lead)
    return follows_noun and not bound.at.lower.startswith("within") and not bound.anchor


def _is_infinitive(word: Word, fact: Fact) -> bool:
    return (
        fact.kind == "flag"
        and not word.is_participle
        and any(
            each.sense == word.sense and each.is_participle for each in (*fact.fields[0].named, *fact.fields[0].core)
        )
    )


def _is_object(fact: Fact, piece: Piece) -> bool:
    previous, lead = _previous(fact, piece), _lead(fact, piece) or []
    is_active = previous is not None and _is_infinitive(previous.at, previous) and previous.at is piece.words[0]
    return is_active and all(word.tag == "the" for word in lead)


def _has_noun(fact: Fact, piece: Piece) -> bool:
    """ "Expired cards", as against "keep encrypted" or "ship free"."""
    rest = piece.words[piece.words.index(_first_word(fact, piece)) :]
    return len(rest) > 1 and rest[1].tag in ("word", "party")
