"""The training loop, for any scorer and any objective."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple, TypeVar

import torch
from msgspec.structs import replace
from torch import Tensor, nn

from jevctl import job
from jevctl.integrations.pytorch import Stateful, steps
from jevctl.jev.decisions import Decision, Prompt
from jevctl.jev.resumable import CHECKPOINT_EVERY_S
from jevctl.jev.scorers.scorer import Scorer
from jevctl.jev.training.settings import Settings

Item = TypeVar("Item")


class Objective(nn.Module):
    """Its buffers are checkpointed. Whatever else it draws must follow from the seed and the step."""

    def __init__(self, scorer: Scorer, settings: Settings, total: int, known: Sequence[Prompt] = ()) -> None:
        super().__init__()
        self.scorer, self.settings, self.total, self.known = scorer, settings, total, known

    @abstractmethod
    def losses(self, step: int, dice: Random) -> Iterator[Tensor]:
        """The step's loss, in parts that each fit in memory. None at all if there is nothing to learn."""

    def passes(self, items: Sequence[Item]) -> Iterator[Sequence[Item]]:
        size = self.settings.pass_size
        return (items[start : start + size] for start in range(0, len(items), size))

    def presented(self, decision: Decision, dice: Random) -> Decision:
        """With its options shuffled, and if the scorer cannot take them all, without some of the wrong ones."""
        names = list(decision.options)
        if (most := self.scorer.most_options or len(names)) < len(names):
            kept = sorted(dice.sample(names, len(names)), key=lambda name: name not in decision.answer)[:most]
            names = [name for name in names if name in kept]
        if "shuffle" not in self.settings.ablate:
            dice.shuffle(names)
        return replace(decision, options={name: decision.options[name] for name in names})


class Progress(NamedTuple):
    step: int
    total: int
    loss: float


def train(objective: Objective) -> Iterator[Progress]:
    """Train, yielding after each step. In a ring it resumes from the last checkpoint, and leaves at wrap-up."""
    scorer, settings, total = objective.scorer, objective.settings, objective.total
    head = list(scorer.head.parameters())
    # A head learns first, on cached embeddings: that is quick, and its early gradients would only harm the adapter.
    adapter_from = total - min(settings.adapter_steps, (total + 1) // 2) if head else 0
    groups = [{"params": scorer.adapter, "lr": settings.lr}, {"params": head, "lr": settings.head_lr}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, [_ramp(adapter_from, total), _ramp(0, total)])
    parts: dict[str, Stateful] = {
        "adapter": scorer.adapter,
        "head": scorer.head,
        "objective": objective,
        **scorer.caches,
    }
    resumable = steps(total, every_s=CHECKPOINT_EVERY_S, optimizer=optimizer, scheduler=scheduler, **parts)
    for count, step in enumerate(resumable):
        if not count:  # not before the checkpoint is loaded
            scorer.prepare(objective.known)
        scorer.adapter.requires_grad_(step >= adapter_from)
        optimizer.zero_grad()
        loss = 0.0
        for part in objective.losses(step, Random(f"{settings.seed}/{step}")):
            part.backward()
            loss += part.item()
        nn.utils.clip_grad_norm_([*scorer.adapter, *head], 1.0, error_if_nonfinite=True)
        optimizer.step()
        scheduler.step()
        if step >= adapter_from:
            scorer.forget()
        job.report(loss=loss)
        yield Progress(step + 1, total, loss)


def _ramp(first: int, end: int) -> Callable[[int], float]:
    """Up over a tenth of those steps, and then down."""
    warm_up = max(1, (end - first) // 10)
    return lambda step: max(0.0, min((step - first + 1) / warm_up, (end - step) / max(1, end - first - warm_up + 1)))
