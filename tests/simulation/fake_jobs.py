"""A job and its warden, under the simulator's clock. The health rule and the meaning of an exit are the real ones."""

from jevctl.controller.core import events as ev
from jevctl.controller.core.offspring import Handover
from jevctl.controller.core.outcome import judge
from jevctl.controller.core.tasks import Checkpoint, Engineering, Training
from jevctl.supervisor.health import Health, Sample, sampling_interval_s
from jevctl.supervisor.records import Deadlines, Exit


class EndedError(Exception):
    pass


class FakeJob:
    def __init__(self, world, start):
        self._world, self._start, self._nature = world, start, world.nature
        self._saved = start.resume is not None
        self._proposal = None

    def live(self):
        world, start = self._world, self._start
        resumable = {Training: self._train, Engineering: self._engineer}.get(type(start.task))
        try:
            yield from resumable() if resumable else self._work(self._nature.seconds(start))
            ending = Exit(0, self._wrapped_up)
        except EndedError as ended:
            (ending,) = ended.args
        outcome, reason = judge(ending, bool(resumable), False, self._saved)
        assert outcome != "finished" or not ending.signalled, "a signalled job counted as finished"
        late = ending.wrapped_up or ending.signalled
        left = {"out_of_time": late} | self._leavings(outcome)
        world.report(ev.JobEnded(start.ring, world.now_s, start.job, outcome, reason, **left))

    def _leavings(self, outcome):
        if self._start.purpose == "engineer":
            return {"handover": None if outcome == "lost" else Handover("transcript", "files", self._proposal)}
        if outcome != "finished":
            return {}
        output, measure = self._nature.output_of(self._start)
        return {"output": output, "measure": measure, "ruling": self._nature.ruling_of(self._start)}

    @property
    def _deadlines(self):
        if self._start.job in self._world.dismissed:
            return Deadlines(0, 0, 0)
        return self._world.published.deadlines(self._start.lane, self._world.ring.project.budget.node_tail_s)

    @property
    def _wrapped_up(self):
        return self._world.now_s >= self._deadlines.wrap_up_s

    def _train(self):
        world, start = self._world, self._start
        steps, temper = start.task.recipe.params["steps"], start.task.recipe.params.get("temper")
        for step in range(1 + (start.resume.step if start.resume else 0), steps + 1):
            yield from self._work(self._nature.seconds(start) / steps)
            if temper == "curious":
                yield from self._ask(step)
            leaving = step < steps and self._wrapped_up and temper != "deaf"
            if leaving or self._nature.saves():
                self._saved = True
                world.report(ev.CheckpointStored(start.ring, start.job, Checkpoint(step, f"{start.task.key}@{step}")))
            if leaving:
                raise EndedError(Exit(75, True))

    def _engineer(self):
        world, start, dice = self._world, self._start, self._world.dice
        self._proposal = world.ring.project.grown[start.node].proposal
        if dice.random() < (0.7 if world.ring.failures.get("engineer") else 0.15):  # a rate limit tends to last
            raise EndedError(Exit(dice.choice([1] * 9 + [78])))
        for turn in range(1, dice.randint(2, 4)):
            if self._proposal is None or dice.random() < 0.6:
                self._proposal = self._nature.proposal(world.ring.project.nodes[start.task.parent])
            yield from self._work(self._nature.seconds(start))
            world.report(ev.CostReported(start.ring, start.job, 0.5 * turn))
            if dice.random() < 0.7:
                world.report(ev.TryAsked(start.ring, start.job, f"try{turn}", "proxy", self._proposal))
                waits = dice.random() < 0.8  # else the agent's shell has timed out
                while waits and not getattr(world.ring.tries.get((start.job, f"try{turn}")), "answered", None):
                    yield from self._pass(until_s=None)
                yield from self._ask(turn)
            if self._wrapped_up or dice.random() < 0.1:
                raise EndedError(Exit(75, self._wrapped_up))

    def _ask(self, step):
        world, start = self._world, self._start
        calls = [(start.job, f"call{step}x{each}") for each in range(world.dice.choice([0, 0, 1, 3]))]
        for _, token in calls:
            id = world.dice.choice([None, "a", "b"])
            world.report(ev.QueryAsked(start.ring, start.job, token, None, id, self._nature.guess(start, step)))
        while not all(call in world.ring.queries and world.ring.queries[call].answer for call in calls):
            yield from self._pass(until_s=None)

    def _work(self, seconds):
        due_s = self._world.now_s + seconds
        while self._world.now_s < due_s:
            yield from self._pass(due_s)
        match trouble := self._nature.trouble(self._start):
            case "crash":
                raise EndedError(Exit(1, self._wrapped_up))
            case "lost":
                raise EndedError(Exit(None, lost="its warden died"))
            case "quiet work":
                yield from self._work_quietly()
            case "pause" | "hang" | "blind spell" | "blind":
                yield from self._be_watched(trouble)

    def _work_quietly(self):
        """For several times the limits, with one kind of evidence at a time and the others idle or unreadable."""
        world, rule = self._world, self._world.ring.project.health
        health, interval_s = Health(rule, world.now_s), sampling_interval_s(rule)
        kind = world.dice.choice(["cpu_s", "io_bytes", "gpu_share", "awaits_score", "api"])
        for count in range(1, int(2 * rule.unknown_after_s / interval_s)):
            due_s = world.now_s + interval_s
            while world.now_s < due_s:
                yield from self._pass(due_s)
            evidence = {
                "cpu_s": {"cpu_s": 0.1 * interval_s * count, "gpu_share": None},
                "io_bytes": {"io_bytes": count << 22},
                "gpu_share": {"gpu_share": 0.5, "cpu_s": None},
                "awaits_score": {"awaits_score": True},
                "api": {"received": count, "step": count // 2},
            }
            health.observe(Sample(world.now_s, **evidence[kind]))
            assert not health.verdict, f"a working job was ended, for all its {kind}"

    def _be_watched(self, trouble):
        """Only these spells are sampled: sampling whole days of plain work would take most of the time."""
        world, rule = self._world, self._world.ring.project.health
        limit_s = rule.unknown_after_s if "blind" in trouble else rule.idle_after_s
        health, interval_s, began_s = Health(rule, world.now_s), sampling_interval_s(rule), world.now_s
        passing = trouble in ("pause", "blind spell")
        while not (passing and world.now_s + interval_s - began_s >= limit_s - 1):
            due_s = world.now_s + interval_s
            while world.now_s < due_s:
                yield from self._pass(due_s)
            health.observe(Sample(world.now_s, cpu_s=None if "blind" in trouble else 0.0))
            if health.verdict:
                assert world.now_s - began_s > limit_s - 1, f"a job was ended before its limit, for a {trouble}"
                raise EndedError(Exit(-9, stalled=health.verdict))
            assert world.now_s - began_s <= limit_s + 2 * interval_s, f"a job outlived its limit, in a {trouble}"

    def _pass(self, until_s):
        deaf = self._start.task.recipe.params.get("temper") == "deaf"
        if self._world.now_s < (ends_s := self._deadlines.kill_s if deaf else self._deadlines.term_s):
            yield min(until_s or ends_s, ends_s)
        if self._world.now_s >= (self._deadlines.kill_s if deaf else self._deadlines.term_s):
            raise EndedError(Exit(self._world.dice.choice([-9, 0]), True, signalled=True))
