"""Holding out whole tasks, since decisions of one task are too alike to test each other."""

import random
from collections import Counter
from collections.abc import Sequence

from jevctl.errors import UsageError
from jevctl.jev.decisions import Decision


def hold_out(decisions: Sequence[Decision], share: float, seed: int) -> list[bool]:
    """Whether each decision is held out: about `share` of them are, and neither side is empty."""
    if not 0 < share < 1:
        raise UsageError(f"cannot hold out a share of {share}", "Give a --share between 0 and 1, such as 0.2.")
    tasks = [decision.group for decision in decisions]
    sizes = Counter(tasks)
    if len(sizes) < 2:
        raise UsageError("all the decisions belong to one task", "Give them at least two values of `task`.")
    order = sorted(sizes)
    random.Random(seed).shuffle(order)

    held, missing = set(), share * len(decisions)
    for task in order[:-1]:
        if sizes[task] < 2 * missing:  # it brings the count nearer to the share
            held.add(task)
            missing -= sizes[task]
    held = held or {min(order, key=sizes.__getitem__)}
    return [task in held for task in tasks]
