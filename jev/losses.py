"""How wrong a scorer is. A decision's acceptable options count as one outcome, so any mix of them is right."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from jevctl.jev.decisions import Decision
from jevctl.jev.scorer import Scorer

Loss = Callable[[Scorer, Sequence[Decision]], Tensor]


def cross_entropy(logits: Tensor, decision: Decision) -> Tensor:
    acceptable = torch.tensor(decision.acceptable, device=logits.device)
    return logits.logsumexp(0) - logits.masked_fill(~acceptable, -torch.inf).logsumexp(0)


def brier(logits: Tensor, decision: Decision) -> Tensor:
    acceptable = torch.tensor(decision.acceptable, device=logits.device)
    wrong = logits.softmax(0).masked_fill(acceptable, 0)
    return wrong.sum().square() + wrong.square().sum()


def supervised(scorer: Scorer, decisions: Sequence[Decision]) -> Tensor:
    pairs = zip(scorer.logits(decisions), decisions, strict=True)
    return torch.stack([cross_entropy(*pair) + 0.5 * brier(*pair) for pair in pairs]).mean()
