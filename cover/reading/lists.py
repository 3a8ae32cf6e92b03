"""Cutting a run into the items of a list, at the conjunctions that stand between its anchors."""

import re
from itertools import pairwise
from typing import NamedTuple

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.logic import some
from jevctl.cover.reading.skeletons import Run
from jevctl.cover.reading.words import CONTENT, Word, has


class Joint(NamedTuple):
    mark: str  # &, |, or a lone comma
    start: int
    end: int

    @property
    def is_loose(self) -> bool:
        """A conjunction after a comma binds last."""
        return self.end - self.start > 1


def joints_of(run: Run) -> list[Joint]:
    """At most one between two anchors. Those inside a name, such as "loss or theft", are none."""
    joints = []
    for a, b in pairwise(run.anchors):
        found = re.compile(r",?[&|]|,").finditer(run.marks, run.index_of(a), run.index_of(b))
        gap = [Joint(each[0][-1], *each.span()) for each in found]
        gap = [each for each in gap if each.mark != ","] or gap[-1:]
        gap = [each for each in gap if each.mark == "," or each.is_loose or _parts(run, each, a, b)]
        if len({each.mark for each in gap}) > 1:
            raise run.part(run.index_of(a), run.index_of(b) + 1).unclear("which conjunction counts in")
        joints += gap[-1:]
    if joints and joints[-1].mark == "," and (last := run.find(",([&|])[^abp]*$")):  # the list ends with no anchor
        joints[-1] = joints[-1]._replace(mark=last[1])
    return joints


def items_of(run: Run, joints: list[Joint]) -> list[Run]:
    starts, ends = [0, *(each.end for each in joints)], [*(each.start for each in joints), len(run.tokens)]
    return [run.part(start, end) for start, end in zip(starts, ends, strict=True)]


def with_choices(run: Run) -> Run:
    """The values of "cats, dogs and rabbits" exclude one another, so they are one anchor whatever joins them."""
    for found in reversed([*re.finditer(r"a(?:[xl]*(?:,?[&|]|,)[xl]*a)+", run.marks)]):
        places = [at for at in range(*found.span()) if run.tokens[at].anchor]
        for start, end in reversed(_alike(run, places)):
            span = run.part(start, end)
            if span.has("&|") and not _may_modify_one(run.part(0, start), span, run.part(end)):
                run = run.reduced(start, end, some(each.truth for each in span.anchors))
    return run


def _may_modify_one(before: Run, values: Run, after: Run) -> bool:
    """As in "electric scooters and horses", or "pensioners and children under 12"."""
    role = values.opening.role
    is_apart = values.find("^a[xl]*,[&|][xl]*a$") or (values.find("x[,&|]") and after.find("^[xlri]*[abp]"))
    is_followed = any(each.key.role == role for each in after.anchors[:1])
    return before.marks.endswith("a") or (is_followed and bool(is_apart or (values.has("&") and role == "subject")))


def _alike(run: Run, places: list[int]) -> list[tuple[int, int]]:
    """The spans of values of one string."""
    spans: list[tuple[int, int]] = []
    for one, other in pairwise(places):
        a, b = run.part(one, other + 1).anchors
        is_of_one = a.names == b.names and a.glosses[0].type == "string" and a.key.clause is b.key.clause
        if a.kind == b.kind == "value" and is_of_one:
            spans.append((spans.pop()[0] if spans and spans[-1][1] == one + 1 else one, other + 1))
    return spans


def _parts(run: Run, joint: Joint, a: Anchor, b: Anchor) -> bool:
    """Whether it stands between the two anchors, and not between two words of one. If neither is plain, it raises."""
    word, following = run.tokens[joint.start].word, run.tokens[joint.end]
    before, after = word.previous, following.word
    if any(_is_in_name(word, each) for each in (a, b)) and not (_is_own(before, a, b) and _is_own(after, b, a)):
        return False
    is_verb = after.next.tag in ("the", "measure", "not") or after.is_participle
    is_noun = following.mark == "x" and after.tag in CONTENT and after.previous is word and not is_verb
    is_joined = (
        not is_noun
        or _is_own(after, b, a)
        or (after.next.tag != "that" and not _is_own(after, a, b) and (b.knows(after) or after.next.tag == "link"))
    )
    if _is_own(before, b, a) or not is_joined:
        raise run.part(run.index_of(a), run.index_of(b) + 1).unclear(f'what the "{word.text}" joins in')
    return True


def _is_in_name(joint: Word, anchor: Anchor) -> bool:
    sides = [word for word in (joint.previous, joint.next) if word.tag in CONTENT]
    return len(sides) == 2 and all(map(anchor.knows, sides)) and any(has(g.words, joint.tag) for g in anchor.glosses)


def _is_own(word: Word, anchor: Anchor, rival: Anchor) -> bool:
    return word is anchor.key or (
        word.tag == "word" and anchor.knows(word) and not rival.knows(word) and word is not rival.key
    )


def is_clause(item: Run) -> bool:
    """It has a subject and a verb of its own."""
    has_pronoun = item.marks[0] == "i" and item.opening.previous.lower in ("it", "there")
    return has_pronoun or bool(item.find("^!?[xa][xal]*i"))
