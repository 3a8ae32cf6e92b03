"""Putting decisions to a scorer one at a time, as an agent would."""

import time
from collections.abc import Iterator, Sequence

import torch

from jevctl import job
from jevctl.jev.decisions import Decision
from jevctl.jev.losses import brier
from jevctl.jev.metrics import Outcome
from jevctl.jev.scorer import Scorer


def evaluate(scorer: Scorer, decisions: Sequence[Decision]) -> Iterator[Outcome]:
    scorer.prepare(decisions)
    for done, decision in enumerate(decisions, 1):
        yield _decide(scorer, decision)
        if done % 50 == 0 or done == len(decisions):
            job.report(step=done, total=len(decisions))


@torch.no_grad()
def _decide(scorer: Scorer, decision: Decision) -> Outcome:
    started = time.perf_counter()
    logits = scorer.logits([decision])[0].cpu()  # the copy waits for a GPU, so its time is counted
    latency_ms = 1000 * (time.perf_counter() - started)
    confidence, choice = logits.softmax(0).max(0)
    correct = decision.acceptable[int(choice)]
    return Outcome(decision, correct, float(confidence), float(brier(logits, decision)), latency_ms)
