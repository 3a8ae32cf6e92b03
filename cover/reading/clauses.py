"""What one clause says: its facts, under its negations and conjunctions."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from jevctl.cover.reading.attachments import is_occasion
from jevctl.cover.reading.facts import Fact
from jevctl.cover.reading.logic import TRUE, UNKNOWN, Truth, every, implies, some
from jevctl.cover.reading.names import STATIVE
from jevctl.cover.reading.pieces import LOOSE, TIGHT, Clause, Piece, Unreadable
from jevctl.cover.reading.words import CONTENT, Word


@dataclass
class _Term:
    truth: Truth
    joint: str
    level: int
    piece: Piece
    facts: list[Fact]
    case: Truth | None  # "… for business credit"
    negated: bool


def condition(clause: Clause, apart: Collection[Fact] = ()) -> Truth | None:
    """None if it holds no fact but those set `apart`."""
    terms = _terms(clause, apart, with_cases=False)
    return _joined(terms, clause) if terms else None


def duty(clause: Clause, negated: bool, apart: Collection[Fact]) -> Truth | None:
    terms = _terms(clause, apart, with_cases=True)
    if not terms:
        return None
    if any(term.case for term in terms):
        return _by_case(terms, negated, clause)
    if not negated:
        return _joined(terms, clause)
    for term in terms[1:]:
        if term.negated:
            raise Unreadable("it is not plain how far its negation reaches", clause.words)
        is_joint = term.level == TIGHT or any(word.lower == "both" for word in clause.words)
        if not is_joint and all(fact.kind in ("bound", "change", "form") for fact in term.facts):
            term.joint = "or"  # "must not exceed 5 bags and 2 pets" forbids each
        elif not is_joint and term.joint == "and":
            raise Unreadable("it may forbid each of these, or only all at once", clause.words)
    return ~_joined(terms, clause)


def restrictions(clause: Clause) -> list[Fact]:
    """The facts of a duty that say when it applies: "must honour an order *that came 3 days ahead*"."""
    if sum(fact.kind == "bound" for fact in clause.facts) > 1 and any(term.case for term in _terms(clause, (), True)):
        return []
    found = [fact for piece in clause.pieces for fact in piece.facts if _restricts(fact, piece, clause)]
    for before, piece in pairwise(clause.pieces):  # "an order that is unpaid *or unverified*"
        follows_a_case = any(fact in found for fact in before.facts) and len(found) < len(clause.facts)
        is_bare = all(word.tag not in ("must", "may", "measure", "if") for word in piece.words)
        if follows_a_case and is_bare and piece.joint != "," and any(fact not in found for fact in piece.facts):
            raise Unreadable("this may be one more case, or one more demand", piece.words)
    return found if len(found) < len(clause.facts) else []


def picks_out(bound: Fact, piece: Piece, clause: Clause) -> bool:
    """ "Refunds *over 500 dollars*" are some of the refunds."""
    at = piece.words.index(bound.at)
    noun = [word for word in piece.words[:at] if word.lower != "of"][-1:]
    counts = any(word.tag == "word" and word in bound.words for word in piece.words[at:])
    selective = bound.at.op in ("<", ">") or " or " in bound.at.lower
    is_object = (
        bool(noun)
        and noun[0].tag in CONTENT
        and any(word.tag in CONTENT for word in clause.words[: clause.words.index(noun[0])])
    )
    is_verb = bool(noun) and noun[0] is piece.words[0] and noun[0].sense in STATIVE  # "… and cost under 5 dollars"
    return bound.at.tag == "measure" and selective and is_object and not (counts or is_verb)


def only(clause: Clause, facts: Collection[Fact]) -> list[Truth]:
    """What the clause says with just these of its facts."""
    others = [fact for fact in clause.facts if fact not in facts]
    terms = [term for term in _terms(clause, others, with_cases=False, with_unknowns=False) if term.facts]
    return [_joined(terms, clause)] if terms else []


def _restricts(fact: Fact, piece: Piece, clause: Clause) -> bool:
    before = clause.words[: clause.words.index(fact.at)]
    near = piece.words[: piece.words.index(fact.at)]
    follows_another = any(other.at in before and other.kind != "bound" for other in clause.facts)
    if is_occasion(fact, piece):
        return True
    if piece.joint == "or" and piece.words[0].tag == "if" and all(each.kind != "bound" for each in piece.facts):
        return False  # "within a day, or if it is late" offers another way
    is_the_verb = fact.kind == "flag" and piece.words[0] in fact.words and piece.words[0].tag == "light"
    relative = any(word.tag == "that" for word in near) and not is_the_verb  # "set the period in which it is sent"
    if fact.kind == "bound":
        return follows_another and (relative or _follows_participle(near, clause) or picks_out(fact, piece, clause))
    if fact.fields[0].is_list or fact.kind == "form":
        return False
    in_anchor = any(fact.at in other.anchor for other in clause.facts)
    precondition = follows_another and any(word.tag == "before" for word in near)
    return in_anchor or relative or precondition or _is_case(near)


def _is_case(near: list[Word]) -> bool:
    links = [word for word in near if word.tag in ("link", "per", "if") and word.lower != "of"]
    if any(word.lower == "for" or word.tag in ("per", "if") for word in links[-2:]):
        return True
    measured = any(word.tag == "measure" for word in near)
    if measured and any(word.lower == "without" for word in near):
        return True
    return measured and bool(links) and links[-1].lower in ("in", "on") and near[-1] is not links[-1]


def _follows_participle(near: list[Word], clause: Clause) -> bool:
    """ "An order *made* 3 days ahead", as against the verb of the duty itself."""
    named = {word for fact in clause.facts for word in (fact.words if fact.kind == "value" else [fact.at])}
    return any(
        word.is_participle and word not in named and before.tag in ("word", "light")
        for before, word in pairwise(near[-6:])
    )


def _negations(fact: Fact, piece: Piece) -> int:
    """Between it and the fact before it."""
    end = piece.words.index(fact.at)
    start = max((at for other in piece.facts if (at := piece.words.index(other.at)) < end), default=-1) + 1
    return sum(word.tag == "not" for word in piece.words[start:end])


def _stated(facts: list[Fact], piece: Piece) -> Truth:
    """A negation reaches to the end of its piece: "fails to pay within 3 days"."""
    truth = TRUE
    for fact in sorted(facts, key=lambda each: piece.words.index(each.at), reverse=True):
        truth = every([Truth(fact.source, fact.source), truth])
        truth = ~truth if _negations(fact, piece) % 2 else truth
    return truth


def _terms(clause: Clause, apart: Collection[Fact], with_cases: bool, with_unknowns: bool = True) -> list[_Term]:
    terms: list[_Term] = []
    joint, level = "", TIGHT
    for piece in clause.pieces:
        facts = [fact for fact in piece.facts if fact not in apart]
        # Of the conjunctions since the last fact, the loosest parts the two; the others join mere words.
        if piece.joint and (piece.level <= level or joint in ("", ",")) and (piece.joint != "," or not joint):
            joint, level = piece.joint, piece.level
        unknown = piece.unknown and with_unknowns
        if facts or unknown:
            cases = _cases(facts, piece, clause) if with_cases else []
            truth = every([_stated([fact for fact in facts if fact not in cases], piece), UNKNOWN if unknown else TRUE])
            negated = any(_negations(fact, piece) for fact in facts)
            case = _stated(cases, piece) if cases else None
            terms.append(_Term(truth, joint if terms else "", level, piece, facts, case, negated))
            joint, level = "", TIGHT
    _resolve_lists(terms)
    return terms


def _cases(facts: list[Fact], piece: Piece, clause: Clause) -> list[Fact]:
    bound = next((fact for fact in facts if fact.kind == "bound"), None)
    if bound is None or (piece.level == TIGHT and piece.words[0].tag == "if"):
        return []
    rivalled = any(other is not bound and other.term == bound.term for other in clause.facts)
    near = {fact: piece.words[: piece.words.index(fact.at)] for fact in facts if fact.kind != "bound"}
    return [fact for fact, words in near.items() if _is_case(words) or (rivalled and bound.at in words)]


def _resolve_lists(terms: list[_Term]) -> None:
    for term, following in reversed(list(zip_longest(terms, terms[1:]))):
        if term.joint == ",":
            term.joint = following.joint if following else "and"
            if following:
                following.level = term.level
    for before, term in pairwise(terms):
        shares_verb = not any(word.tag in ("is", "not", "must", "may") for word in term.piece.words)
        changes = bool(term.facts) and all(fact.kind == "change" for fact in term.facts)
        is_bare = bool(term.facts) and all(fact.kind == "flag" for fact in term.facts) and term.level != LOOSE
        if before.negated and shares_verb and is_bare and term.joint == "and":  # "not paid and shipped"
            raise Unreadable("it is not plain how far its negation reaches", before.piece.words)
        if before.negated and shares_verb and (term.joint == "or" or changes):
            if len(before.facts) > 1:
                raise Unreadable("it is not plain how far its negation reaches", before.piece.words)
            term.truth, term.joint, term.negated = ~term.truth, "and", True  # "not A or B" denies both


def _joined(terms: list[_Term], clause: Clause) -> Truth:
    if len(terms) == 1:
        return terms[0].truth
    loosest = min(term.level for term in terms[1:])
    cuts = [at for at, term in enumerate(terms) if at and term.level == loosest]
    joints = {terms[at].joint for at in cuts}
    if len(joints) > 1:
        raise Unreadable('it mixes "and" with "or", and no comma shows which goes first', clause.words)
    parts = [_joined(terms[start:end], clause) for start, end in pairwise([0, *cuts, len(terms)])]
    return every(parts) if joints == {"and"} else some(parts)


def _by_case(terms: list[_Term], negated: bool, clause: Clause) -> Truth:
    """ "5 years for A, and 4 for B". A limit with no case holds where no case of the same quantity does."""
    groups: list[list[_Term]] = []
    for term in terms:
        if groups and term.level == TIGHT and not term.piece.overrides:
            groups[-1].append(term)
        else:
            groups.append([term])
    demands = []
    for group in groups:
        last, truth = group[-1], _joined(group, clause)
        rivals = [other.case for other in terms if other.case and _quantity(other) == _quantity(last) != ""]
        if not (last.case or rivals) and any(each[0].joint == "or" and not each[0].piece.overrides for each in groups):
            raise Unreadable("it mixes cases with alternatives", clause.words)
        adds = not last.case and all(
            other.joint == "and" and other.piece.words[0].tag == "if" for other in terms if other.case
        )
        demands.append(implies(TRUE if adds else last.case or ~some(rivals), ~truth if negated else truth))
    return every(demands)


def _quantity(term: _Term) -> str:
    return next((fact.term for fact in term.facts if fact.kind == "bound"), "")
