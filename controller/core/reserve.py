"""The final reserve: what final selection would take, estimated again whenever a duration comes in."""

from collections.abc import Iterable

from jevctl.controller.core import events as ev
from jevctl.controller.core.durations import Durations
from jevctl.controller.core.lock import Terms
from jevctl.controller.core.policies.screening import Board, leaders
from jevctl.controller.core.policies.selection import result_view_and_seed, result_wanted
from jevctl.controller.core.policies.training import earlier_output, training_of, variants
from jevctl.controller.core.schedule import makespan
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.tasks import Training
from jevctl.controller.core.timetable import Timetable, sealing_s

SAFETY = 1.5
LEAST_SEARCH = 0.25  # of the ring
_NEWS = 0.1  # an estimate that changes by less than this share, and moves nothing, is not recorded

Priced = list[tuple[float | None, Terms]]  # for each job: its seconds, if anything is known of them, and its needs


def reestimate(state: State, ring: Ring, board: Board, now_s: float) -> ev.ReserveEstimated | None:
    times, last = ring.timetable, ring.reserve
    if ring.search_over or now_s >= times.wrap_up_s:
        return None
    parts, priced, trains = _dearest(state, ring, board)
    tail_s = _tail_s(ring)
    jobs_s = sum(part.seconds for part in parts)
    if board:
        parts.append(ev.Part("safety", 0, round((SAFETY - 1) * jobs_s + tail_s * trains, 3)))
    parts.append(ev.Part("writing and sealing", 0, sealing_s(ring.lock)))
    total_s = round(sum(part.seconds for part in parts), 3)

    earliest_s = max(now_s, LEAST_SEARCH * times.stop_s) + tail_s  # a search is never cut off sooner
    fits = min(earliest_s, times.cutoff_s) + jobs_s <= times.final_cutoff_s
    # What cannot fit gets time only if it has trainings, which the next ring goes on with.
    cutoff_s = times.stop_s - total_s if fits else times.stop_s / 2 if trains else times.cutoff_s
    cutoff_s = min(times.cutoff_s, max(cutoff_s, earliest_s))
    wrap_up_s = max(cutoff_s - tail_s, min(times.wrap_up_s, earliest_s - tail_s))
    moved = times.search_by(wrap_up_s, cutoff_s)
    if tail_s > ring.project.budget.node_tail_s:
        moved = moved.final_by(times.final_cutoff_s - tail_s, times.final_cutoff_s)
    same = last is not None and last.fits == fits and abs(total_s - last.total_s) <= _NEWS * last.total_s
    if (same or not board) and _alike(moved, times):
        return None
    return ev.ReserveEstimated(ring.name, now_s, ev.Reserve(tuple(parts), total_s, priced, fits), moved)


def _alike(one: Timetable, other: Timetable) -> bool:
    return abs(one.wrap_up_s - other.wrap_up_s) < 0.01 and abs(one.final_wrap_up_s - other.final_wrap_up_s) < 0.01


def _tail_s(ring: Ring) -> float:
    """A slow save brings wrap-up forward, so that it is over before SIGTERM."""
    node_tail_s = ring.project.budget.node_tail_s
    save_s = max((ring.work[job.start.task.key].save_s for job in ring.running.values()), default=0.0)
    return max(node_tail_s, node_tail_s / 2 + SAFETY * save_s)


def _dearest(state: State, ring: Ring, board: Board) -> tuple[list[ev.Part], str | None, bool]:
    """The sums for whichever leader would take longest, that leader, and whether they hold a training."""
    if not board:
        return [], None, False
    baseline = ring.project.selection.baseline
    leading = [entry.name for entry in leaders(ring, board)]
    coming = [e.name for e in board.values() if e.name != baseline and e.stage in ("screening", "held")]
    names = leading or coming[:1]
    durations = Durations(ring, board, [*names, *filter(None, [baseline])])
    bills = [_Bill(state, ring, board, durations, leading, name) for name in names]
    bills = bills or [_Bill(state, ring, board, durations, leading, None)]
    bill = max(bills, key=lambda each: sum(part.seconds for part in each.parts))
    return bill.parts, bill.candidate, bill.trains


class _Bill:
    """The steps of one final selection. Each begins when the one before has ended."""

    def __init__(
        self, state: State, ring: Ring, board: Board, durations: Durations, leading: list[str], candidate: str | None
    ) -> None:
        self._state, self._ring, self._durations = state, ring, durations
        self._billed: set[object] = set()
        self.parts: list[ev.Part] = []
        self.candidate, self.trains = candidate, False
        project, baseline = ring.project, ring.project.selection.baseline
        if baseline and not ring.landed:
            self._result("the baseline's result", baseline)
        missing = [want for name in (*filter(None, [baseline]), *leading) for want in board[name].wants]
        samples = [self._sample(want.node, want.view) for want in missing if not isinstance(want.task, Training)]
        self._add("missing promotion samples", samples, jobs_each=2)
        if candidate is None:
            return
        if baseline:
            sides = [(name, view) for name in (candidate, baseline) for view in project.views_for["guard"]]
            self._trainings("trainings for the guard", sides)
            samples = [self._sample(*side) for side in sides for _ in ring.lock.guard_seeds]
            self._add("guard samples of both sides", samples, jobs_each=2)
        for check in project.selection.checks if project.nodes[candidate].train else ():
            if check.required:
                views = project.views_for["search"] * len(variants(check.train_seeds))
                self._add(
                    f"{check.name}: trainings",
                    [(durations.train_s(candidate, view), project.nodes[candidate].terms) for view in views],
                )
                self._add(f"{check.name}: samples", [self._sample(candidate, view) for view in views], jobs_each=2)
                self.trains = True
        if project.views_for["final"]:
            self._result("the final view", candidate)

    def _result(self, what: str, name: str) -> None:
        view, _ = result_view_and_seed(self._ring)
        self._trainings(f"{what}: trainings", [(name, view)])
        if any(not earlier_output(self._state, self._ring, want.task.key) for want in result_wanted(self._ring, name)):
            self._add(what, [(self._durations.predict_s(name, view), self._ring.project.nodes[name].terms)])

    def _trainings(self, what: str, sides: Iterable[tuple[str, str]]) -> None:
        chains = [chain for side in sides if (chain := self._chain(*side))]
        if chains:
            self.trains = True
            known = [
                (sum(seconds or 0 for seconds, _ in chain), _widest(*(terms for _, terms in chain))) for chain in chains
            ]
            unknown = sum(seconds is None for chain in chains for seconds, _ in chain)
            seconds = round(makespan(self._ring.project.budget, known), 3)
            self.parts.append(ev.Part(what, sum(map(len, chains)), seconds, unknown))

    def _chain(self, name: str, view: str) -> Priced:
        """A node's training with those that it needs, but none that the search does, or that exists."""
        ring, project = self._ring, self._ring.project
        inputs = {each: folder.tree for each, own in project.view.items() if (folder := own.train_inputs)}
        if (name, inputs[view]) in self._billed or inputs[view] in map(inputs.get, project.views_for["search"]):
            return []
        self._billed.add((name, inputs[view]))
        chain = [job for needed in project.nodes[name].needs for job in self._chain(needed, view)]
        training = training_of(ring, name, view)
        if not project.nodes[name].train or (training and ring.work[training.key].output):
            return chain
        if training and earlier_output(self._state, ring, training.key):
            return chain
        whole_s = self._durations.train_s(name, view)
        done_s = ring.work[training.key].seconds if training and ring.work[training.key].checkpoint else 0.0
        return [*chain, (None if whole_s is None else max(whole_s - done_s, whole_s / 10), project.nodes[name].terms)]

    def _sample(self, name: str, view: str) -> tuple[float | None, Terms]:
        project = self._ring.project
        assert project.scorer
        predict_s, score_s = self._durations.predict_s(name, view), self._durations.score_s(view)
        seconds = None if predict_s is None or score_s is None else predict_s + score_s
        return seconds, _widest(project.nodes[name].terms, project.scorer.terms)

    def _add(self, what: str, priced: Priced, jobs_each: int = 1) -> None:
        if priced:
            seconds = round(makespan(self._ring.project.budget, [(each or 0, terms) for each, terms in priced]), 3)
            unknown = sum(each is None for each, _ in priced)
            self.parts.append(ev.Part(what, jobs_each * len(priced), seconds, jobs_each * unknown))


def _widest(*terms: Terms) -> Terms:
    """Jobs that follow each other are packed as one, with room for any of them."""
    return Terms(max(each.gpus for each in terms), max(each.memory_bytes or 0 for each in terms))
