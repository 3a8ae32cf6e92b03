"""How often the guard errs, and how well the reserve holds, measured on the real core.

python tests/simulation/studies.py [RINGS [FIRST_SEED]]
"""

import random
import statistics
import sys
from unittest.mock import patch

from msgspec.structs import replace
from natures import HOUR_S, Nature, node, project, view
from simulator import World

from jevctl.controller.core import plan
from jevctl.controller.core.lock import Budget, Selection
from jevctl.controller.core.tasks import Prediction, Training

DESIGNS = {  # a guard view, items, a baseline to guard against
    "a guard view and `items`": (True, True, True),
    "a guard view, no `items`": (True, False, True),
    "`items`, no guard view": (False, True, True),
    "neither": (False, False, True),
    "the best score wins": (False, False, False),
}


def winner(seed, design, gain):
    """Of a baseline and 20 candidates that are all right 80% of the time, but for one that has `gain` more."""
    guard_view, items, guarded = DESIGNS[design]
    nodes = {"base": node("base")} | {f"n{n}": node(f"n{n}", 0.8 + gain * (n == seed % 20)) for n in range(20)}
    views = [view("proxy"), *[view("heldout", "guard")] * guard_view]
    world = World(seed, Nature(seed, item_count=200, gives_items=items))
    ring = world.run_ring(
        project(nodes, views, Budget(HOUR_S, 60, 60, 100, None), Selection("base" if guarded else None))
    )
    return ring.landed[-1].node


class Uneven(Nature):
    """Each node has a pace of its own for training and for predicting, and each job strays from it."""

    def seconds(self, start):
        return self.seconds_of(start.node, start.view, type(start.task), start.task.recipe.seed)

    def seconds_of(self, name, view, kind, seed):
        usual_s = {Training: 1.5 * HOUR_S, Prediction: 300}.get(kind, 60)
        pace = random.Random(f"{self.seed} {name} {kind}").lognormvariate(0, 0.8)
        return usual_s * pace * random.Random(f"{self.seed} {name} {kind} {view} {seed}").lognormvariate(0, 0.4)

    def chore_s(self):
        return 1.0


def night(seed, fixed_reserve_s=None):
    """Twelve hours, and more candidates than they can train."""
    dice = random.Random(seed)
    nodes = {"base": node("base", 0.6, dice.choice([None, 100]))}
    nodes |= {f"n{n}": node(f"n{n}", dice.uniform(0.6, 0.9), 100) for n in range(30)}
    views = [view("proxy"), view("heldout", "guard", dice.random() < 0.25), view("test", "final", dice.random() < 0.25)]
    budget = Budget(12 * HOUR_S, 300, 600, dice.randint(1, 4), None)
    world = World(seed, Uneven(seed, item_count=200))
    if fixed_reserve_s is None:
        return world, world.run_ring(project(nodes, views, budget, Selection("base")))
    budget = replace(budget, final_reserve_s=min(fixed_reserve_s, 9 * HOUR_S))
    with patch.object(plan, "reestimate", lambda *_: None):
        return world, world.run_ring(project(nodes, views, budget, Selection("base")))


def baseline_could_fit(world, ring):
    """Its training and its prediction for the final view, one after the other, with a tail for the training."""
    train_s = world.nature.seconds_of("base", "test", Training, 0) if ring.project.nodes["base"].train else 0
    predict_s = world.nature.seconds_of("base", "test", Prediction, 0)
    times = ring.locked.timetable
    return train_s < times.final_wrap_up_s and train_s + predict_s + 1 < times.final_cutoff_s


def reserve_figures(nights):
    rings = [ring for _, ring in nights]
    fitting = [ring for world, ring in nights if baseline_could_fit(world, ring)]
    screened = [ring for ring in rings if any(j.end.measure and j.start.node != "base" for j in ring.jobs.values())]
    return {
        "past its stop": sum(ring.settled.at_s > ring.timetable.stop_s for ring in rings),
        "baseline could fit": len(fitting),
        "and landed": sum(bool(ring.landed) for ring in fitting),
        "had a scored candidate": len(screened),
        "guard complete": sum(ring.verdict is not None for ring in rings),
        "a candidate's result landed": sum(bool(ring.landed) and ring.landed[-1].node != "base" for ring in rings),
        "mean hours of search": round(statistics.fmean(ring.timetable.cutoff_s for ring in rings) / HOUR_S, 1),
    }


def compare_reserves(seeds):
    estimated = [night(seed) for seed in seeds]
    # With hindsight: the longest job that finished in the same ring.
    finished = ([j.end.at_s - j.start.at_s for j in ring.jobs.values() if j.end.output] for _, ring in estimated)
    fixed = [night(seed, 2 * max(seconds, default=150)) for seed, seconds in zip(seeds, finished, strict=True)]
    return reserve_figures(estimated), reserve_figures(fixed)


def main(count=1000, first=0):
    seeds = range(first, first + count)
    estimated, fixed = compare_reserves(seeds)
    print(f"| of {count:,} rings | the estimate | twice the longest job |\n| --- | --- | --- |")
    for name in estimated:
        print(f"| {name} | {estimated[name]} | {fixed[name]} |", flush=True)
    print(
        "\n| | none is better: a candidate wins | one is 5 points better, and wins | 10 points |\n" + "| --- " * 4 + "|"
    )
    for design in DESIGNS:
        shares = [statistics.fmean(winner(seed, design, 0) != "base" for seed in seeds)]
        shares += [statistics.fmean(winner(s, design, gain) == f"n{s % 20}" for s in seeds) for gain in (0.05, 0.1)]
        print(f"| {design} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
