"""What one final selection would take: its steps, with their jobs packed on the ring's slots, GPUs and memory."""

from collections.abc import Iterable

from jevctl.controller.core import events as ev
from jevctl.controller.core.durations import Durations
from jevctl.controller.core.lock import Terms
from jevctl.controller.core.policies.reuse import earlier_output
from jevctl.controller.core.policies.screening import Board
from jevctl.controller.core.policies.selection import result_view_and_seed, result_wanted
from jevctl.controller.core.policies.training import trainers_behind, training_of, variants
from jevctl.controller.core.schedule import makespan
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.tasks import Review, Training

Priced = list[tuple[float | None, Terms]]  # for each job: its seconds, if anything is known of them, and its needs


class Bill:
    """The steps of one final selection. Each begins when the one before has ended."""

    def __init__(self, state: State, ring: Ring, board: Board, leading: list[str], candidate: str | None) -> None:
        project, baseline = ring.project, ring.project.selection.baseline
        contenders = [*filter(None, [baseline]), *leading]
        self._state, self._ring, self._durations = (
            state,
            ring,
            Durations(ring, board, [*contenders, *filter(None, [candidate])]),
        )
        self._billed: set[object] = set()
        self.parts: list[ev.Part] = []
        self.candidate, self.trains = candidate, False
        if baseline and not ring.landed:
            self._result("the baseline's result", baseline)
        views, seeds = project.views_for["search"], project.selection.promotion_seeds
        missing = [
            (want.node, want.view)
            for name in contenders
            for want in board[name].wants
            if not isinstance(want.task, Training | Review)
        ]
        missing += [
            (name, view)
            for name in contenders
            if not board[name].promotion and not board[name].fault
            for view in views
            for _ in seeds
        ]
        self._reviews("reviews for promotion", sum(not board[name].promotion for name in leading))
        self._add("missing promotion samples", [self._sample(*each) for each in missing], jobs_each=2)
        self.before_choice_s = self.seconds
        if candidate is None:
            return
        self._reviews("the review before the guard", 1)
        if baseline:
            sides = [(name, view) for name in (candidate, baseline) for view in project.views_for["guard"]]
            self._trainings("trainings for the guard", sides)
            samples = [self._sample(*side) for side in sides for _ in ring.lock.guard_seeds]
            self._add("guard samples of both sides", samples, jobs_each=2)
        for check in project.selection.checks if (trainers := trainers_behind(project, candidate)) else ():
            if check.required:
                repeats = views * len(variants(check.train_seeds))
                for name in trainers:
                    priced = [(self._durations.train_s(name, view), project.nodes[name].terms) for view in repeats]
                    self._add(f"{check.name}: trainings of {name}", priced)
                self._add(f"{check.name}: samples", [self._sample(candidate, view) for view in repeats], jobs_each=2)
                self.trains = True
        if project.views_for["final"]:
            self._result("the final view", candidate)

    @property
    def seconds(self) -> float:
        return sum(part.seconds for part in self.parts)

    @property
    def is_extrapolated(self) -> bool:
        return self._durations.extrapolated

    def _reviews(self, what: str, count: int) -> None:
        if reviewer := self._ring.project.reviewer:
            self._add(what, [(self._durations.review_s(), reviewer.terms)] * count)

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
