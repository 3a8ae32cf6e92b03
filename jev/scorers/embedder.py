"""Texts to vectors, each the sum of its tokens, and each made once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

import torch
from torch import Tensor

PIECE_TOKENS = 256  # sentence encoders are trained on short texts, and attention's cost is quadratic
PASS_TOKENS = 512  # small passes over pieces of like length spend little on padding


class Encoder(Protocol):
    @property
    def size(self) -> int:
        """Of a vector."""

    def pieces(self, texts: Sequence[str]) -> list[tuple[str, list[int]]]:
        """Each text with its tokens; a long one again for each further piece."""

    def sums(self, pieces: Sequence[list[int]]) -> Tensor:
        """For each piece the sum of its tokens' vectors, in one pass."""


class Embedder:
    def __init__(self, encoder: Encoder, device: torch.device, most_kept: int | None) -> None:
        self._encoder, self._device, self._most_kept = encoder, device, most_kept
        self.kept: dict[str, Tensor] = {}

    def __getitem__(self, text: str) -> Tensor:
        """A new text is read alone, since its neighbours in a pass would change the rounding."""
        if text not in self.kept:
            self.keep([text])
        return self.kept[text]

    def state_dict(self) -> dict[str, Any]:
        vectors = torch.stack(list(self.kept.values())) if self.kept else torch.empty(0)
        return {"texts": list(self.kept), "vectors": vectors}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.kept = dict(zip(state["texts"], state["vectors"].to(self._device), strict=True))

    @torch.no_grad()
    def keep(self, texts: Iterable[str]) -> None:
        if self._most_kept and len(self.kept) > self._most_kept:
            self.kept.clear()
        self.kept |= self.embed(text for text in texts if text not in self.kept)

    def embed(self, texts: Iterable[str]) -> dict[str, Tensor]:
        """A long text is read in pieces, and never cut."""
        if not (distinct := sorted(set(texts))):
            return {}
        owners, pieces = zip(*self._encoder.pieces(distinct), strict=True)
        sums: dict[str, Tensor] = {}
        for group in _passes(pieces):
            for index, total in zip(group, self._encoder.sums([pieces[index] for index in group]), strict=True):
                text = owners[index]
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
