"""What is permitted within limits or on conditions is forbidden otherwise."""

import re

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.conditions import condition
from jevctl.cover.reading.frames import Frame
from jevctl.cover.reading.lists import items_of, joints_of
from jevctl.cover.reading.logic import FALSE, TRUE, Truth, every, some
from jevctl.cover.reading.names import CONSENTING, CREDENTIALS, DEMANDING
from jevctl.cover.reading.skeletons import ANCHOR, Run
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import Unreadable, first

_ONLY = 'what the "only" governs in'


def use_and_terms(statement: Statement, frame: Frame) -> tuple[Truth, Truth]:
    """When it is made use of, and what must then hold."""
    subject, duty, verb = frame.subject, frame.duty, statement.verb
    if frame.iffs.anchors or (verb.sense in DEMANDING and not statement.knows(verb)):
        raise Unreadable("it forbids nothing that a field holds", statement.words)
    is_proviso = any(map(_is_limit, duty.anchors)) and first(frame.onlys.opening.clause).lower == "provided that"
    is_restricted = subject.has("O") or duty.has("O") or (bool(frame.onlys.anchors) and not is_proviso)
    modal = statement.modal
    if modal.tag == "needs" or (subject.has("O") and modal.tag == "must" and not modal.lower.startswith("sh")):
        raise Unreadable("this may forbid or excuse", statement.words)  # "Only members must pay"
    acts, terms = _restricted(statement, frame) if is_restricted else _limited(frame)
    if any(map(_is_limit, (each for run in acts[1:] for each in run.anchors))):
        raise Unreadable("this may be a limit, or the case that is permitted", duty.words)
    use = every(condition(each, may_list=True) for each in acts)
    if terms != TRUE:
        return use, some([terms, frame.exception])
    if frame.exception == FALSE or is_restricted:
        raise Unreadable("it forbids nothing that a field holds", statement.words)
    return use, ~frame.exception


def _restricted(statement: Statement, frame: Frame) -> tuple[list[Run], Truth]:
    subject, duty, ifs, onlys = frame.subject, frame.duty, frame.ifs, frame.onlys
    only = duty.marks.find("O")
    rest = duty.part(only + 1)
    if subject.has("O"):  # "Only managers may approve"
        at = subject.marks.find("O")
        if subject.part(0, at).anchors or duty.has("O") or ifs.anchors or onlys.anchors:
            raise Unreadable(f"it is not plain {_ONLY}", statement.words)
        return [Run(), duty], condition(subject.part(at + 1), may_list=True)
    if only < 0:  # "… only if"
        marker = onlys.opening.clause[0]
        if ifs.anchors or (statement.modal.tag == "must" and not marker.lower.startswith("only")):
            raise Unreadable("this may be a condition or a demand", onlys.words)
        return [subject, duty], condition(onlys)
    if onlys.anchors:
        raise duty.unclear(_ONLY)
    acts = duty.part(0, only)
    if not rest.anchors and not ifs.anchors:  # "in euros only"
        if len(acts.anchors) > 1 + _names_the_verb(statement, acts.anchors[:1]):
            raise duty.unclear(_ONLY)
        at = acts.start_of(acts.anchors[-1]) if acts.anchors else 0
        return [subject, acts.part(0, at)], condition(acts.part(at))
    if duty.tokens[only].word.at < statement.verb.at:  # that of "may only be sold to adults" passes over its verb
        if ifs.anchors:
            return [subject, rest], condition(ifs)
        if len(rest.anchors) > 1 and _names_the_verb(statement, rest.anchors[:1]):
            at = rest.index_of(rest.anchors[0]) + 1
            acts, rest = rest.part(0, at), rest.part(at)
            if rest.find(rf"^[x]*{ANCHOR}.*{ANCHOR}|^x*[&|,]"):
                raise duty.unclear(_ONLY)
        elif statement.verb not in statement.cues and len(items_of(rest, joints_of(rest))[0].anchors) > 1:
            raise duty.unclear(_ONLY)
    if ifs.anchors:
        raise duty.unclear(_ONLY)
    for again in reversed([at for at, token in enumerate(rest.tokens) if token.mark == "O"]):  # "…, and only for"
        if not rest.part(0, again).marks.endswith("&"):
            raise duty.unclear(_ONLY)
        rest = rest.spliced(again, again + 1)
    if rest.find(r"^U[^&|,]*$") and rest.opening.tag == "before":  # "only before it ships"
        rest.anchors[0].words.append(rest.opening)
        return [subject, acts], ~condition(rest.part(1))
    are_terms = rest.has("bp!w") or any(word.lower in ("with", "after") for word in rest.lead(rest.anchors[0]).words)
    are_terms &= rest.has("!w") or not any(a.kind == "flag" and re.search(r"[^s]s$", a.key.lower) for a in rest.anchors)
    return [subject, acts], condition(rest, may_list=not are_terms)  # "only to staff and alumni" is to either


def _limited(frame: Frame) -> tuple[list[Run], Truth]:
    subject, duty, ifs = frame.subject, frame.duty, frame.ifs
    if subject.find(rf"^{ANCHOR}") and subject.anchors[0].op.startswith("<") and not (duty.anchors or ifs.anchors):
        return [Run()], condition(subject)  # "At most six may cross"
    start = next((duty.index_of(each) for each in duty.anchors if _is_term(duty, each)), None)
    if start is None:
        is_narrowed = subject.anchors or frame.setting != TRUE or any(word.lower == "with" for word in duty.words)
        if ifs.anchors and is_narrowed and duty.anchors:
            raise Unreadable("this may be a condition or a demand", subject.words)
        return [subject, duty], condition(ifs)
    acts, limits = duty.part(0, start), duty.part(start)
    items = items_of(limits, joints_of(limits))
    if ifs.anchors or len(acts.anchors) > 1 or acts.has("!wn&|") or any(len(each.anchors) > 1 for each in items):
        raise Unreadable("this may be a limit, or the case that is permitted", duty.words)
    proviso = condition(frame.onlys)
    unused = [f"{each.subject} == 0" for each in limits.anchors if each.glosses[0].kind == "amount" and each.op == "<="]
    if unused and not acts.anchors:  # who takes none of "up to 5, provided that …" may owe nothing
        proviso = some([proviso, *(Truth("false", each) for each in unused)])
    return [subject, acts], every([condition(limits), proviso])


def _is_term(duty: Run, anchor: Anchor) -> bool:
    said = [word.lower for word in duty.lead(anchor).words]
    if anchor.is_bound:
        return _is_limit(anchor) or "until" in said
    is_leave = bool(anchor.glosses[0].known & (CONSENTING | CREDENTIALS))
    return "after" in said or "upon" in said or (said == ["with"] and is_leave)


def _is_limit(anchor: Anchor) -> bool:
    """ "May hold up to 5" sets one. "May hold more than 5" and "may be under 5" name what is permitted."""
    is_least = anchor.key.lower.startswith(("at least", "at the", "no ", "not "))
    return anchor.is_bound and (is_least or anchor.op in ("<=", "between"))


def _names_the_verb(statement: Statement, anchors: list[Anchor]) -> bool:
    verb = statement.verb
    return any(each.key is verb or (each.kind == "flag" and each.knows(verb)) for each in anchors)
