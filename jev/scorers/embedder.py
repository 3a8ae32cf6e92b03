"""Texts to vectors, each the sum of its tokens, and each made once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

PIECE_TOKENS = 256  # sentence encoders are trained on short texts, and attention's cost is quadratic
PASS_TOKENS = 512  # small passes over pieces of like length spend little on padding


class Embedder:
    def __init__(self, network: Any, tokenizer: Any, most_kept: int | None) -> None:
        self._network, self._tokenizer, self._most_kept = network, tokenizer, most_kept
        self.kept: dict[str, Tensor] = {}

    def __getitem__(self, text: str) -> Tensor:
        """A new text is read alone, since its neighbours in a pass would change the rounding."""
        if text not in self.kept:
            self.keep([text])
        return self.kept[text]

    @torch.no_grad()
    def keep(self, texts: Iterable[str]) -> None:
        if self._most_kept and len(self.kept) > self._most_kept:
            self.kept.clear()
        self.kept |= self.embed(text for text in texts if text not in self.kept)

    def embed(self, texts: Iterable[str]) -> dict[str, Tensor]:
        """A long text is read in pieces, and never cut."""
        if not (distinct := sorted(set(texts))):
            return {}
        limit = min(PIECE_TOKENS, self._tokenizer.model_max_length)
        encoded = self._tokenizer(distinct, truncation=True, max_length=limit, return_overflowing_tokens=True)
        pieces, owners = encoded["input_ids"], encoded["overflow_to_sample_mapping"]
        sums: dict[str, Tensor] = {}
        for group in _passes(pieces):
            batch = self._tokenizer.pad({"input_ids": [pieces[index] for index in group]}, return_tensors="pt")
            tokens = self._network(**batch.to(self._network.device)).last_hidden_state
            for index, total in zip(group, (tokens * batch["attention_mask"][..., None]).sum(1), strict=True):
                text = distinct[owners[index]]
                sums[text] = sums[text] + total if text in sums else total
        return sums


def _passes(pieces: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """The pieces' indices, longest first, in groups that fit a forward pass."""
    order = sorted(range(len(pieces)), key=lambda index: -len(pieces[index]))
    start = 0
    while start < len(order):
        end = start + PASS_TOKENS // len(pieces[order[start]])
        yield order[start:end]
        start = end
