"""The real core in a made-up world: a fake clock, fake jobs, and a controller that crashes. A seed replays a run."""

import copy
import heapq
import itertools
import random

import msgspec
from fake_jobs import FakeJob

from jevctl.controller.core import events as ev
from jevctl.controller.core.abridging import Account
from jevctl.controller.core.actions import (
    Dismiss,
    Judge,
    Land,
    Pause,
    Reuse,
    Supervise,
    VerifyCheckpoints,
    WriteSnapshot,
)
from jevctl.controller.core.carry import carry
from jevctl.controller.core.fold import apply
from jevctl.controller.core.growth import with_grown
from jevctl.controller.core.keys import canonical, key_of
from jevctl.controller.core.plan import advance
from jevctl.controller.core.policies.guard import duel_of, verdict_of
from jevctl.controller.core.policies.reuse import earlier_outputs
from jevctl.controller.core.snapshot import Snapshot, abridged_snapshot, snapshot_of, whole_snapshot
from jevctl.controller.core.standing import standings
from jevctl.controller.core.state import State
from jevctl.controller.core.succession import next_lock
from jevctl.controller.core.timetable import first_timetable
from jevctl.supervisor.records import Origin


class World:
    def __init__(self, seed, nature, rules=None):
        """`nature` says how jobs behave. `rules` is shown every event before it counts, and every step after."""
        self.dice, self.nature, self._rules = random.Random(seed), nature, rules
        self.state, self.ledger, self.rings, self.snapshots = State(), [], [], {}
        self.now_s = 0.0
        self._order = itertools.count()

    @property
    def ring(self):
        return self.state.latest

    def run_ring(self, project, follows=None, mishaps=()):
        """`mishaps` are processes, such as `crash` and `person`."""
        snapshot = follows and whole_snapshot(msgspec.json.decode(self.snapshots[follows.name], type=Snapshot), follows)
        assert canonical(snapshot) == canonical(follows and snapshot_of(follows)), "a snapshot lost something"
        project, restarts = with_grown(project, snapshot.grown if snapshot else {}), {}
        while True:  # as a person would, restart each node whose checkpoint is refused
            taken = carry("", project, snapshot.carried if follows else {}, self.state.outputs, restarts, ())
            if not taken.conflicts:
                break
            restarts |= {conflict.node: None for conflict in taken.conflicts}
        lock = next_lock(self.state, project, follows, snapshot, taken.carried, None, self.dice)
        self.now_s, self.is_down, self.published = 0.0, False, first_timetable(lock, 0)
        self._agenda, self._tickets, self._inbox, self._underway, self._jobs = [], {}, [], {}, set()
        self.dismissed = set()
        stored = self.state.account_of(lock.follows).abridged_lock(lock)
        self.report(ev.RingLocked(lock.ring, key_of(stored), stored, Origin(0.0, "", 0.0), self.published, "host", ""))
        self._step()
        assert canonical(self.ring.lock) == canonical(lock), "a lock lost something"
        for mishap in mishaps:
            self._wake(mishap)
        while not self.ring.settled:
            assert self._agenda, "the ring hangs"
            self.now_s = self._agenda[0][0]
            while self._agenda and self._agenda[0][0] == self.now_s:  # what comes together is committed together
                _, ticket, process = heapq.heappop(self._agenda)
                if self._tickets.get(process) == ticket:
                    self._resume(process)
            if self._stale and not self.is_down:
                self._step()
        unsettled = copy.copy(self.ring)
        unsettled.settled, unsettled.memo = None, {}
        assert standings(self.ring) == standings(unsettled), "a settlement lost something"
        self.rings.append(self.ring)
        return self.ring

    def report(self, event):
        self._inbox.append(event)
        self._stale = True

    def crash(self, at_s, down_s):
        yield at_s
        if self.is_down:
            return
        self.is_down = True
        # Jobs live on and are adopted. Other effects die with the controller, and so does what they had not recorded.
        for effect in [effect for effect in self._underway if not isinstance(effect, Supervise)]:
            self._jobs.discard(self._underway[effect])
            self._tickets.pop(self._underway.pop(effect), None)
        yield self.now_s + down_s
        replayed = State()
        for event in self.ledger:
            apply(replayed, ev.decode(*ev.encode(event)))
        assert _essence(replayed) == _essence(self.state), "the ledger does not hold the whole state"
        self.state, self.is_down = replayed, False
        self._inbox[:0] = [query.asked for query in self.ring.queries.values()][-1:]  # found again in its folder
        self._inbox[:0] = [each.asked for each in self.ring.tries.values()][:1]
        self.report(ev.RingRecovered(self.ring.name, self.now_s, "host"))
        if self.now_s >= self.ring.timetable.stop_s:
            self.report(ev.EndRequested(self.ring.name, self.now_s, "abort", "recover", "user"))

    def person(self, at_s, haste):
        yield at_s
        if not self.is_down:
            self.report(ev.EndRequested(self.ring.name, self.now_s, haste, "seal", "user"))

    def _wake(self, process, at_s=0.0):
        """A process is a generator of the times at which it wants to go on. A job may be woken sooner."""
        self._tickets[process] = ticket = next(self._order)
        heapq.heappush(self._agenda, (max(at_s, self.now_s), ticket, process))

    def _resume(self, process):
        if (at_s := next(process, None)) is None:
            del self._tickets[process]
            self._jobs.discard(process)
        else:
            self._wake(process, at_s)

    def _step(self):
        events, self._inbox, self._stale = self._inbox, [], False
        for event in events:
            apply(self.state, event)
        decided, effects = advance(self.state, self.now_s, self._underway)
        self.ledger += events + decided
        if self._rules:
            self._rules.check_step(self, events + decided)
        self.dismissed.update(effect.job for effect in effects if isinstance(effect, Dismiss))
        news = ev.QueryAnswered | ev.TryAnswered | ev.JobDismissed | ev.JobEnded | ev.RingRecovered
        if self.ring.timetable != self.published or any(isinstance(each, news) for each in events + decided):
            self.published = self.ring.timetable
            for process in sorted(self._jobs, key=self._tickets.get):
                self._wake(process)
        for effect in effects:
            if effect not in self._underway and not isinstance(effect, Dismiss):
                self._underway[effect] = process = self._perform(effect)
                self._jobs.update([process] if isinstance(effect, Supervise | Pause) else [])
                self._wake(process)

    def _perform(self, effect):
        if isinstance(effect, Supervise):
            yield from FakeJob(self, self.ring.jobs[effect.job].start).live()
        elif isinstance(effect, Pause):
            yield min(effect.until_s, self.ring.timetable.wrap_up_s)
            self._stale = True
        else:
            outcome = self._outcome_of(effect)
            yield self.now_s + self.nature.chore_s()
            self.report(outcome())
        del self._underway[effect]

    def _outcome_of(self, effect):
        ring = self.ring
        match effect:
            case Reuse():
                event = ring.earlier.abridged_reuse(
                    ring.name, outputs := earlier_outputs(self.state, ring, effect.keys)
                )
                (account := Account()).take(event, ring.earlier)
                assert account.reuses == [outputs], "a reuse lost something"
            case Judge():
                verdict = verdict_of(ring, duel_of(ring), lambda sample: self.nature.items[sample.output.tree])
                event = ev.GuardJudged(ring.name, verdict)
            case Land():
                return lambda: ev.ResultLanded(ring.name, self.now_s, effect.node, ring.work[effect.key].output.tree)
            case VerifyCheckpoints():
                event = ev.CheckpointsVerified(ring.name)
            case WriteSnapshot():
                self.snapshots[ring.name] = canonical(snapshot := abridged_snapshot(ring))
                event = ev.SnapshotWritten(ring.name, key_of(snapshot))
        return lambda: event


def _essence(state):
    """Without memos, and the empty records of work that looking a key up leaves."""
    ring = state.latest
    work = {key: work for key, work in ring.work.items() if work != type(work)()}
    return vars(state) | {"latest": vars(ring) | {"memo": None, "notes": None, "news": sorted(ring.news), "work": work}}
