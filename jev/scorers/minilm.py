"""The default encoder, for a model that is used and not trained.

It gives the very numbers that transformers and PEFT do, which take several seconds to import.
"""

from collections.abc import Sequence

import torch
from msgspec import Struct
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention

from jevctl.jev.models import ADAPTER_CONFIG_FILE, ADAPTER_WEIGHTS_FILE, DEFAULT_BASE, Model, read_part
from jevctl.jev.scorers.embedder import PIECE_TOKENS

_TOKENIZER_FILE = "tokenizer.json"
_LAYERS, _HEADS, _EPSILON = 6, 12, 1e-12
_LINEAR = [
    f"encoder.layer.{layer}.{name}"
    for layer in range(_LAYERS)
    for name in (
        *(f"attention.self.{part}" for part in ("query", "key", "value")),
        *(f"{part}.dense" for part in ("attention.output", "intermediate", "output")),
    )
]


class _Lora(Struct):
    r: int
    lora_alpha: float


def is_minilm(model: Model) -> bool:
    return model.base.weights == DEFAULT_BASE.weights and (model.base_folder / _TOKENIZER_FILE).is_file()


def load_minilm(model: Model, device: torch.device) -> tuple["MiniLM", "MiniLM"]:
    """Without the model's adapter, and with it."""
    try:
        tokenizer = Tokenizer.from_file(str(model.base_folder / _TOKENIZER_FILE))
    except Exception as error:  # it raises no narrower kind
        raise ValueError(f"{_TOKENIZER_FILE}: {error}") from None
    tokenizer.no_padding()
    tokenizer.enable_truncation(PIECE_TOKENS)
    weights = load_file(model.base_folder / "model.safetensors", str(device))
    plain = MiniLM(tokenizer, weights, {}, 0.0)
    if not model.adapter_folder:
        return plain, plain
    lora = read_part(model.adapter_folder / ADAPTER_CONFIG_FILE, _Lora)
    saved, adapter = load_file(model.adapter_folder / ADAPTER_WEIGHTS_FILE, str(device)), {}
    for name in _LINEAR:
        down, up = (saved.get(f"base_model.model.{name}.lora_{part}.weight") for part in "AB")
        outputs, inputs = weights[f"{name}.weight"].shape
        if down is None or up is None or (*down.shape, *up.shape) != (lora.r, inputs, outputs, lora.r):
            raise ValueError(f"the adapter does not fit {name}")
        adapter[name] = down.float(), up.float()
    return plain, MiniLM(tokenizer, weights, adapter, lora.lora_alpha / lora.r)


class MiniLM:
    size = 384

    def __init__(
        self, tokenizer: Tokenizer, weights: dict[str, Tensor], adapter: dict[str, tuple[Tensor, Tensor]], scale: float
    ) -> None:
        self._tokenizer, self._weights, self._adapter, self._scale = tokenizer, weights, adapter, scale

    def pieces(self, texts: Sequence[str]) -> list[tuple[str, list[int]]]:
        encoded = zip(texts, map(self._tokenizer.encode, texts), strict=True)
        return [(text, piece.ids) for text, first in encoded for piece in (first, *first.overflowing)]

    def sums(self, pieces: Sequence[list[int]]) -> Tensor:
        words, kinds, places = (
            self._weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "token_type", "position")
        )
        length = max(map(len, pieces))
        ids = torch.tensor([piece + [0] * (length - len(piece)) for piece in pieces], device=words.device)
        real = torch.tensor([[place < len(piece) for place in range(length)] for piece in pieces], device=words.device)
        mask = None if real.all() else real[:, None, None]
        tokens = self._norm("embeddings", words[ids] + kinds[0] + places[:length])
        for layer in range(_LAYERS):
            tokens = self._layer(f"encoder.layer.{layer}", tokens, mask)
        return (tokens * real[..., None]).sum(1)

    def _layer(self, name: str, tokens: Tensor, mask: Tensor | None) -> Tensor:
        query, key, value = (
            self._linear(f"{name}.attention.self.{part}", tokens).unflatten(-1, (_HEADS, -1)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = scaled_dot_product_attention(query, key, value, mask, scale=query.shape[-1] ** -0.5)
        tokens = self._added(f"{name}.attention.output", attended.transpose(1, 2).flatten(2), tokens)
        return self._added(f"{name}.output", gelu(self._linear(f"{name}.intermediate.dense", tokens)), tokens)

    def _added(self, name: str, change: Tensor, tokens: Tensor) -> Tensor:
        return self._norm(name, self._linear(f"{name}.dense", change) + tokens)

    def _linear(self, name: str, tokens: Tensor) -> Tensor:
        result = linear(tokens, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])
        if not self._adapter:
            return result
        down, up = self._adapter[name]
        return result + linear(linear(tokens, down), up) * self._scale

    def _norm(self, name: str, tokens: Tensor) -> Tensor:
        weight, bias = self._weights[f"{name}.LayerNorm.weight"], self._weights[f"{name}.LayerNorm.bias"]
        return layer_norm(tokens, weight.shape, weight, bias, _EPSILON)
