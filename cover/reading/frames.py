"""The parts of a statement, which must come in an order that leaves no doubt of what each bears on."""

import re
from itertools import groupby
from typing import NamedTuple

from jevctl.cover.reading.cases import with_cases
from jevctl.cover.reading.conditions import condition
from jevctl.cover.reading.grammar import CONDITIONS, phrases
from jevctl.cover.reading.lists import joints_of, with_choices
from jevctl.cover.reading.logic import FALSE, Truth, every, some
from jevctl.cover.reading.skeletons import ANCHOR, Run, Token, skeleton
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import CONTENT, Unreadable, first, has

_ROLES = {"heading": "h", "subject": "s", "duty": "d", "if": "?", "only if": "o", "unless": "u", "iff": "="}
# Of the parts that hold anchors, on either side of the modal.
_ORDER = re.compile(r"h?[?uo]*(s[?u]?)?/(\??d|ud)?(\??u?|ou?|=)")
_SETTINGS = phrases("for, in, on, at, during, upon, among, of, to, within, with, without, before, after")
_BEARING = "which condition bears on which in"


class Frame(NamedTuple):
    setting: Truth  # what the headings, conditions and exceptions before the modal leave it to apply to
    subject: Run
    duty: Run
    ifs: Run  # these three follow the modal
    iffs: Run
    exception: Truth
    onlys: Run


def frame_of(statement: Statement) -> Frame:
    run = with_cases(_with_alternatives(with_choices(skeleton(statement))), statement)
    parts: dict[tuple[str, bool], Run] = {}
    order = ["", ""]
    for (role, is_late), found in groupby(run.tokens, lambda t: (t.word.role, t.word.at > statement.modal.at)):
        part, earlier = Run(tuple(found)), parts.get((role, is_late), Run())
        order[is_late] += _ROLES[role] * bool(part.anchors)
        if part.anchors or role not in CONDITIONS:
            parts[role, is_late] = Run(earlier.tokens + (part.tokens[1:] if role in CONDITIONS else part.tokens))
    if not _ORDER.fullmatch("/".join(order)) or any(side.count(each) > 1 for side in order for each in side):
        raise run.unclear(_BEARING)
    if first(statement.modal.previous.clause).lower in ("if", "when", "where") and has(
        statement.having("subject"), *CONTENT
    ):
        raise run.unclear(_BEARING)  # "… and name the place where it must be sent"
    _refuse_loose_conditions(run.part(sum(word.at < statement.modal.at for word in run.words)))

    def get(role: str, is_late: bool) -> Run:
        return parts.get((role, is_late), Run())

    opening, subject, duty = _opening(statement, get("subject", False), get("duty", True))
    duty, awaited = _awaited(statement, duty)
    setting = [condition(get("heading", False), may_list=True), condition(get("if", False)), opening]
    return Frame(
        every([*setting, ~_excepted(get("unless", False))]),
        subject,
        duty,
        get("if", True),
        get("iff", True),
        some([_excepted(get("unless", True)), _excepted(awaited)]),
        Run(get("only if", False).tokens + get("only if", True).tokens),
    )


def _excepted(run: Run) -> Truth:
    if not run.anchors:
        return FALSE
    marker = run.opening.clause[0]
    if marker.lower == "excluding" and marker.previous.role == "duty":
        raise Unreadable("this may be an exception or a demand", run.words)
    return condition(run, may_list=marker.tag == "unless" and marker.lower != "unless")


def _with_alternatives(run: Run) -> Run:
    """ "If A or if B" is "if A, or B"."""
    for found in reversed([*re.finditer(r"(,?\||,)([?ou])", run.marks)]):
        earlier = run.part(0, found.start()).find(rf"{re.escape(found[2])}[^?ou=]*{ANCHOR}[^?ou=]*$")
        is_listed = "|" in found[1] or run.part(found.end()).find(r"^[^?ou=]*,\|")
        if earlier and is_listed and run.tokens[earlier.start()].word.role == run.tokens[found.start()].word.role:
            joint = run.tokens[found.end(1) - 1]
            tokens = [Token(",", joint.word), joint] if joint.mark == "|" else [joint]
            run = run.spliced(*found.span(), *tokens)
    return run


def _refuse_loose_conditions(late: Run) -> None:
    """The "if" of "Sign it, and date it if it is late" may bear on both demands, or on the second."""
    marker = late.find(rf"[?ou=](?=.*{ANCHOR})")
    if not marker:
        return
    duty, rest = late.part(0, marker.start()), late.part(marker.start())
    is_split = [each.is_loose for each in joints_of(duty)] == [True] and not duty.marks.endswith(",")
    is_split |= any(word.lower == "but" for word in duty.words)
    goes_on = rest.find(rf"^[^,|]*{ANCHOR}[^,|]*,&[^,|]*$|,\|[^,]*u") or "always" in [w.next.lower for w in rest.words]
    if is_split or goes_on or duty.find(rf"{ANCHOR}.*[&|],?$"):
        raise late.unclear("which demands depend on the condition in")


def _opening(statement: Statement, subject: Run, duty: Run) -> tuple[Truth, Run, Run]:
    """Takes "For large orders," off the subject. "For 3 years," goes to the duty."""
    settings = []
    while found := subject.find(r"^&?[lwUp][^,]*,(?![&|])"):
        part, subject = subject.part(subject.marks.startswith("&"), found.end() - 1), subject.part(found.end())
        word, limits_an_act = part.opening, statement.negated or statement.mood == "may"
        if not part.anchors:
            continue
        if all(each.recurs for each in part.anchors) and duty.anchors:
            settings.append(condition(part, may_list=True))
        elif all(each.kind == "period" and each.knows(statement.verb) for each in part.anchors) and not duty.anchors:
            duty = part
        elif word.tag == "until":
            part.anchors[0].words.append(word)
            settings.append(~condition(part.part(1)))
        elif (
            word.lower in _SETTINGS
            and part.marks[0] != "p"
            and not (word.tag == "before" and limits_an_act)
            and not part.find(r"^l\|")
        ):
            settings.append(condition(part.part(part.marks[0] == "U"), may_list=True))
        else:
            raise part.unclear("which cases are meant by")
    if subject.find(rf"{ANCHOR}[^&|]*,(?![&|]).*[xab!]") and not subject.find(r",.*[&|]"):
        raise subject.unclear("which cases are meant by")
    return every(settings), subject, duty


def _awaited(statement: Statement, duty: Run) -> tuple[Run, Run]:
    """ "Must not ship until it is paid" has an exception, and so have "… before …" and "… without …"."""
    found = duty.find(rf"[wU](?=.*{ANCHOR})")
    if not found:
        return duty, Run()
    head, word, rest = duty.part(0, found.start()), duty.tokens[found.start()].word, duty.part(found.end())
    is_limit = bool(head.anchors) and all(each.is_bound for each in head.anchors)
    is_limit &= not (word.tag == "before" and statement.mood == "must")
    awaits = statement.negated or is_limit or word.tag == "until" or (word.tag, statement.mood) == ("before", "may")
    is_of_noun = found[0] == "w" and (head.has("r") or head.find(r"[&|,][xl]*$"))
    if not awaits or is_of_noun or duty.has("O"):
        return duty, Run()
    if rest.has("w") or (rest.find(r",[&|]") and len(rest.anchors) == 2):
        raise duty.unclear(_BEARING)
    for each in rest.anchors:
        each.words.append(word)
    return head, rest
