"""May the decision model take over? Whole tasks, paired with the large model alone."""

from collections.abc import Mapping, Sequence
from math import sqrt
from statistics import NormalDist, fmean

from msgspec import Struct

from jevctl.errors import UsageError
from jevctl.jev.harness.episode import Tally

MARGIN, ALPHA = 0.03, 0.05


class Means(Struct, frozen=True):
    """For a task."""

    success: float
    irreversible_error: float
    llm_calls: float
    choice_calls: float
    cost: float
    seconds: float
    taken: float
    wrong: float
    blocked: float


class Verdict(Struct, frozen=True):
    control: str
    tasks: int
    dropped: int  # pairs in which an API failed the large model alone
    faults: int  # tasks in which one failed under shared control, each counted as a failure
    alone: Means
    shared: Means
    lost: int  # tasks that only the large model alone solved
    won: int
    p_value: float  # that success is lower by the margin or more; corrected for the number of controls
    non_inferior: bool

    def saved(self, what: str) -> float:
        before: float = getattr(self.alone, what)
        return 1 - getattr(self.shared, what) / before if before else 0.0


def verdicts(alone: Sequence[Tally], arms: Mapping[str, Sequence[Tally]], margin: float = MARGIN) -> list[Verdict]:
    """A fault of an API never speaks for the decision model."""
    sound = [number for number, each in enumerate(alone) if not each.fault]
    if not sound:
        raise UsageError(f"the large model failed in every task: {alone[0].fault}", "Check its spec, and its server.")
    base, kept = [alone[number] for number in sound], {name: [arm[n] for n in sound] for name, arm in arms.items()}
    changes = {
        name: [_solved(own) - _solved(other) for own, other in zip(arm, base, strict=True)]
        for name, arm in kept.items()
    }
    p_values = holm(
        {name: p_inferior(each.count(1), each.count(-1), len(each), margin) for name, each in changes.items()}
    )
    return [
        Verdict(
            control=name,
            tasks=len(arm),
            dropped=len(alone) - len(arm),
            faults=sum(bool(each.fault) for each in arm),
            alone=_means(base),
            shared=_means(arm),
            lost=changes[name].count(-1),
            won=changes[name].count(1),
            p_value=p_values[name],
            non_inferior=p_values[name] <= ALPHA,
        )
        for name, arm in kept.items()
    ]


def p_inferior(won: int, lost: int, tasks: int, margin: float) -> float:
    """Tango's score test for paired proportions, one-sided, with a continuity correction."""
    linear, constant = -won - lost - (2 * tasks - won + lost) * margin, lost * margin * (1 + margin)
    losing = (sqrt(max(0, linear**2 - 8 * tasks * constant)) - linear) / (
        4 * tasks
    )  # its likeliest share at the margin
    spread = sqrt(tasks * (2 * losing - margin * (1 + margin)))
    return NormalDist().cdf(-(won - lost + tasks * margin - 0.5) / spread)


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    corrected, floor = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        corrected[name] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[name]))
    return corrected


def _solved(tally: Tally) -> bool:
    return bool(tally.success) and not tally.fault


def _means(tallies: Sequence[Tally]) -> Means:
    others = (fmean(getattr(each, field) for each in tallies) for field in Means.__struct_fields__[1:])
    return Means(fmean(map(_solved, tallies)), *others)
