"""One stage of training, from a model to a folder."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from jevctl.jev.arena import Arena
from jevctl.jev.decisions import Decision
from jevctl.jev.familiarity import Seen
from jevctl.jev.models import CARD_FILE, SEEN_FILE, Card, Model, read_part, write_part
from jevctl.jev.runtime import load_scorer
from jevctl.jev.scorers.scorer import Scorer
from jevctl.jev.training.loop import Progress, train
from jevctl.jev.training.online import Distillation, Grpo, development_reward
from jevctl.jev.training.settings import Settings
from jevctl.jev.training.sft import Supervised, curriculum

Watch = Callable[[Progress], None]


class Trained(NamedTuple):
    scorer: Scorer
    card: Card
    seen: Seen
    development: tuple[float, float] | None = None  # the mean reward before and after

    @property
    def kept(self) -> bool:
        return self.development is None or self.development[1] > self.development[0]

    def save(self, folder: Path) -> None:
        """Without thresholds: those of the model that it started from no longer hold."""
        folder.mkdir(parents=True, exist_ok=True)
        self.scorer.save(folder)
        write_part(folder / SEEN_FILE, self.seen, indent=-1)
        write_part(folder / CARD_FILE, self.card)


def fine_tune(
    start: Model,
    settings: Settings,
    decisions: Sequence[Decision],
    replay: Sequence[Decision] = (),
    watch: Watch | None = None,
) -> Trained:
    lessons = curriculum(decisions, replay, settings)
    scorer = load_scorer(start, settings)
    for progress in train(Supervised(scorer, settings, lessons)):
        if watch:
            watch(progress)
    return Trained(
        scorer, Card(start.scorer, start.base, (*start.stages, settings)), _seen_by(start).including(lessons)
    )


def practise(start: Model, settings: Settings, arena: Arena, watch: Watch | None = None) -> Trained:
    """OPD or GRPO. If that does not improve the reward on development tasks, the model is the one that it was."""
    before, scorer = load_scorer(start, settings), load_scorer(start, settings)
    objective = (
        Grpo(scorer, settings, arena, before) if settings.stage == "grpo" else Distillation(scorer, settings, arena)
    )
    for progress in train(objective):
        if watch:
            watch(progress)
    trained = Trained(scorer, Card(start.scorer, start.base, (*start.stages, settings)), _seen_by(start))
    if settings.dev_tasks:
        old, new = (development_reward(each, arena, settings.dev_tasks) for each in (before, scorer))
        trained = trained._replace(development=(old, new))
    return (
        trained if trained.kept else trained._replace(scorer=before, card=Card(start.scorer, start.base, start.stages))
    )


def _seen_by(model: Model) -> Seen:
    return read_part(model.adapter_folder / SEEN_FILE, Seen) if model.adapter_folder else Seen()
