"""Putting prompts to a scorer one at a time, as an agent would."""

import time
from collections.abc import Iterator, Sequence

import torch

from jevctl import job
from jevctl.errors import UsageError
from jevctl.jev.decisions import Prompt
from jevctl.jev.predictions import Prediction
from jevctl.jev.scorer import Scorer


def predict(scorer: Scorer, prompts: Sequence[Prompt]) -> Iterator[tuple[Prediction, float]]:
    """Each prediction, and the milliseconds that it took."""
    scorer.prepare(prompts)
    for done, prompt in enumerate(prompts, 1):
        yield _decide(scorer, prompt)
        if done % 50 == 0 or done == len(prompts):
            job.report(step=done, total=len(prompts))


@torch.no_grad()
def _decide(scorer: Scorer, prompt: Prompt) -> tuple[Prediction, float]:
    started = time.perf_counter()
    logits = scorer.logits([prompt])[0].cpu()  # the copy waits for a GPU, so its time is counted
    latency_ms = 1000 * (time.perf_counter() - started)
    if not logits.isfinite().all():
        raise UsageError("the model's output is not a finite number", "Its weights are damaged: train it again.")
    return Prediction(prompt.id, dict(zip(prompt.options, logits.softmax(0).tolist(), strict=True))), latency_ms
