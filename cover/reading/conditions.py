"""What a run of anchors says, with its "and", "or" and "not". A shape that is not listed here is refused."""

from itertools import pairwise

from jevctl.cover.reading.lists import Joint, is_clause, items_of, joints_of
from jevctl.cover.reading.logic import TRUE, Truth, every, some
from jevctl.cover.reading.negations import DENIED, denied_together, phrase
from jevctl.cover.reading.skeletons import ANCHOR, Run
from jevctl.cover.reading.words import Unreadable

_GROUPED = 'how "and" and "or" group in'


def condition(run: Run, may_list: bool = False) -> Truth:
    """Where an "and" `may_list`, as in "Smoking and drinking are prohibited", a plain one is refused."""
    if not run.anchors:
        return TRUE
    if run.find(rf"[?ou=OU].*{ANCHOR}|\(.*{ANCHOR}.*{ANCHOR}|{ANCHOR}.*\(.*{ANCHOR}"):
        raise run.unclear("which condition bears on which in")
    if any(word.lower == "but" and word.previous.tag for word in run.lead(run.anchors[0]).words):
        raise run.unclear('what the "but" sets apart in')
    may_list |= run.opening.role == "if" and run.opening.clause[0].lower.endswith((" of", " to"))  # "in the case of"
    joints = joints_of(run)
    if not joints:
        return phrase(run)
    if shared := _shared_head(run, joints):
        return every([phrase(run.part(0, shared)), condition(run.part(shared), may_list)])
    marks, loose = {each.mark for each in joints}, [each for each in joints if each.is_loose]
    if marks == {"&", "|"} and loose and all((each.mark == loose[0].mark) == each.is_loose for each in joints):
        if may_list and loose[0].mark == "&":
            raise Unreadable("this may mean both or either", run.words)
        head, *others = items_of(run, loose)
        if either := head.find("^[^abp]*e") if loose[0].mark == "|" else None:
            head = head.spliced(either.end() - 1, either.end())
        return _joined(loose[0].mark, [condition(each, may_list) for each in (head, *others)])
    if group := run.find(rf"[neB](?=.*{ANCHOR}.*[&|].*{ANCHOR})"):
        if may_list and group[0] == "B" and run.opening.role == "subject" and not run.part(0, group.start()).has("r"):
            raise Unreadable("this may mean both or either", run.words)
        return condition(_with_group(run, group.start()), may_list)
    if len(marks - {","}) != 1 or joints[-1].mark == ",":
        raise run.unclear(_GROUPED)
    return _list(run, joints, may_list)


def _joined(mark: str, parts: list[Truth]) -> Truth:
    return some(parts) if mark == "|" else every(parts)


def _with_group(run: Run, at: int) -> Run:
    """ "Both", "either" and "neither" open a list that runs to the end."""
    opener, rest = run.tokens[at], run.part(at + 1)
    joints = joints_of(rest)
    if not joints or {each.mark for each in joints} - {","} != {"&" if opener.mark == "B" else "|"}:
        raise run.unclear(_GROUPED)
    if run.part(0, at).find("[!wn][xli]*$") and opener.mark == "B" and opener.word.previous.lower != "not":
        raise run.unclear(DENIED)  # "lacks both"
    truth = condition(rest)
    for each in rest.anchors if opener.mark == "n" else ():
        each.words.append(opener.word)
    return run.reduced(at, len(run.tokens), ~truth if opener.mark == "n" else truth)


def _shared_head(run: Run, joints: list[Joint]) -> int:
    """Where the list begins in "a driver who is young or uninsured" or "sold to minors or to drunks". Else zero."""
    head, *others = items_of(run, joints)
    if len(head.anchors) < 2 or any(map(is_clause, others)):
        return 0
    links = [each.opening.lower for each in others if each.marks[0] == "l"]
    lead = enumerate(head.lead(head.anchors[-1]).tokens, head.start_of(head.anchors[-1]))
    cut = next((at for at, token in lead if token.mark in "rineB" or token.word.lower in links), 0)
    return 0 if head.part(0, cut).has("!wn") else cut


def _list(run: Run, joints: list[Joint], may_list: bool) -> Truth:
    items, mark = items_of(run, joints), joints[-1].mark
    if mark == "&" and may_list:
        if all(each.key.tag == "quote" for each in run.anchors) and not run.has("!wn"):
            mark = "|"
        elif not _are_predicates(run, joints):
            raise Unreadable("this may mean both or either", run.words)
    for item, following in pairwise([*items, items[-1]]) if mark == "|" else ():
        if len(item.anchors) > 1 and not (item.has("i") and is_clause(following)):  # "A or B with C" may have C of both
            raise run.unclear(_GROUPED)
    return denied_together(run, items, mark) or _joined(mark, [phrase(each) for each in items])


def _are_predicates(run: Run, joints: list[Joint]) -> bool:
    """As in "that is paid and packed", or the two ends of a range: no "and" there can list cases."""
    is_range = len({each.subject for each in run.anchors}) == 1 and all(each.is_bound for each in run.anchors)
    is_apart = (len(joints) == 1 and joints[0].is_loose) or any(word.next.lower == "those" for word in run.words)
    return not is_apart and (is_range or bool(run.part(0, joints[0].start).find(rf"r.*{ANCHOR}|i[^l]*{ANCHOR}")))
