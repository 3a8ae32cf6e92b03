"""Choosing among more options than a model can weigh at once."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

Option = TypeVar("Option")

_FINALISTS = 2


def tournament(
    options: Sequence[Option], size: int, weigh: Callable[[Sequence[Option]], Sequence[float]]
) -> list[float]:
    """A probability for each option, in their order and adding up to 1.

    `weigh` gives the probabilities, or any weights in proportion to them, of at most `size` options. The best two of
    each chunk go on. An option that drops out keeps its odds against those two, so it never passes the winner, and
    the result is exact for a model whose odds between two options do not depend on the others.
    """
    if size < 2 * _FINALISTS:
        raise ValueError(f"chunks of {size} would not narrow the field")
    if len(options) <= size:
        return _shares(weigh(options)) if options[1:] else [1.0] * len(options)
    count = math.ceil(len(options) / size)
    chunks = [range(len(options) * n // count, len(options) * (n + 1) // count) for n in range(count)]
    heats = [dict(zip(chunk, _shares(weigh([options[i] for i in chunk])), strict=True)) for chunk in chunks]
    leaders = [sorted(heat, key=heat.__getitem__, reverse=True)[:_FINALISTS] for heat in heats]
    finalists = sorted(i for best in leaders for i in best)
    final = dict(zip(finalists, tournament([options[i] for i in finalists], size, weigh), strict=True))
    weights = []
    for heat, best in zip(heats, leaders, strict=True):
        scale = sum(final[i] for i in best) / sum(heat[i] for i in best)
        weights += [final.get(i, share * scale) for i, share in heat.items()]
    return _shares(weights)


def _shares(weights: Sequence[float]) -> list[float]:
    total = math.fsum(weights)
    return [weight / total for weight in weights]
