"""What several statements demand together: each may take over the triggers of the one before it."""

from collections.abc import Collection

from jevctl.cover.reading.demands import Demand
from jevctl.cover.reading.grammar import CONDITIONS, MODALS, phrases
from jevctl.cover.reading.logic import TRUE, UNKNOWN, Truth, every, implies
from jevctl.cover.reading.skeletons import skeleton
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, has

_POINTING_BACK = phrases("""
    it, they, he, she, this, these, those, such, none, one, then, so, also, same, in that case, in this case,
    in such cases, in addition, additionally, therefore
""")
_SWEEPING = phrases("always, never, all, every, any, no, at all times, at any time, under any circumstances")
_CASES, _DUTIES = "it is not plain which cases are meant by", "it is not plain which duties depend on"


def demanded(statements: list[Statement], open_ended: Collection[Statement]) -> Truth:
    """Those that are `open_ended` also ask for something that only a judge can settle."""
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
    has_condition = any(word.at < later.modal.at for word in later.having(*CONDITIONS))
    for word in later.having("unless", "if") if later.continues else ():  # "A must …, and B must …, unless C"
        if word.at > later.modal.at and word is word.clause[0] and word.previous.tag == ",":
            raise Unreadable(_DUTIES, word.clause)
    if later.continues and not has_condition and earlier.setting != TRUE:
        shared = {word.lower for word in earlier.statement.having("subject")}  # "no guest may …, and no pet may …"
        opening = [word for word in later.words if word.at <= later.modal.at + 1 and word.lower not in shared]
        if _is_sweeping(opening) or (later.words[0].lower == "but" and has(subject, *CONTENT)):
            raise Unreadable(_CASES, later.words)
    if later.continues and not has_condition and all(word.tag in ("and", ",", "filler") for word in subject):
        return _same_subject(earlier, later)
    points_back = any(word.lower in _POINTING_BACK for word in later.words if word.at <= later.modal.at + 1)
    points_back |= (_has_pronoun(later) and not has_condition) or any(w.piece[0].lower == "that" for w in subject)
    if (points_back or not (has(subject, *CONTENT) or has_condition)) and earlier.triggers != TRUE:
        raise Unreadable(_CASES, later.words)
    return earlier.setting if later.continues and not has_condition else TRUE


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
    is_parallel = later.verb.sense == earlier.statement.verb.sense or any(each.names & owed for each in later.anchors)
    is_parallel |= is_permission or later.mood != "must" or any(word.lower == "other" for word in later.cues)
    if not is_parallel:
        raise Unreadable("it offers a choice of demands", later.words)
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
