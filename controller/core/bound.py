"""The guard's statistics: a one-sided lower confidence bound on the mean of paired differences."""

import math
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Evidence = Literal["held-out items", "seeds", "plain comparison"]


class Bound(Struct, frozen=True):
    n: int
    mean: float
    lcb: float | None  # None for a single difference
    corrected_lcb: float | None  # for all the guards that this truth has faced, by Bonferroni


class Verdict(Struct, frozen=True):
    seeds: Bound
    items: Bound | None
    evidence: Evidence
    passed: bool


def lower_bound(differences: Sequence[float], confidence: float) -> float | None:
    count = len(differences)
    if count < 2:
        return None
    if len(set(differences)) == 1:
        return differences[0]
    from scipy.special import stdtrit  # slow to import

    mean = math.fsum(differences) / count
    variance = math.fsum((each - mean) ** 2 for each in differences) / (count - 1)
    return mean - float(stdtrit(count - 1, confidence)) * math.sqrt(variance / count)


def clears(lcb: float | None, margin: float) -> bool:
    """By more than rounding: 0.8 - 0.7 does not exceed 0.1."""
    return lcb is not None and lcb > margin and not math.isclose(lcb, margin, rel_tol=1e-9, abs_tol=1e-15)


def weigh(
    by_seed: Sequence[float], by_item: Sequence[float], held_out: bool, confidence: float, margin: float, guards: int
) -> Verdict:
    """Positive differences favour the candidate. `by_item` is empty if the scorer gives no items."""

    def bound(differences: Sequence[float]) -> Bound:
        lcb, corrected = (lower_bound(differences, level) for level in (confidence, 1 - (1 - confidence) / guards))
        return Bound(len(differences), math.fsum(differences) / len(differences), lcb, corrected)

    seeds, items = bound(by_seed), bound(by_item) if by_item else None
    evidence: Evidence = "seeds" if len(set(by_seed)) > 1 else "plain comparison"
    passed = all(clears(each.lcb, margin) for each in (seeds, items) if each)
    return Verdict(seeds, items, "held-out items" if items and held_out else evidence, passed)
