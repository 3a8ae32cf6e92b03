"""Shares with intervals, agreement, and ranking."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from msgspec import Struct
from scipy.stats import binomtest, mannwhitneyu


class Share(Struct, frozen=True):
    count: int
    of: int
    value: float | None  # None of nothing
    low: float | None  # Wilson, 95%
    high: float | None

    def __str__(self) -> str:
        if self.value is None:
            return "none to count"
        return f"{self.count}/{self.of} = {self.value:.1%} ({self.low:.1%} to {self.high:.1%})"


def share(outcomes: Iterable[object]) -> Share:
    """Of those that are true."""
    hits = [bool(each) for each in outcomes]
    if not hits:
        return Share(0, 0, None, None, None)
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return Share(sum(hits), len(hits), sum(hits) / len(hits), float(low), float(high))


def kappa(one: Sequence[Hashable | None], other: Sequence[Hashable | None]) -> float | None:
    """Cohen's, over the items that both labelled. None where chance alone would make them agree."""
    pairs = [(a, b) for a, b in zip(one, other, strict=True) if a is not None and b is not None]
    firsts, seconds = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    by_chance = sum(firsts[label] * seconds[label] for label in firsts)
    agreed, most = sum(a == b for a, b in pairs) * len(pairs), len(pairs) ** 2
    return None if by_chance == most else (agreed - by_chance) / (most - by_chance)


def auc(positives: Sequence[float], negatives: Sequence[float]) -> float | None:
    if not (positives and negatives):
        return None
    return float(mannwhitneyu(positives, negatives).statistic) / (len(positives) * len(negatives))
