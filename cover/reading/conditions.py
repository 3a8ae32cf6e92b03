"""What a run of anchors says, with its "and", "or" and "not". A shape that is not listed here is refused."""

from itertools import pairwise

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.lists import Joint, items_of, joints_of
from jevctl.cover.reading.logic import Truth, every, some
from jevctl.cover.reading.skeletons import ANCHOR, Run
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, has

_DENIED = "how much is denied in"
_GROUPED = 'how "and" and "or" group in'


def condition(run: Run, may_list: bool = False) -> Truth:
    """Where an "and" `may_list`, as in "Smoking and drinking are prohibited", a plain one is refused."""
    if not run.anchors:
        return every([])
    if run.find(rf"[?ou=OU].*{ANCHOR}|\(.*{ANCHOR}.*{ANCHOR}|{ANCHOR}.*\(.*{ANCHOR}"):
        raise run.unclear("which condition bears on which in")
    if any(word.lower == "but" and word.previous.tag for word in run.lead(run.anchors[0]).words):
        raise run.unclear('what the "but" sets apart in')
    joints = joints_of(run)
    if not joints:
        return _phrase(run)
    if shared := _shared_head(run, joints):
        return every([_phrase(run.part(0, shared)), condition(run.part(shared), may_list)])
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
        raise run.unclear(_DENIED)  # "lacks both"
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
    lead, end = head.lead(head.anchors[-1]), head.index_of(head.anchors[-1])
    cuts = [at for at, token in enumerate(lead.tokens) if token.mark in "rineB" or token.word.lower in links]
    if not cuts or head.part(0, end - len(lead.tokens) + cuts[0]).has("!wn"):
        return 0
    return end - len(lead.tokens) + cuts[0]


def is_clause(item: Run) -> bool:
    """It has a subject and a verb of its own."""
    return bool(item.find("^!?[xa][xal]*i")) or (
        item.marks[0] == "i" and item.opening.previous.lower in ("it", "there")
    )


def _list(run: Run, joints: list[Joint], may_list: bool) -> Truth:
    items, mark = items_of(run, joints), joints[-1].mark
    if mark == "&" and may_list:
        if all(each.key.tag == "quote" for each in run.anchors) and not run.has("!wn"):
            mark = "|"
        elif not _are_predicates(run, joints):
            raise Unreadable("this may mean both or either", run.words)
    if any(_shares_denial(*pair) for pair in pairwise(items)):
        if mark != "&" or not run.find(r"^x*ax*&x*ax*i![^abpB]*$"):
            raise run.unclear(_DENIED)
        return every([~items[0].anchors[0].truth, _phrase(items[1])])
    if mark == "|":
        for at, item in enumerate(items):  # "A or B with C" may have C of both
            if len(item.anchors) > 1 and not (item.has("i") and is_clause(items[min(at + 1, len(items) - 1)])):
                raise run.unclear(_GROUPED)
    spreads = [_ends_denied(item) and _is_bare(following) for item, following in pairwise(items)]
    are_alike = len({each.is_bound for each in run.anchors}) == 1 and len(run.anchors) == len(items)
    if (
        spreads[0]
        and mark == "|"
        and are_alike
        and all(_is_bare(each) and not _may_be_finite(each) for each in items[1:])
    ):
        truth = some([~_phrase(items[0]), *map(_phrase, items[1:])])  # "no eggs or milk"
        for each in run.anchors[1:]:
            each.words += [word for word in run.anchors[0].words if word.tag == "not"]
        return ~truth
    if run.has("!w") and any(word.lower == "nor" for word in run.words):
        raise run.unclear(_DENIED)
    for at in (at for at, may_spread in enumerate(spreads) if may_spread):
        denied, following = items[at].anchors[-1], items[at + 1]
        starts_anew = following.anchors[0].is_bound > denied.is_bound or following.marks[0] == "l"
        if mark == "|" or not (starts_anew or _may_be_finite(following)) or items[at].has("w"):
            raise run.unclear(_DENIED)
    return _joined(mark, [_phrase(each) for each in items])


def _are_predicates(run: Run, joints: list[Joint]) -> bool:
    """As in "that is paid and packed", or the two ends of a range: no "and" there can list cases."""
    is_range = len({each.subject for each in run.anchors}) == 1 and all(each.is_bound for each in run.anchors)
    is_apart = len(joints) == 1 and joints[0].is_loose
    return not is_apart and (is_range or bool(run.part(0, joints[0].start).find(rf"[ri].*{ANCHOR}")))


def _is_bare(item: Run) -> bool:
    return not item.has("!wnri") and not is_clause(item)


def _may_be_finite(item: Run) -> bool:
    """The "owes money" of "has no permit or owes money"."""
    word = item.opening
    return word.tag in CONTENT and word.lower.endswith("s") and word.next.tag in (*CONTENT, "the", "measure")


def _ends_denied(item: Run) -> bool:
    return bool(item.find(rf"[!wn][xl]*{ANCHOR}[xl]*$"))


def _shares_denial(item: Run, following: Run) -> bool:
    """The "not" of "the card and the funds do not expire" bears on both."""
    denial = following.find("iB?!")
    named = _named_after(following, denial.end()) if denial and not item.has("i") else None
    return bool(named and any(each.knows(named) for each in item.anchors))


def _named_after(run: Run, at: int) -> Word:
    return first(word for word in run.part(at).words if word.tag in CONTENT)


def _phrase(run: Run) -> Truth:
    """All of its anchors hold, and each "not" denies one. A "not" that denies none is left for the accounts."""
    denied: list[Anchor] = []
    for at in (at for at, token in enumerate(run.tokens) if token.mark in "!wn"):
        if anchor := _denied_by(run, at):
            anchor.words.append(run.tokens[at].word)
            is_described = anchor.is_bound and any(has(gloss.core, "not") for gloss in anchor.glosses)
            denied += [anchor] * (not is_described)
    if len(set(denied)) < len(denied):
        raise run.unclear(_DENIED)
    return every(~each.truth if each in denied else each.truth for each in run.anchors)


def _denied_by(run: Run, at: int) -> Anchor | None:
    earlier, rest, named = run.part(0, at).anchors, run.part(at + 1), _named_after(run, at + 1)
    if not rest.anchors:  # "the permit has not expired"
        return earlier[0] if len(earlier) == 1 and earlier[0].kind == "flag" and earlier[0].knows(named) else None
    anchor = rest.anchors[0]
    passed = rest.lead(anchor)
    if passed.has("r,&|") or sum(word.tag == "word" and not anchor.knows(word) for word in passed.words) > 2:
        return None
    is_of_earlier = any(each.knows(named) for each in earlier) and not anchor.knows(named) and named is not anchor.key
    if is_of_earlier or rest.find(rf"^[^abp]*{ANCHOR}[xl]*{ANCHOR}") or run.part(0, at).find("p[xl]*$"):
        raise run.unclear(_DENIED)
    return anchor
