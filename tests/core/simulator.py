"""The real core in a made-up world: a fake clock, fake jobs, and a controller that crashes. A seed replays a run."""

import heapq
import itertools
import random

from jevctl.controller.core import events as ev
from jevctl.controller.core.actions import Reuse, Supervise, VerifyCheckpoints, WriteSnapshot
from jevctl.controller.core.keys import key_of
from jevctl.controller.core.lock import DEFAULT_VIEW, Budget, Command, Lock, Node, Project
from jevctl.controller.core.outcome import judge
from jevctl.controller.core.plan import advance
from jevctl.controller.core.snapshot import snapshot_of
from jevctl.controller.core.state import State, apply
from jevctl.controller.core.tasks import Checkpoint
from jevctl.controller.core.timetable import first_timetable
from jevctl.supervisor.records import Exit, Origin

HOUR_S = 3600


def random_project(dice):
    nodes = {}
    for number in range(dice.randint(1, 8)):
        needs = tuple(name for name in nodes if dice.random() < 0.2)
        params = {"steps": dice.choice([1, 5, 20, 60]), "temper": dice.choice(["polite"] * 4 + ["deaf", "flaky"])}
        command = Command(("train",), "train", "environment", "runtime")
        nodes[f"n{number}"] = Node("code", command, params=params, needs=needs, keep_checkpoints=dice.randint(1, 3))
    budget = Budget(24 * HOUR_S, HOUR_S, HOUR_S, dice.randint(1, 3), dice.choice([None, 2, 4]))
    return Project("config", budget, tuple(nodes), nodes, {DEFAULT_VIEW: None})


class World:
    def __init__(self, seed, check):
        """`check(world, event)` is called before each event is applied to `world.seen`, a fold of its own."""
        self.dice = random.Random(seed)
        self.project = random_project(self.dice)
        self.state, self.seen = State(), State()
        self.ledger = []
        self.now_s = 0.0
        self.crashes = 0
        self._check = check
        self._order = itertools.count()

    def run_ring(self, follows=None):
        carried = snapshot_of(follows).carried if follows else {}
        name = f"r{len(self.state.rings) + 1}"
        lock = Lock(name, self.project, follows and follows.name, follows and follows.snapshot, carried)
        self.now_s, self._agenda, self._begun, self._down_until_s = 0.0, [], set(), 0.0
        self._step([ev.RingLocked(name, key_of(lock), lock, Origin(0, "", 0), first_timetable(lock, 0), "host", "")])
        for mishap in (self._crash, self._crash, self._person):
            if self.dice.random() < 0.4:
                self._start(mishap(self.dice.uniform(0, 24 * HOUR_S) * self.dice.random()))
        while not self.ring.settled:
            self.now_s, _, process = heapq.heappop(self._agenda)
            self._start(process)
        return self.ring

    @property
    def ring(self):
        return self.state.latest

    def _start(self, process):
        """A process is a generator of the times at which it wants to go on."""
        if (at_s := next(process, None)) is not None:
            heapq.heappush(self._agenda, (max(at_s, self.now_s), next(self._order), process))

    def _step(self, events):
        for event in events:
            apply(self.state, event)
        decided, effects = advance(self.state, self.now_s)
        for event in events + decided:
            self._check(self, event)
            apply(self.seen, event)
            self.ledger.append(ev.encode(event))
        for effect in effects:
            if effect not in self._begun:
                self._begun.add(effect)
                heapq.heappush(self._agenda, (self.now_s, next(self._order), self._perform(effect)))

    def _report(self, event):
        while self.now_s < self._down_until_s:
            yield self._down_until_s
        self._step([event])

    def _perform(self, effect):
        name = self.ring.name
        if isinstance(effect, Supervise):
            yield from self._job(self.ring.jobs[effect.job].start)
            return
        yield self.now_s + self.dice.uniform(0, 60)
        match effect:
            case Reuse():
                yield from self._report(ev.OutputReused(name, effect.key, effect.output))
            case VerifyCheckpoints():
                yield from self._report(ev.CheckpointsVerified(name))
            case WriteSnapshot():
                yield from self._report(ev.SnapshotWritten(name, key_of(snapshot_of(self.ring))))

    def _job(self, start):
        params, key = start.task.recipe.params, start.task.key
        step, ending, saved = start.resume.step if start.resume else 0, None, []
        while ending is None:
            due_s = self.now_s + self.dice.uniform(0.1, 1) * HOUR_S
            yield min(due_s, self.ring.timetable.search_deadlines().kill_s)
            deadlines = self.ring.timetable.search_deadlines()
            wrapped_up, step = self.now_s >= deadlines.wrap_up_s, step + 1
            if self.now_s >= deadlines.kill_s:
                ending = Exit(-9, wrapped_up, signalled=True)
            elif self.dice.random() < 0.01:
                ending = Exit(None, lost=True)
            elif params["temper"] == "flaky" and self.dice.random() < 0.1:
                ending = Exit(1, wrapped_up)
            elif step >= params["steps"]:
                ending = Exit(0, wrapped_up)
            elif (leaving := wrapped_up and params["temper"] != "deaf") or self.dice.random() < 0.3:
                saved.append(ev.CheckpointStored(start.ring, start.job, Checkpoint(step, f"{key}@{step}")))
                ending = Exit(75, True) if leaving else None
            ended_s = min(self.now_s, deadlines.kill_s)
            while saved and (ending or self.now_s >= self._down_until_s):
                yield from self._report(saved.pop(0))
        outcome, reason = judge(ending, False, self.ring.work[key].checkpoint is not None)
        output = f"weights of {key}" if outcome == "finished" else None
        yield from self._report(ev.JobEnded(start.ring, ended_s, start.job, outcome, reason, output))

    def _crash(self, at_s):
        yield at_s
        self.crashes += 1
        self._down_until_s = max(self._down_until_s, self.now_s + self.dice.uniform(0, 3 * HOUR_S))
        yield self._down_until_s
        replayed = State()
        for record in self.ledger:
            apply(replayed, ev.decode(*record))
        assert _without_blanks(replayed) == _without_blanks(self.state), "the ledger does not hold the whole state"
        self.state = replayed
        yield from self._report(ev.RingRecovered(self.ring.name, self.now_s, "host"))

    def _person(self, at_s):
        yield at_s
        while self.now_s < self._down_until_s:
            yield self._down_until_s
        self._step([ev.EndRequested(self.ring.name, self.now_s, self.dice.choice(["orderly", "now"]), "seal", "user")])


def _without_blanks(state):
    """Looking a key up leaves an empty record of its work, which means nothing."""
    return state.outputs, [
        vars(ring) | {"trainings": None, "work": {key: work for key, work in ring.work.items() if work != type(work)()}}
        for ring in state.rings.values()
    ]
