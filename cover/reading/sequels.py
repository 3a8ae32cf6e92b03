"""What several statements demand together. Each must plainly take over the cases of the one before, or have its own."""

from collections.abc import Collection
from itertools import pairwise

from jevctl.cover.reading.demands import Demand
from jevctl.cover.reading.grammar import CONDITIONS, MODALS, phrases
from jevctl.cover.reading.logic import FALSE, TRUE, UNKNOWN, Truth, every, implies
from jevctl.cover.reading.overrides import refuse_overrides
from jevctl.cover.reading.skeletons import skeleton
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, has

_POINTING_BACK = phrases("""
    it, they, he, she, this, these, those, such, none, one, then, so, also, same, in that case, in this case,
    in such cases, in which case, in addition, additionally, therefore, their, its, his, her
""")
_SWEEPING = phrases("""
    always, never, all, every, any, no, either, both, regardless, anyway, at all times, at any time,
    under any circumstances
""")
_CASES, _DUTIES = "it is not plain which cases are meant by", "it is not plain which duties depend on"


def demanded(statements: list[Statement], open_ended: Collection[Statement]) -> Truth:
    """Those that are `open_ended` also ask for something that only a judge can settle."""
    refuse_overrides(statements)
    for statement in (each for each in statements[2:] if each.otherwise):  # than the last one's, or than all?
        raise Unreadable(_CASES, statement.words)
    parts, last = [], None
    for statement in statements:
        inherited = _inherited(last, statement) if last else TRUE
        if not statement.anchors:
            parts.append(UNKNOWN)
            continue
        last = Demand(statement, inherited, statement in open_ended, is_alone=len(statements) == 1)
        parts.append(last.truth)
        if statement in open_ended:
            # A condition that follows may govern only some duties, and the opening none that has its own subject.
            parts.append(implies(TRUE if starts_anew(statement) else last.opening, UNKNOWN))
    return every(parts)


def starts_anew(statement: Statement) -> bool:
    duty = statement.having("duty")
    joints = (at for at, word in enumerate(duty) if word.tag == "and")
    return any(
        has(duty[at:], "is", *MODALS)
        or (duty[at].previous.tag, duty[at].next.tag) == (",", "the")
        or _is_sweeping(duty[at : at + 3])
        for at in joints
    )


def _is_sweeping(words: list[Word]) -> bool:
    """ "…, but never more than 5" may hold whatever condition came before."""
    return any(word.lower in _SWEEPING or "in any" in word.lower for word in words)


def _inherited(earlier: Demand, later: Statement) -> Truth:
    if later.mood == "may" and not later.verb.tag and not all(each.is_bound for each in earlier.frame.duty.anchors):
        raise Unreadable("it is not plain which act is meant by", later.words)  # "…, and staff may only with a pass"
    if later.otherwise:
        return _other_cases(earlier, later)
    subject = later.having("subject")
    if any(word.lower == "so" for word in subject):
        raise Unreadable(_CASES, later.words)
    for word in later.having("unless", "if") if later.continues else ():  # "A must …, and B must …, unless C"
        if word.at > later.modal.at and word is word.clause[0] and word.previous.tag == ",":
            raise Unreadable(_DUTIES, word.clause)
    goes_on = later.continues and not _fronted(later)
    if goes_on and earlier.setting != TRUE and _may_leave_the_setting(earlier.statement, later):
        raise Unreadable(_CASES, later.words)
    if goes_on and all(word.tag in ("and", ",", "filler") for word in subject):
        return _same_subject(earlier, later)
    may_be_a_price = earlier.statement.mood == "may" and later.mood == "must" and not later.negated
    is_unconditional = (earlier.triggers, earlier.frame.exception) == (TRUE, FALSE) and not may_be_a_price
    shares_the_setting = goes_on and (earlier.triggers, earlier.frame.exception) == (earlier.setting, FALSE)
    if not (is_unconditional or (shares_the_setting and not _points_back(later)) or _stands_alone(earlier, later)):
        raise Unreadable(_CASES, later.words)
    return earlier.setting if goes_on else TRUE


def _fronted(statement: Statement) -> list[Word]:
    return [word for word in statement.having(*CONDITIONS) if word.at < statement.modal.at]


def _may_leave_the_setting(earlier: Statement, later: Statement) -> bool:
    shared = {word.lower for word in earlier.having("subject")}  # "no guest may …, and no pet may …"
    opening = [word for word in later.opening if word.lower not in shared]
    return _is_sweeping(opening) or (later.words[0].lower == "but" and has(later.having("subject"), *CONTENT))


def _stands_alone(earlier: Demand, later: Statement) -> bool:
    """After a rule for some cases, it must name its own, or say that it is for all. "The approval" does neither."""
    subject, fronted = later.having("subject"), _fronted(later)
    if not later.anchors:
        return not _points_back(later)  # the judge has it for every record
    if _points_back(later) or not (has(subject, *CONTENT) or has(fronted, "is")):
        return False
    has_heading = any(each.key.role == "heading" for each in earlier.statement.anchors)
    if earlier.setting != TRUE and (has_heading or not (later.continues or fronted)):
        return False
    opening = first(word for word in subject if word.tag not in ("and", ",", "filler"))
    # A subject that is all the demand, as in "No exports are allowed", picks no cases.
    has_subject = _has_cases_in_subject(later) and bool(later.owed) and opening.lower != "the"
    has_condition = any(each.key.role in CONDITIONS for each in later.anchors)
    has_condition &= (opening.lower != "the" or bool(fronted)) and not _has_cases_in_subject(earlier.statement)
    return has_subject or has_condition or (opening.lower in _SWEEPING and (opening.lower != "no" or bool(later.owed)))


def _has_cases_in_subject(statement: Statement) -> bool:
    return any(each.key.role == "subject" for each in statement.anchors)


def _points_back(statement: Statement) -> bool:
    is_named = any(w.lower in _POINTING_BACK or (w.tag == "that" and w is w.piece[0]) for w in statement.opening)
    return is_named or (_has_pronoun(statement) and not _fronted(statement))


def _has_pronoun(statement: Statement) -> bool:
    return any(word.lower in ("it", "them", "so") for word in statement.having("duty"))


def _other_cases(earlier: Demand, later: Statement) -> Truth:
    is_permission = earlier.statement.mood == "may"
    if earlier.triggers == TRUE or earlier.subject.has("O") or (is_permission and earlier.frame.onlys.anchors):
        raise Unreadable("it offers a choice of demands", later.words)
    if conditions := later.having("unless", "if"):
        raise Unreadable(_DUTIES, conditions)
    if not later.verb.tag and later.mood == "may" and not has(later.words, "measure"):
        raise Unreadable("no field holds this", later.words)
    # "It must be signed, otherwise it must be refused" is about a duty that is not met, and not about other cases.
    owed = {name for each in earlier.frame.duty.anchors for name in each.names}
    is_parallel = any(each.names & owed for each in later.anchors) or later.shares_verb(earlier.statement)
    is_of_others = any(word.lower == "other" for word in later.cues)
    is_parallel |= is_permission or is_of_others or (later.mood != "must" and bool(earlier.statement.having("if")))
    if not is_parallel:
        raise Unreadable("it offers a choice of demands", later.words)
    # After "Interns must … if they are enrolled", it may be the other interns, or everybody else.
    cases = [each.key for each in earlier.statement.cases if each.key.role != "only if"]
    if any(a.piece is b.piece or a.clause is not b.clause for a, b in pairwise(cases)):
        raise Unreadable(_CASES, later.words)
    return ~(earlier.opening if is_permission else earlier.triggers)


def _same_subject(earlier: Demand, later: Statement) -> Truth:
    """ "… must be signed, and must be dated"."""
    mood = earlier.statement.mood
    late = later.having("unless", "if") or [each.word for each in skeleton(later).tokens if each.mark == "U"]
    if late and mood == later.mood:
        raise Unreadable(_DUTIES, late[0].clause)
    if mood == "may" and earlier.frame.duty.has("a") and later.mood == "must" and not later.negated:
        if not has(later.words, "before"):  # "may bring a pet, but must pay"
            raise Unreadable("this may be owed always, or only for what is permitted", later.words)
        return every([earlier.setting, earlier.scope])
    points_back = _has_pronoun(later) and earlier.triggers != earlier.opening
    if points_back or earlier.subject.has("O") or (later.having("subject")[1:] and earlier.frame.ifs.anchors):
        raise Unreadable(_CASES, later.words)
    return earlier.opening
