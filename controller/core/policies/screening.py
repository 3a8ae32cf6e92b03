"""Screening and promotion: every node is scored on one seed, and only a promising one pays for more."""

from dataclasses import dataclass
from itertools import filterfalse, takewhile
from operator import eq
from typing import Literal

from jevctl.controller.core.growth import ancestors
from jevctl.controller.core.policies.reviews import Clearance, reviewed, to_go_on, to_promote
from jevctl.controller.core.policies.samples import Sample, Samples, items_fault, prediction_of, samples_of
from jevctl.controller.core.policies.training import trainings_wanted
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Prediction
from jevctl.controller.core.wants import Want, hopeless
from jevctl.controller.core.watch import Watch

LEADERS = 3  # how many nodes final selection completes the samples of, and the reserve prices

Stage = Literal["screening", "held", "duplicate", "not promoted", "reviewing", "rejected", "promoted"]


@dataclass
class Entry:
    name: str
    screen: Samples
    stage: Stage = "screening"
    against: str | None = None  # the node that it waits for, repeats, or did not improve on
    promotion: Samples | None = None
    fault: str | None = None
    holdup: Clearance | None = None  # the review that it waits for, or failed
    predictions: tuple[str, ...] | None = None  # on the screening seed, once it has them all
    is_predicting: bool = False  # so a later node may yet turn out to repeat it
    is_stuck: bool = False  # something that it wants will not come in this ring
    behind: str | None = None  # the nearest node before it that is predicting

    def clear(self, clearance: Clearance) -> bool:
        if not clearance.passed:
            self.stage, self.holdup = "rejected" if clearance.objection else "reviewing", clearance
        return clearance.passed

    @property
    def wants(self) -> list[Want]:
        if self.holdup and not self.fault:
            return list(self.holdup.wants)
        return [] if self.fault else self.promotion.wants if self.promotion else self.screen.wants

    @property
    def complete(self) -> bool:
        return self.stage == "promoted" and not self.fault and not self.wants

    @property
    def repeats(self) -> str | None:
        return self.against if self.stage == "duplicate" else None

    @property
    def as_a_measure(self) -> object:
        """All that bears on its children, and if it is the baseline, on every node."""
        return self.fault, self.stage == "rejected", self.is_stuck, self.screen.mean, len(self.screen.taken)

    @property
    def is_pending(self) -> bool:
        return self.stage in ("screening", "held", "reviewing") and not self.fault and not self.is_stuck

    @property
    def score(self) -> float | None:
        """Once it is complete, without the screening seed, on which it was picked."""
        return None if self.fault else self.promotion.mean if self.promotion and self.complete else self.screen.mean


Board = dict[str, Entry]


def assess(ring: Ring) -> Board:
    """The board is the ring's own, and changes with the next call."""
    return ring.kept(Screening).catch_up()


class Screening:
    """An entry depends on those before it, so the board is gone through again from the first node that has news."""

    def __init__(self, ring: Ring) -> None:
        self.board: Board = {}
        self._ring, self._watch = ring, Watch(ring)
        self._first_with: dict[tuple[str, ...], str] = {}
        self._revised: set[str] = set()

    def catch_up(self) -> Board:
        project, board, woken = self._ring.project, self.board, self._watch.woken()
        standing = len(list(takewhile(bool, map(eq, filterfalse(woken.__contains__, board), project.ranked))))
        old = dict(board.popitem() for _ in range(len(board) - standing))
        while self._first_with and next(reversed(self._first_with.values())) not in board:
            self._first_with.popitem()
        redone = project.ranked[standing:]
        predicting = (
            next((each.name for each in reversed(board.values()) if each.is_predicting), None) if redone else None
        )
        gone = old.keys() - set(redone)
        moved, is_taint_moved = set(gone), bool(gone)
        for name in redone:
            entry = old.get(name)
            if not entry or name in woken or is_taint_moved or self._is_outdated(entry, predicting, moved):
                before, entry = entry, self._entry(name, predicting)
                entry.is_stuck, entry.behind = hopeless(self._ring, entry.wants), predicting
                self._watch.expect(name, (*entry.screen.wants, *entry.wants))
                self._revised.add(name)
                if not before or before.as_a_measure != entry.as_a_measure:
                    moved.add(name)
                    is_taint_moved |= "rejected" in (entry.stage, before and before.stage)
            board[name], predicting = entry, name if entry.is_predicting else predicting
        self._revised |= gone
        return board

    def take_revised(self) -> set[str]:
        revised, self._revised = self._revised, set()
        return revised

    def _is_outdated(self, entry: Entry, predicting: str | None, moved: set[str]) -> bool:
        """By what has become of the nodes before it."""
        name, project = entry.name, self._ring.project
        if entry.predictions and self._first_with.setdefault(entry.predictions, name) != (entry.repeats or name):
            return True
        return bool(entry.screen.taken) and (
            entry.behind != predicting or project.nodes[name].parent in moved or project.selection.baseline in moved
        )

    def _entry(self, name: str, predicting: str | None) -> Entry:
        ring, project, entry = self._ring, self._ring.project, self._unstaged(name)
        if project.reviewer and not entry.clear(to_go_on(ring, name, is_tainted(ring, self.board, name))):
            return entry
        entry.predictions = _screened(ring, entry)
        original = self._first_with.setdefault(entry.predictions, name) if entry.predictions else name
        if original != name:
            entry.stage, entry.against = "duplicate", original
        elif entry.score is not None:
            stage: tuple[Stage, str | None] = ("held", predicting)
            entry.stage, entry.against = stage if predicting else _against_parent(ring, entry, self._parent(name))
        elif not ring.search_over and not hopeless(ring, entry.wants):
            entry.is_predicting = any(isinstance(want.task, Prediction) for want in entry.wants)
        if entry.stage == "promoted" and entry.clear(to_promote(ring, name, entry.screen.taken[0])):
            seeds = project.selection.promotion_seeds
            entry.promotion = samples_of(ring, name, project.views_for["search"], seeds, "promotion")
            entry.fault = items_fault([*self._reference(), *entry.screen.taken], entry.promotion.taken)
            self._watch.expect(name, entry.promotion.wants)
            if entry.complete:
                self._watch.expect(name, (last := to_face_the_guard(ring, entry)).wants)
                if last.objection:
                    entry.clear(last)
        return entry

    def _unstaged(self, name: str) -> Entry:
        project = self._ring.project
        screen = samples_of(self._ring, name, project.views_for["search"], (project.selection.screen_seed,), "screen")
        return Entry(name, screen, fault=items_fault(self._reference(), screen.taken))

    def _reference(self) -> list[Sample]:
        baseline = self.board.get(self._ring.project.selection.baseline or "")
        return baseline.screen.taken if baseline else []

    def _parent(self, name: str) -> Entry | None:
        project = self._ring.project
        if (parent := project.nodes[name].parent) is None or parent in self.board or not project.is_ranked(parent):
            return self.board.get(parent or "")
        self._watch.expect(name, (later := self._unstaged(parent)).screen.wants)
        return later


def to_face_the_guard(ring: Ring, entry: Entry) -> Clearance:
    is_baseline = entry.name == ring.project.selection.baseline
    return Clearance() if is_baseline else reviewed(ring, entry.name, "guard", entry.screen.taken[0])


def is_tainted(ring: Ring, board: Board, name: str) -> bool:
    return any(each in board and board[each].stage == "rejected" for each in ancestors(ring.project, name))


def suspect_scores(ring: Ring, board: Board) -> list[Sample]:
    """Where items differ in length nobody can tell which score is at fault."""
    blamed = [entry for entry in board.values() if entry.fault]
    baseline = [entry for entry in board.values() if blamed and entry.name == ring.project.selection.baseline]
    return [each for e in blamed + baseline for each in (*e.screen.taken, *(e.promotion.taken if e.promotion else ()))]


def leaders(ring: Ring, board: Board) -> list[Entry]:
    """The nodes that may yet be the candidate: the best complete one, and the best few that seem better still."""
    baseline = ring.project.selection.baseline
    alive = [each for each in board.values() if each.stage in ("promoted", "held", "reviewing") and not each.is_stuck]
    ranked = best_first(ring, [entry for entry in alive if entry.score is not None and entry.name != baseline])
    ahead = list(takewhile(lambda entry: not entry.complete, ranked))
    return ahead[:LEADERS] + ranked[len(ahead) : len(ahead) + 1]


def best_first(ring: Ring, entries: list[Entry]) -> list[Entry]:
    sign = ring.project.scorer.sign if ring.project.scorer else 1
    return sorted(entries, key=lambda entry: -sign * (entry.score or 0))


def own_wants(ring: Ring, board: Board, name: str) -> list[Want]:
    """What the search still wants for one node."""
    if name in board:
        return board[name].wants
    views = (
        ring.project.views_for["search"] if ring.project.nodes[name].train and name not in ring.project.grown else ()
    )
    return [want for view in views for want in trainings_wanted(ring, name, view, "train")]


def _screened(ring: Ring, entry: Entry) -> tuple[str, ...] | None:
    if not entry.screen.wants:
        return tuple(sample.scoring.predictions for sample in entry.screen.taken)
    seed = ring.project.selection.screen_seed
    tasks = [prediction_of(ring, entry.name, view, seed) for view in ring.project.views_for["search"]]
    trees = tuple(output.tree for task in tasks if task and (output := ring.work[task.key].output))
    return trees if len(trees) == len(tasks) else None


def _against_parent(ring: Ring, entry: Entry, parent: Entry | None) -> tuple[Stage, str | None]:
    project = ring.project
    if parent is None or parent.fault or parent.stage == "rejected" or entry.name == project.selection.baseline:
        return "promoted", None
    own, bar = entry.screen.mean, parent.screen.mean
    if bar is None:
        coming = not hopeless(ring, parent.wants) and (
            not ring.search_over or parent.name == project.selection.baseline
        )
        return ("held", parent.name) if coming else ("promoted", None)
    assert project.scorer and own is not None
    return ("promoted", None) if project.scorer.sign * (own - bar) > 0 else ("not promoted", parent.name)
