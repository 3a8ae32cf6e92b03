import os
from collections import Counter

import fake_jobs
import pytest
from msgspec.structs import replace
from natures import HOUR_S, Unruly, edited, random_project
from search_rules import SearchRules
from simulator import World

from jevctl.controller.core import bound, plan, schedule, state, succession, wants
from jevctl.controller.core import events as ev
from jevctl.controller.core.outcome import judge
from jevctl.controller.core.policies import engineers, quota, reviews, screening, selection
from jevctl.controller.core.snapshot import snapshot_of
from jevctl.supervisor import health

RINGS_A_SEED = 4
SEEDS = range(int(os.environ.get("SIMULATED_RINGS", 600)) // RINGS_A_SEED)
SEEDS = [int(os.environ["SIMULATED_SEED"])] if "SIMULATED_SEED" in os.environ else SEEDS


def steps_held(ring, finished_too=True):
    carried = snapshot_of(ring).carried
    # But for those of an engineer, who may throw a try away.
    edited = {job.start.node for job in ring.jobs.values() if job.start.purpose == "engineer"}
    open_nodes = {name for name, each in snapshot_of(ring).grown.items() if each.phase == "open"} | edited
    held = [had for name, had in carried.items() if finished_too or name not in open_nodes]
    progress = (each for had in held for each in had.progress.values())
    return {
        each.training.key: each.checkpoints[-1].step
        for each in progress
        if each.checkpoints and (finished_too or not each.weights)
    }


def simulate(seed):
    world = World(seed, Unruly(seed), SearchRules())
    dice = world.dice
    project, written = random_project(dice), {}
    for _ in range(RINGS_A_SEED):
        follows = dice.choice([None, *world.rings, *[world.ring] * 4])
        project = edited(dice, project) if dice.random() < 0.3 else project
        moments_s = [24 * HOUR_S * dice.random() ** 3 for _ in range(3)]
        mishaps = [world.crash(at_s, 6 * HOUR_S * dice.random() ** 3) for at_s in moments_s[1:] if dice.random() < 0.4]
        mishaps += [world.person(moments_s[0], dice.choice(["orderly", "now"]))] * (dice.random() < 0.2)
        before, after = (
            steps_held(follows, False) if follows else {},
            steps_held(world.run_ring(project, follows, mishaps)),
        )
        same = follows and written[follows.name] == project
        written[world.ring.name] = project
        assert not same or all(after[key] >= step for key, step in before.items()), "work was lost"
    return world


def test_no_rule_is_broken_in_day_long_rings_with_crashes_forks_hangs_and_lost_telemetry():
    happened = Counter()
    for seed in SEEDS:
        try:
            world = simulate(seed)
        except Exception as error:
            raise AssertionError(f"SIMULATED_SEED={seed}: {error!r}") from error
        happened.update(ev.type_name(type(event)) for event in world.ledger)
        starts = [event for event in world.ledger if isinstance(event, ev.JobStarted)]
        happened.update(getattr(each.task, "occasion", each.purpose) + " job" for each in starts)
        happened.update(event.cause for event in world.ledger if isinstance(event, ev.SearchStopped))
        happened.update(event.outcome for event in world.ledger if isinstance(event, ev.JobEnded))
        happened.update(each.state for ring in world.rings for each in ring.settled.nodes.values())
    print(dict(happened))
    needed = "ring_recovered end_requested checkpoint_dropped outputs_reused query_admitted guard_judged guard_skipped"
    needed += " reserve_estimated finished unfinished failed stalled lost duplicate carried_over"
    needed += " try_answered job_dismissed rejected max_nodes max_cost failures"
    jobs = [f"{each} job" for each in ("engineer", "try", "probe", "unfinished", "inherited", "goal")]
    assert len(SEEDS) == 1 or all(happened[each] for each in needed.split() + jobs), happened


def test_keeping_the_board_and_the_backlog_between_steps_changes_no_decision(monkeypatch):
    def afresh(state, *rest, plan=plan.plan):
        state.latest.memo.clear()
        return plan(state, *rest)

    seeds = SEEDS[: max(1, len(SEEDS) // 3)]
    kept = [simulate(seed).ledger for seed in seeds]
    monkeypatch.setattr(plan, "plan", afresh)
    for seed, ledger in zip(seeds, kept, strict=True):
        assert simulate(seed).ledger == ledger, f"SIMULATED_SEED={seed}"


class Uneven(Unruly):
    """Now and then a score has an item too many, which is held against the baseline's."""

    def output_of(self, start):
        tree, measure = super().output_of(start)
        is_odd = measure and start.purpose == "screen" and self.dice.random() < 0.2
        return tree, replace(measure, items=measure.items + 1) if is_odd else measure


def test_the_kept_board_is_at_every_step_the_one_that_would_be_derived_anew(monkeypatch):
    def compared(ring):
        kept, fresh = screening.assess(ring), screening.Screening(ring).catch_up()
        assert [vars(each) | {"behind": None} for each in kept.values()] == [
            vars(each) | {"behind": None} for each in fresh.values()
        ], f"SIMULATED_SEED={seed}"
        return kept

    monkeypatch.setattr(plan, "assess", compared)
    for seed in SEEDS:
        world = World(seed, Uneven(seed))
        project = random_project(world.dice)
        world.run_ring(project, world.run_ring(project))


def test_a_seed_replays_a_run():
    assert simulate(7).ledger == simulate(7).ledger != simulate(8).ledger


def wrapped(function, change):
    return lambda *arguments, **options: change(function(*arguments, **options))


BUGS = {
    "an equal key was run again": (plan, "earlier_output", lambda *_: None),
    "not from the last checkpoint": (state.Work, "checkpoint", property(lambda work: next(iter(work.inherited), None))),
    "a retry that was due did not happen": (wants, "_count", lambda work, *outcomes: len(work.jobs)),
    "a lost job was not resumed": (wants, "MOST_LOSSES", 0),
    "a checkpoint to keep was dropped": (state.Work, "kept", lambda work, _, kept=state.Work.kept: kept(work, 1)),
    "a signalled job counted as finished": (
        fake_jobs,
        "judge",
        lambda ending, *rest: judge(replace(ending, signalled=False), *rest),
    ),
    "a working job was ended": (health, "IO_FLOOR_BYTES_S", 1 << 30),
    "a call blocks its own scoring": (schedule, "open_queries", lambda ring: []),
    "the quota was exceeded": (quota, "_remaining", lambda *_: 1),
    "a guard seed had been exposed": (
        succession,
        "_guard_seeds",
        lambda _, p, __: tuple(range(50, 50 + p.selection.guard_samples * bool(p.selection.baseline))),
    ),
    "a pair was guarded again": (selection, "opening", lambda _, ring, pair: ev.GuardBegun(ring.name, pair, 1)),
    "a result that no guard earned": (selection, "passed_guard", lambda ring: ring.verdict is not None),
    "a wrong bound": (bound, "lower_bound", lambda differences, _: sum(differences) / len(differences)),
    "a job was ended before its limit": (
        health.Health,
        "_classify",
        wrapped(health.Health._classify, lambda found: (found[0].replace("unknown", "idle"), found[1])),
    ),
    "an engineer began beyond max_cost": (state.Ring, "cost", property(lambda ring: sum(ring.costs.values()))),
    "an engineer began without backing off": (engineers, "_LONGEST_PAUSE_S", 0),
    "a name was given twice": (engineers, "_new_name", lambda _, ring: f"n{100 + len(ring.project.grown)}"),
    "a node that ignores its inputs": (reviews, "_probed", lambda *_: reviews.Clearance()),
    "unfinished work was tried without": (screening, "to_go_on", lambda *_: reviews.Clearance()),
    "what a node inherited was not reviewed": (screening, "is_tainted", lambda *_: False),
    "faced the guard without its review": (selection, "to_face_the_guard", lambda *_: reviews.Clearance()),
    "a deadline moved later": (
        plan,
        "reestimate",
        wrapped(
            plan.reestimate, lambda e: e and replace(e, timetable=replace(e.timetable, stop_s=e.timetable.stop_s + 1))
        ),
    ),
}


@pytest.mark.parametrize("rule", BUGS)
def test_a_bug_planted_in_the_core_is_caught_by_the_rule_that_it_breaks(monkeypatch, rule):
    monkeypatch.setattr(*BUGS[rule])
    with pytest.raises(AssertionError, match=rule):
        for seed in range(2000):
            simulate(seed)
