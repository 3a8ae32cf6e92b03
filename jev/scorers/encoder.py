"""The default scorer: a text encoder that reads each turn and each option once, and a head that compares them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from jevctl.jev.decisions import Prompt
from jevctl.jev.models import HEAD_FILE, Model
from jevctl.jev.scorers.embedder import Embedder, Encoder
from jevctl.jev.scorers.head import Embedded, Head
from jevctl.jev.scorers.minilm import is_minilm, load_minilm
from jevctl.jev.scorers.reading import Reading, read
from jevctl.jev.scorers.scorer import Scorer, loading, save_tensors
from jevctl.jev.words import Turn

# LoRA adapts how people's words are read. All else is read by the base, so its embeddings outlast training.
_ADAPTED_ROLES = ("user", "text")
_MOST_KEPT = 50_000  # embeddings, in a model that may serve for ever


class EncoderScorer(Scorer):
    def __init__(self, model: Model, device: torch.device, rank: int | None) -> None:
        """With a `rank` it can be trained."""
        self._base_name, self.adapter = model.base.name, nn.ParameterList()
        plain: Encoder
        adapted: Encoder
        with loading(model):
            if rank is None and is_minilm(model):
                plain, adapted = load_minilm(model, device)
            else:
                from jevctl.jev.scorers.network import adapter_weights, load_encoder  # slow to import

                plain, adapted = load_encoder(model, device, rank)
                self._network = adapted.network
                self.adapter = adapter_weights(self._network)
            self.head = Head(plain.size).to(device)
            if model.adapter_folder:
                self.head.load_state_dict(safetensors.torch.load_file(model.adapter_folder / HEAD_FILE))
        most_kept = None if rank else _MOST_KEPT
        self._plain, self._adapted = (Embedder(each, device, most_kept) for each in (plain, adapted))
        self.caches = {"plain": self._plain, "adapted": self._adapted}
        self._read: Callable[..., Reading] = read
        self._trains = rank is not None

    def logits(self, prompts: Sequence[Prompt]) -> list[Tensor]:
        readings = [self._reading(prompt) for prompt in prompts]
        learning = torch.is_grad_enabled() and any(weight.requires_grad for weight in self.adapter[:1])
        adapted = self._adapted.embed(_texts(readings, adapted=True)) if learning else self._adapted

        def embedding(turn: Turn) -> Tensor:
            return (adapted if turn.role in _ADAPTED_ROLES else self._plain)[turn.text]

        def embedded(reading: Reading) -> Embedded:
            slots = [sum(map(embedding, rest), embedding(first)) for first, *rest in reading.slots]
            return Embedded(reading, torch.stack(slots), torch.stack([self._plain[text] for text in reading.options]))

        found: dict[int, Tensor] = {}
        for indices in _alike(readings):
            found.update(zip(indices, self.head([embedded(readings[index]) for index in indices]), strict=True))
        return [found[index][_ranks(prompt)] for index, prompt in enumerate(prompts)]

    def prepare(self, prompts: Sequence[Prompt]) -> None:
        if self._trains:
            self._read = cache(read)
        readings = [self._reading(prompt) for prompt in prompts]
        self._plain.keep(text for each in readings for text in each.options)
        if self._trains:  # otherwise a turn is read when it comes, as in use, so that latency is not flattered
            self._plain.keep(_texts(readings, adapted=False))
            self._adapted.keep(_texts(readings, adapted=True))

    def forget(self) -> None:
        self._adapted.kept.clear()

    def save(self, folder: Path) -> None:
        from jevctl.jev.scorers.network import save_adapter

        save_adapter(self._network, self._base_name, folder)
        save_tensors(self.head.state_dict(), folder / HEAD_FILE)

    def _reading(self, prompt: Prompt) -> Reading:
        """With the options sorted, so that their order can change nothing."""
        return self._read(prompt.state, prompt.question, tuple(sorted(prompt.options.items())))


def _ranks(prompt: Prompt) -> list[int]:
    rank = {name: number for number, name in enumerate(sorted(prompt.options))}
    return [rank[name] for name in prompt.options]


def _texts(readings: Sequence[Reading], adapted: bool) -> Iterator[str]:
    turns = (turn for reading in readings for slot in reading.slots for turn in slot)
    return (turn.text for turn in turns if (turn.role in _ADAPTED_ROLES) == adapted)


def _alike(readings: Sequence[Reading]) -> Iterator[list[int]]:
    """Groups that need little padding."""

    def size(index: int) -> bool:
        return len(readings[index].options) > 24

    return (list(group) for _, group in groupby(sorted(range(len(readings)), key=size), size))
