"""Screening and promotion: every node is scored on one seed, and only a promising one pays for more."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from jevctl.controller.core.growth import ancestors
from jevctl.controller.core.policies.reviews import Clearance, reviewed, to_go_on, to_promote
from jevctl.controller.core.policies.samples import Sample, Samples, items_fault, prediction_of, samples_of
from jevctl.controller.core.policies.training import trainings_wanted
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Prediction, Training
from jevctl.controller.core.wants import Want, faulty, hopeless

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
    def score(self) -> float | None:
        """Once it is complete, without the screening seed, on which it was picked."""
        return None if self.fault else self.promotion.mean if self.promotion and self.complete else self.screen.mean


Board = dict[str, Entry]


def assess(ring: Ring) -> Board:
    project = ring.project
    views, selection = project.views_for["search"], project.selection
    board = {
        name: Entry(name, samples_of(ring, name, views, (selection.screen_seed,), "screen")) for name in project.ranked
    }
    reference = board[selection.baseline].screen.taken if selection.baseline in board else []
    for entry in board.values():
        entry.fault = items_fault(reference, entry.screen.taken)
    first_with: dict[tuple[str, ...], str] = {}
    predicting = None  # an earlier node, which a later one may yet turn out to repeat
    for name, entry in board.items():
        if project.reviewer and not entry.clear(to_go_on(ring, name, is_tainted(ring, board, name))):
            continue
        original = first_with.setdefault(predictions, name) if (predictions := _screened(ring, entry)) else name
        if original != name:
            entry.stage, entry.against = "duplicate", original
        elif entry.score is not None:
            entry.stage, entry.against = ("held", predicting) if predicting else _against_parent(ring, board, entry)
        elif not ring.search_over and not hopeless(ring, entry.wants):
            predicting = name if any(isinstance(want.task, Prediction) for want in entry.wants) else predicting
        if entry.stage == "promoted" and entry.clear(to_promote(ring, name, entry.screen.taken[0])):
            entry.promotion = samples_of(ring, name, views, selection.promotion_seeds, "promotion")
            entry.fault = items_fault([*reference, *entry.screen.taken], entry.promotion.taken)
            if entry.complete and (last := to_face_the_guard(ring, entry)).objection:
                entry.clear(last)
    return board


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
    promising = (e for e in board.values() if e.stage in ("promoted", "held", "reviewing") and e.score is not None)
    alive = (entry for entry in promising if not hopeless(ring, entry.wants))
    ranked = best_first(ring, [entry for entry in alive if entry.name != baseline])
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


def search_wants(ring: Ring, board: Board) -> Iterator[Want]:
    """The baseline's first. Then samples, which are short and tell the reserve what it needs; then trainings."""
    project, baseline = ring.project, ring.project.selection.baseline
    if baseline in board and not board[baseline].promotion:
        yield from board[baseline].wants
    by_node = (wants for name in project.order if (wants := own_wants(ring, board, name)))
    wants = [want for wants in by_node if not faulty(ring, wants) for want in wants]

    def urgency(want: Want) -> tuple[bool, bool]:
        if isinstance(want.task, Training):  # begun work first, so that `max_nodes` never strands it
            return True, not ring.work[want.task.key].inherited
        return False, want.purpose == "promotion"

    yield from sorted(wants, key=urgency)


def _screened(ring: Ring, entry: Entry) -> tuple[str, ...] | None:
    """Its predictions on the screening seed, once it has them all."""
    if not entry.screen.wants:
        return tuple(sample.scoring.predictions for sample in entry.screen.taken)
    seed = ring.project.selection.screen_seed
    tasks = [prediction_of(ring, entry.name, view, seed) for view in ring.project.views_for["search"]]
    trees = tuple(output.tree for task in tasks if task and (output := ring.work[task.key].output))
    return trees if len(trees) == len(tasks) else None


def _against_parent(ring: Ring, board: Board, entry: Entry) -> tuple[Stage, str | None]:
    project = ring.project
    parent = board.get(project.nodes[entry.name].parent or "")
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
