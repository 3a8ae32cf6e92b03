"""The training loop, for any scorer and any loss."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch

from jevctl import job
from jevctl.integrations.pytorch import Batches, steps
from jevctl.jev.decisions import Decision
from jevctl.jev.losses import Loss
from jevctl.jev.scorer import Scorer
from jevctl.jev.settings import Settings

CHECKPOINT_EVERY_S = 30.0  # a checkpoint is a few megabytes


class Progress(NamedTuple):
    step: int
    total: int
    loss: float


def train(scorer: Scorer, decisions: Sequence[Decision], loss_of: Loss, settings: Settings) -> Iterator[Progress]:
    """Train, yielding after each step. In a ring it resumes from the last checkpoint, and leaves at wrap-up."""
    batches = Batches(len(decisions), batch_size=settings.batch_size, epochs=settings.epochs, seed=settings.seed)
    total = len(batches)
    warm_up = max(1, total // 10)
    weights = scorer.trainable()
    optimizer = torch.optim.AdamW(weights, lr=settings.lr)
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warm_up, (total - step) / (total - warm_up + 1))
    )
    for step in steps(total, every_s=CHECKPOINT_EVERY_S, weights=weights, optimizer=optimizer, scheduler=scheduler):
        optimizer.zero_grad()
        loss = loss_of(scorer, [decisions[index] for index in batches[step]])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0, error_if_nonfinite=True)
        optimizer.step()
        scheduler.step()
        job.report(loss=loss.item())
        yield Progress(step + 1, total, loss.item())
