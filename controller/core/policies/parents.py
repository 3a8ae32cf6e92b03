"""The search tree: which node an engineer should start from next."""

import math
from bisect import bisect_right
from collections import Counter

from jevctl.controller.core.policies.screening import Board, Entry
from jevctl.controller.core.state import Ring


def representative(board: Board, name: str) -> str:
    """The node that stands for a duplicate when work is scheduled."""
    entry = board.get(name)
    return entry.repeats or name if entry else name


def visits(ring: Ring, board: Board) -> Counter[str]:
    """A child counts from the start of its engineer, so one still in flight is a virtual visit."""
    project = ring.project
    return Counter(representative(board, each.parent) for name, each in project.grown.items() if name in project.nodes)


def is_sound(entry: Entry) -> bool:
    return entry.stage in ("promoted", "not promoted") and not entry.fault


def next_parent(ring: Ring, board: Board) -> str | None:
    """By an upper confidence bound. A node's worth is its rank, since scores may have any scale."""
    project, seen = ring.project, visits(ring, board)
    assert project.engineer and project.scorer
    scores = {name: project.scorer.sign * (each.screen.mean or 0) for name, each in board.items() if is_sound(each)}
    ordered, exploration, total = sorted(scores.values()), project.engineer.exploration, math.log(1 + seen.total())

    def bound(name: str) -> float:
        rank = bisect_right(ordered, scores[name]) / len(ordered)
        return rank + exploration * math.sqrt(total / (1 + seen[name]))

    return max(scores, key=bound, default=None)
