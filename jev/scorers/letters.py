"""The paper's scorer: a causal LM's next-token probabilities over the letters that label the options."""

from collections import deque
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, DynamicCache

from jevctl.errors import UsageError
from jevctl.jev.decisions import Prompt
from jevctl.jev.models import Model
from jevctl.jev.scorers.network import adapter_weights, load_tokenizer, save_adapter, with_adapter
from jevctl.jev.scorers.scorer import Scorer, loading
from jevctl.llm.tournament import tournament

LETTERS = ascii_uppercase + ascii_lowercase
_PREFIXES_KEPT = 6  # a tournament's chunks and final, and the arguments' questions between two of them


class _Prefix(NamedTuple):
    tokens: list[int]
    cache: Any


class LetterScorer(Scorer):
    most_options = len(LETTERS)

    def __init__(self, model: Model, device: torch.device, rank: int | None) -> None:
        """With a `rank` it can be trained."""
        with loading(model):
            self._tokenizer = load_tokenizer(model)
            dtype = torch.bfloat16 if device.type == "cuda" and torch.cuda.is_bf16_supported() else torch.float32
            base: Any = AutoModelForCausalLM.from_pretrained(model.base_folder, dtype=dtype).requires_grad_(False)
            self._network = with_adapter(base, model, "CAUSAL_LM", rank).to(device).eval()
        labels = [self._tokenizer.encode(f" {letter}", add_special_tokens=False) for letter in LETTERS]
        if any(len(label) != 1 for label in labels):
            raise UsageError(f"{model.base.name} has no single token for each letter", "Use another causal LM.")
        self._labels, self._base_name = [label for (label,) in labels], model.base.name
        self.adapter, self.head = adapter_weights(self._network), nn.Module()
        self.most_tokens: int = base.config.max_position_embeddings
        self._prefixes: deque[_Prefix] = deque(maxlen=_PREFIXES_KEPT)

    def logits(self, prompts: Sequence[Prompt]) -> list[Tensor]:
        return [
            self._read_out(each, list(each.options)) if self._fits(each) else self._play_off(each) for each in prompts
        ]

    def prepare(self, prompts: Sequence[Prompt]) -> None:
        """Finds a prompt that is too long before any work is spent."""
        for prompt in prompts:
            self._tokens(prompt, list(prompt.options)[: len(LETTERS)])

    def forget(self) -> None:
        self._prefixes.clear()

    def save(self, folder: Path) -> None:
        save_adapter(self._network, self._base_name, folder)

    def _fits(self, prompt: Prompt) -> bool:
        return len(prompt.options) <= len(LETTERS)

    def _play_off(self, prompt: Prompt) -> Tensor:
        def weigh(names: Sequence[str]) -> list[float]:
            return self._read_out(prompt, names).double().softmax(0).tolist()

        return torch.tensor(tournament(list(prompt.options), len(LETTERS), weigh), dtype=torch.float64).log()

    def _read_out(self, prompt: Prompt, names: Sequence[str]) -> Tensor:
        tokens = self._tokens(prompt, names)
        cache = None if torch.is_grad_enabled() else self._resume(tokens)
        new = torch.tensor([tokens[cache.get_seq_length() if cache else 0 :]], device=self._network.device)
        said = self._network(input_ids=new, cache=cache, use_cache=cache is not None, logits_to_keep=1)
        if cache is not None and cache.get_seq_length() == len(tokens):  # not every architecture fills it
            self._prefixes.append(_Prefix(tokens, cache))
        logits: Tensor = said.logits[0, -1, self._labels[: len(names)]].float()
        return logits

    def _resume(self, tokens: list[int]) -> Any:
        """The keys and values of an earlier prompt that began like this one, if it was mostly the same."""
        shared = [sum(takewhile(bool, map(eq, each.tokens, tokens[:-1]))) for each in self._prefixes]
        best = max(range(len(shared)), key=shared.__getitem__, default=None)
        if best is None or 2 * shared[best] < len(self._prefixes[best].tokens):
            return DynamicCache()
        earlier = self._prefixes[best]
        del self._prefixes[best]
        if surplus := len(earlier.tokens) - shared[best]:
            earlier.cache.crop(-surplus)
        return earlier.cache

    def _tokens(self, prompt: Prompt, names: Sequence[str]) -> list[int]:
        """The options come first: they stay the same from step to step, while the history grows."""
        listed = (f"{letter}. {name}: {prompt.options[name]}" for letter, name in zip(LETTERS, names, strict=False))
        text = "Options:\n{}\n\n{}\n\n{}\nAnswer:".format("\n".join(listed), prompt.state, prompt.question)
        tokens: list[int] = self._tokenizer(text, split_special_tokens=True)["input_ids"]
        if len(tokens) > self.most_tokens:
            cause = f"a prompt has {len(tokens)} tokens, and the limit is {self.most_tokens}: {prompt.state[:60]!r}…"
            raise UsageError(cause, "Shorten it, or use the default encoder, which reads a history of any length.")
        return tokens
