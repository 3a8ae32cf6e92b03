"""From the embeddings of a history's turns and of the options, to the options' logits."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, relu
from torch.nn.utils.rnn import pad_sequence

from jevctl.jev.scorers.matching import BUCKETS, PAIR_FEATURES
from jevctl.jev.scorers.reading import LATEST_TURNS, Reading
from jevctl.jev.words import ROLES

COSINE_SCALE = 20.0  # sentence encoders are trained at this scale
WIDTH, PAIR_WIDTH, LAYERS = 96, 48, 2
EMBEDDING_DROPOUT = 0.1
TERMS_DROPOUT = 0.3  # of whole turns, so that the head also learns from meaning, which outlasts a rewording

# Adam moves every weight at one pace. These gains speed up the parts that have few weights and much to learn.
_TERMS_GAIN, _RELATIONS_GAIN, _MATCH_GAIN, _DIRECT_GAIN, _LOGIT_GAIN = 3.0, 10.0, 3.0, 10.0, 4.0


class Embedded(NamedTuple):
    reading: Reading
    slots: Tensor  # each the sum of its tokens
    options: Tensor


class Head(nn.Module):
    """Untrained, it gives each option's cosine with the whole state. Training adds what it reads turn by turn."""

    def __init__(self, size: int) -> None:
        super().__init__()
        features = PAIR_FEATURES + 2
        self.turn, self.option = nn.Linear(2 * size, WIDTH), nn.Linear(size, WIDTH)
        self.role, self.age = nn.Embedding(len(ROLES), WIDTH), nn.Embedding(LATEST_TURNS + len(ROLES), WIDTH)
        self.hashed = nn.EmbeddingBag(BUCKETS, WIDTH, mode="sum")
        layer = nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, dropout=0.0, batch_first=True, norm_first=True)
        self.history = nn.TransformerEncoder(layer, LAYERS, nn.LayerNorm(WIDTH), enable_nested_tensor=False)
        self.countable, self.counts, self.latest, self.state = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.pair, self.pair_turn, self.pair_option = (nn.Linear(each, PAIR_WIDTH) for each in (features, WIDTH, WIDTH))
        self.best_pair = nn.Linear(PAIR_FEATURES, WIDTH)
        self.mix = nn.Linear(PAIR_WIDTH + WIDTH + features, WIDTH)
        self.wanted = nn.Linear(WIDTH, size)
        self.verdict, self.direct = nn.Linear(WIDTH, 1, bias=False), nn.Linear(features, 1, bias=False)
        self.trust = nn.Parameter(torch.zeros(1))
        for weight in chain(*(each.parameters() for each in (self.wanted, self.verdict, self.direct, self.hashed))):
            nn.init.zeros_(weight)
        for table in self.role, self.age:
            nn.init.normal_(table.weight, std=0.3)

    def forward(self, prompts: Sequence[Embedded]) -> list[Tensor]:
        readings, device = [prompt.reading for prompt in prompts], self.trust.device
        sums = pad_sequence([prompt.slots for prompt in prompts], batch_first=True)
        options = pad_sequence([prompt.options for prompt in prompts], batch_first=True)
        roles = pad_sequence([torch.tensor(each.roles) for each in readings], True, -1).to(device)
        slots, options = normalize(torch.cat([sums, sums[:, 1:].sum(1, True)], 1), dim=-1), normalize(options, dim=-1)
        cosines, padding = options @ slots.mT, roles < 0
        behind = cosines - cosines.masked_fill(~options.any(-1, True), -1).amax(1, True)
        matches = _padded_pairs(readings, cosines.shape).to(device)
        features = torch.cat([matches, _MATCH_GAIN * torch.stack([cosines, behind], -1)], -1)
        pairs, whole = features[:, :, :-1], features[:, :, -1]

        # A call is also read as the tool that it names, so that renaming tools changes little.
        named = normalize(matches[:, :, :-1, 0].mT @ options, dim=-1)
        turns = self.turn(self._spread(torch.cat([slots[:, :-1], named], -1))) + self._bags(readings, roles.shape[1])
        turns = turns + self.best_pair(_MATCH_GAIN * matches[:, :, :-1].amax(1))
        placed = turns + self.role(roles.clamp(min=0)) + self.age.weight[: roles.shape[1]]
        history = self.history(placed, src_key_padding_mask=padding)
        counted = (
            relu(self.countable(history)).masked_fill(padding[..., None], 0).sum(1, True)
        )  # attention only averages
        state = history[:, :1] + self.counts(counted.log1p()) + self.latest(turns[:, 1:2])

        # Each option looks for the turns that bear on it.
        option = self.option(self._spread(options))
        met = self.pair(_MATCH_GAIN * pairs) + self.pair_turn(history).masked_fill(padding[..., None], -1e4)[:, None]
        met = relu(met.max(2).values + self.pair_option(option))
        mixed = relu(self.mix(torch.cat([met, option, whole], -1)) + self.state(state))
        learned = _LOGIT_GAIN * (self.verdict(mixed) + options @ self.wanted(state).mT) + _DIRECT_GAIN * self.direct(
            whole
        )
        logits = COSINE_SCALE * (_DIRECT_GAIN * self.trust).exp() * cosines[..., -1] + learned[..., 0]
        return [row[: len(each.options)] for row, each in zip(logits, readings, strict=True)]

    def _spread(self, directions: Tensor) -> Tensor:
        """With entries of about unit size, less those dropped for this prompt."""
        scale: Tensor = self.wanted.out_features**0.5 * directions
        return scale * self._kept(EMBEDDING_DROPOUT, len(directions), 1, directions.shape[-1]) / (1 - EMBEDDING_DROPOUT)

    def _bags(self, readings: Sequence[Reading], slots: int) -> Tensor:
        rows = [
            row for each in readings for part in (each.terms, each.relations) for row in (*part, *[()] * slots)[:slots]
        ]
        indices, starts = list(chain(*rows)), [0, *accumulate(map(len, rows[:-1]))]
        bags = self.hashed(
            *(torch.from_numpy(np.array(each, np.int64)).to(self.trust.device) for each in (indices, starts))
        )
        terms, relations = bags.view(len(readings), 2, slots, WIDTH).unbind(1)
        kept = self._kept(TERMS_DROPOUT, len(readings), slots, 1) / (1 - TERMS_DROPOUT)
        summed: Tensor = _TERMS_GAIN * kept * terms + _RELATIONS_GAIN * relations
        return summed

    def _kept(self, dropout: float, *shape: int) -> Tensor | float:
        if not (self.training and torch.is_grad_enabled()):
            return 1 - dropout
        return (torch.rand(shape) >= dropout).to(self.trust.device)


def _padded_pairs(readings: Sequence[Reading], shape: Sequence[int]) -> Tensor:
    padded = np.zeros((*shape, PAIR_FEATURES), np.float32)
    for row, reading in zip(padded, readings, strict=True):
        options, slots = len(reading.options), len(reading.slots)
        row[:options, :slots], row[:options, -1] = reading.pairs[:, :-1], reading.pairs[:, -1]
    return torch.from_numpy(padded)
