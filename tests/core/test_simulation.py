import os
from collections import Counter

import pytest
from simulator import World

from jevctl.controller.core import events as ev
from jevctl.controller.core import plan, state, training
from jevctl.controller.core.snapshot import snapshot_of

CHAINS = int(os.environ.get("SIMULATED_CHAINS", 60))


def check_rules(world, event):
    ring = world.seen.latest
    if isinstance(event, ev.RingLocked):
        assert ring is None or ring.settled, "a ring began before the last was sealed"
        return
    assert not ring.settled, "a sealed ring changed"
    budget = ring.project.budget
    match event:
        case ev.JobStarted():
            key = event.task.key
            assert event.at_s < ring.timetable.wrap_up_s, "a job started after wrap-up"
            assert len(ring.running) < budget.slots, "more jobs than slots"
            assert len({event.node} | {job.start.node for job in ring.jobs.values()}) <= (budget.max_nodes or 99)
            assert key not in world.seen.outputs, "an equal key was trained again"
            assert all(job.end and job.end.outcome == "lost" for job in ring.work[key].jobs), "a job was repeated"
            held = [*ring.work[key].inherited, *ring.work[key].stored]
            assert event.resume == max(held, key=lambda each: each.step, default=None), "not from the last checkpoint"
            assert event.resume is None or event.resume.hash.startswith(key), "another key's checkpoint"
            assert set(event.task.recipe.needs) == set(ring.project.nodes[event.node].needs)
            assert {*event.task.recipe.needs.values()} <= {
                work.output.tree for work in ring.work.values() if work.output
            }
        case ev.CheckpointDropped():
            assert event.checkpoint.step < max(each.step for each in ring.work[event.key].stored), (
                "the last was dropped"
            )
        case ev.SearchEnded() | ev.CheckpointsVerified() | ev.SnapshotWritten():
            assert not ring.running, "the seal began with a job running"
        case ev.RingSettled():
            assert ring.search_over and ring.checkpoints_verified and ring.snapshot, "the seal skipped a step"
            assert not {"waiting", "running"} & {each.state for each in event.nodes.values()}
            assert all(each.reason or each.state == "done" for each in event.nodes.values()), "a state has no reason"


def steps_held(ring):
    carried = snapshot_of(ring).carried.values()
    return {p.training.key: p.checkpoints[-1].step for each in carried for p in each.progress.values() if p.checkpoints}


def simulate(seed):
    world = World(seed, check_rules)
    world.run_ring()
    for _ in range(3):
        follows = world.dice.choice([None, *world.state.rings.values(), *[world.ring] * 4])
        after = steps_held(world.run_ring(follows))
        assert all(after[key] >= step for key, step in (steps_held(follows) if follows else {}).items()), (
            "work was lost"
        )
    return world


def test_no_rule_is_broken_in_day_long_rings_with_crashes_forks_and_lost_jobs():
    happened = Counter()
    for seed in range(CHAINS):
        try:
            world = simulate(seed)
        except AssertionError as error:
            raise AssertionError(f"seed {seed}: {error}") from error
        happened.update(type for type, _ in world.ledger)
        happened.update(job.end.outcome for ring in world.state.rings.values() for job in ring.jobs.values())
    needed = "ring_recovered end_requested checkpoint_dropped output_reused finished unfinished failed lost"
    assert all(happened[each] for each in needed.split()), happened


def test_a_seed_replays_a_run():
    assert simulate(7).ledger == simulate(7).ledger != simulate(8).ledger


@pytest.mark.parametrize(
    ("place", "name", "bug"),
    [
        (plan, "earlier_weights", lambda *_: None),
        (plan, "schedule", lambda ring, wants: wants),
        (plan, "_is_open", lambda work: not work.output and all(job.end for job in work.jobs)),
        (state.Work, "checkpoint", property(lambda work: next(iter(work.inherited), None))),
        (training, "weights_of", lambda *_: training.Output("stale", None)),
    ],
)
def test_the_simulator_catches_a_planted_bug(monkeypatch, place, name, bug):
    monkeypatch.setattr(place, name, bug)
    with pytest.raises(AssertionError):
        for seed in range(60):
            simulate(seed)
