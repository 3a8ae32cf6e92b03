"""Supervised fine-tuning, on recorded decisions."""

from collections.abc import Iterator, Sequence
from random import Random

import torch
from torch import Tensor

from jevctl.errors import UsageError
from jevctl.integrations.pytorch import Batches
from jevctl.jev.decisions import Decision
from jevctl.jev.scorers.scorer import Scorer
from jevctl.jev.training.loop import Objective
from jevctl.jev.training.settings import Settings

GOLD_SHARE, BRIER_WEIGHT, REPLAY_SHARE = 0.3, 0.5, 0.45


class Supervised(Objective):
    last_losses: Tensor

    def __init__(self, scorer: Scorer, settings: Settings, decisions: Sequence[Decision]) -> None:
        self._batches = Batches(
            len(decisions), batch_size=settings.batch_size, epochs=settings.epochs, seed=settings.seed
        )
        super().__init__(scorer, settings, len(self._batches), decisions)
        self._decisions = decisions
        self.register_buffer("last_losses", torch.zeros(len(decisions)))

    def losses(self, step: int, dice: Random) -> Iterator[Tensor]:
        batch = self._batches[step]
        if step >= self._batches.per_epoch and (hard := int(self.settings.focus * len(batch))):
            batch[:hard] = torch.multinomial(self.last_losses.clamp(1e-6, 1), hard).tolist()
        for indices in self.passes(list(dict.fromkeys(batch))):
            shown = [self.presented(self._decisions[index], dice) for index in indices]
            losses = torch.stack([self._loss(*pair) for pair in zip(self.scorer.logits(shown), shown, strict=True)])
            self.last_losses[list(indices)] = losses.detach().cpu()
            yield losses.sum() / len(batch)

    def _loss(self, logits: Tensor, decision: Decision) -> Tensor:
        target = self._target(logits, decision)
        brier = 0 if "brier" in self.settings.ablate else (logits.softmax(0) - target).square().sum()
        return torch.nn.functional.cross_entropy(logits, target) + BRIER_WEIGHT * brier

    def _target(self, logits: Tensor, decision: Decision) -> Tensor:
        """Of several right options, gold is the model's favourite: spread over them, it would seem unsure."""
        names, scores = list(decision.options), logits.tolist()
        gold = torch.zeros_like(logits)
        gold[max((names.index(name) for name in decision.answer if name in names), key=scores.__getitem__)] = 1
        if not decision.teacher or "teacher" in self.settings.ablate:
            return gold
        teacher = teacher_target(decision, logits)
        if "gold" in self.settings.ablate:
            return teacher
        return GOLD_SHARE * gold + (1 - GOLD_SHARE) * teacher if decision.acceptable[teacher.argmax()] else gold


def teacher_target(decision: Decision, like: Tensor) -> Tensor:
    weights = like.new_tensor([(decision.teacher or {}).get(name, 0) + 1e-12 for name in decision.options])
    return weights / weights.sum()


def curriculum(decisions: Sequence[Decision], replay: Sequence[Decision], settings: Settings) -> list[Decision]:
    """What is left after the ablations, with a share of the public data."""
    own = [each for each in decisions if not (each.after_error and "after_error" in settings.ablate)]
    if not own:
        raise UsageError("every decision follows an error", "Do not ablate after_error.")
    if "gold" in settings.ablate and not all(each.teacher for each in own):
        raise UsageError("without gold every decision needs a `teacher`", "Collect them with --teacher.")
    count = 0 if "replay" in settings.ablate else min(len(replay), round(REPLAY_SHARE * len(own)))
    return own + Random(settings.seed).sample(replay, count)
