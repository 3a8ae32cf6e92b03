"""How far each "not" reaches. One that denies no anchor is left for the accounts."""

from itertools import pairwise

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.lists import is_clause
from jevctl.cover.reading.logic import Truth, every
from jevctl.cover.reading.skeletons import ANCHOR, Run
from jevctl.cover.reading.words import CONTENT, Word, first, has

DENIED = "how much is denied in"


def phrase(run: Run) -> Truth:
    """All of its anchors hold, and each "not" denies one."""
    denied: list[Anchor] = []
    for at in (at for at, token in enumerate(run.tokens) if token.mark in "!wn"):
        if anchor := _denied_by(run, at):
            anchor.words.append(run.tokens[at].word)
            is_described = anchor.is_bound and any(has(gloss.core, "not") for gloss in anchor.glosses)
            denied += [anchor] * (not is_described)
    if len(set(denied)) < len(denied):
        raise run.unclear(DENIED)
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
        raise run.unclear(DENIED)
    return anchor


def denied_together(run: Run, items: list[Run], mark: str) -> Truth | None:
    """Where one "not" denies every item. Nothing, where each denies only its own."""
    if any(_shares_denial(*pair) for pair in pairwise(items)):
        if mark != "&" or not run.find(r"^x*ax*&x*ax*i![^abpB]*$"):
            raise run.unclear(DENIED)
        return every([~items[0].anchors[0].truth, phrase(items[1])])
    open_ended = [
        (item, following) for item, following in pairwise(items) if _ends_denied(item) and _is_bare(following)
    ]
    are_alike = len({each.is_bound for each in run.anchors}) == 1 and len(run.anchors) == len(items)
    are_bare = all(_is_bare(each) and not _may_be_finite(each) and _is_parallel(items[0], each) for each in items[1:])
    is_lack = any(word.lower.startswith(("lack", "fail", "forgot", "neglect")) for word in items[0].words)  # of either?
    if mark == "|" and _ends_denied(items[0]) and are_alike and are_bare and not is_lack:  # "no eggs or milk"
        truth = every([phrase(items[0]), *(~phrase(each) for each in items[1:])])
        for each in run.anchors[1:]:
            each.words += [word for word in run.anchors[0].words if word.tag == "not"]
        return truth
    for item, following in open_ended:
        starts_anew = following.anchors[0].is_bound > item.anchors[-1].is_bound or following.marks[0] == "l"
        if mark == "|" or item.has("w") or not (starts_anew or _may_be_finite(following)):
            raise run.unclear(DENIED)
    if run.has("!w") and any(word.lower == "nor" for word in run.words):
        raise run.unclear(DENIED)
    return None


def _shares_denial(item: Run, following: Run) -> bool:
    """The "not" of "the card and the funds do not expire" bears on both."""
    denial = following.find("iB?!")
    named = _named_after(following, denial.end()) if denial and not item.has("i") else None
    return bool(named and any(each.knows(named) for each in item.anchors))


def _is_bare(item: Run) -> bool:
    return not item.has("!wnri") and not is_clause(item)


def _is_parallel(denied: Run, item: Run) -> bool:
    """Neither "no debts or provide a guarantor", "not valid or expired" nor "either no bugs or a waiver" is."""
    one, other = denied.anchors[-1].key, item.opening
    articles = {word.previous.lower in ("a", "an") for word in (one, item.anchors[0].key)}
    is_either = any(word.lower == "either" and word.next.tag == "not" for word in one.piece)
    return one.is_participle == other.is_participle and len(articles) == 1 and other.next.tag != "the" and not is_either


def _may_be_finite(item: Run) -> bool:
    """The "owes money" of "has no permit or owes money"."""
    word = item.opening
    return word.tag in CONTENT and word.lower.endswith("s") and word.next.tag in (*CONTENT, "the", "measure")


def _ends_denied(item: Run) -> bool:
    return bool(item.find(rf"[!wn][xli]*{ANCHOR}[xl]*$"))


def _named_after(run: Run, at: int) -> Word:
    return first(word for word in run.part(at).words if word.tag in CONTENT)
