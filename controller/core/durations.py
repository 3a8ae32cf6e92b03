"""How long a job will take, from how long its like took. A reused output counts with what it cost to make."""

from collections import defaultdict

from jevctl.controller.core.policies.screening import Board
from jevctl.controller.core.policies.training import weights_of
from jevctl.controller.core.state import Ring


class Durations:
    def __init__(self, ring: Ring, board: Board, names: list[str]) -> None:
        self._ring = ring
        self.extrapolated = False  # some figure was scaled up from a smaller view, and may be far too large
        self._longest: defaultdict[tuple[str, str], dict[str, float]] = defaultdict(dict)  # kind, node -> by view
        for name in names:
            entry = board[name]
            for sample in (*entry.screen.taken, *(entry.promotion.taken if entry.promotion else ())):
                predicted = ring.work[sample.prediction.key].output
                self._note("predict", name, sample.view, predicted.seconds if predicted else 0.0)
                self._note("score", "", sample.view, sample.output.seconds)

    def train_s(self, name: str, view: str) -> float | None:
        searched = self._ring.project.views_for["search"]
        known = {each: weights.seconds for each in searched if (weights := weights_of(self._ring, name, each))}
        return self._scaled(known, view, "train_inputs")

    def predict_s(self, name: str, view: str) -> float | None:
        return self._scaled(self._longest["predict", name], view, "inputs")

    def score_s(self, view: str) -> float | None:
        return self._scaled(self._longest["score", ""], view, "inputs")

    def review_s(self) -> float | None:
        outputs = (work.output for work in self._ring.work.values() if work.output and work.output.ruling)
        return max((output.seconds for output in outputs), default=None)

    def _note(self, kind: str, name: str, view: str, seconds: float) -> None:
        by_view = self._longest[kind, name]
        by_view[view] = max(by_view.get(view, 0.0), seconds)

    def _scaled(self, by_view: dict[str, float], view: str, folder: str) -> float | None:
        """A larger view takes longer in proportion; a smaller one is not taken to be quicker."""
        if view in by_view:
            return by_view[view]
        views = self._ring.project.view
        sizes = {name: max(getattr(views[name], folder).bytes, _SMALL_BYTES) for name in (view, *by_view)}
        self.extrapolated |= any(sizes[view] > 2 * sizes[name] for name in by_view)
        return max((seconds * max(1, sizes[view] / sizes[name]) for name, seconds in by_view.items()), default=None)


_SMALL_BYTES = 4096  # below this, size says nothing about time
