"""The default scorer: a text encoder with LoRA, which compares the state with each option."""

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from peft import LoraConfig, PeftModel, get_peft_model, get_peft_model_state_dict
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from jevctl.errors import UsageError
from jevctl.jev.decisions import Prompt
from jevctl.jev.models import ADAPTER_WEIGHTS_FILE, Model

SCALE = 20.0  # from cosines to logits; sentence encoders are trained at this scale
PIECE_TOKENS = 256  # they are also trained on short texts, and attention's cost is quadratic
PASS_TOKENS = 512  # small passes over pieces of like length spend little on padding


class EncoderScorer:
    def __init__(self, model: Model, device: torch.device, *, trainable: bool) -> None:
        try:
            self._tokenizer: Any = AutoTokenizer.from_pretrained(model.base_folder)
            self._network = _load_network(model, trainable).to(device).eval()  # dropout is slow on a CPU
        except (OSError, ValueError, safetensors.SafetensorError) as error:
            cause = f"cannot load {model.adapter_folder or model.base.name}: {error}"
            raise UsageError(cause, "Check that its files are whole, and that it is a text encoder.") from None
        if len(self._tokenizer) <= len(self._tokenizer.all_special_ids):  # transformers makes up an empty one
            raise UsageError(f"{model.base_folder} has no tokenizer", "Copy the model's tokenizer.json there too.")
        self._base_name = model.base.name
        self._device = device
        self._cache: dict[str, Tensor] = {}

    def logits(self, prompts: Sequence[Prompt]) -> list[Tensor]:
        states = self._embed([f"{prompt.state}\n{prompt.question}" for prompt in prompts])
        options = self._embed_options(prompts)
        return [
            SCALE * torch.stack([options[text] for text in _option_texts(prompt)]) @ state
            for prompt, state in zip(prompts, states, strict=True)
        ]

    def prepare(self, prompts: Sequence[Prompt]) -> None:
        with torch.no_grad():
            self._embed_options(prompts)

    def trainable(self) -> nn.ParameterList:
        return nn.ParameterList(weight for weight in self._network.parameters() if weight.requires_grad)

    def save(self, folder: Path) -> None:
        # PEFT's own save would record the base's path, and list the target modules in a varying order.
        config = copy.copy(self._network.peft_config["default"])
        config.base_model_name_or_path = self._base_name
        config.target_modules = sorted(config.target_modules)
        config.inference_mode = True
        config.save_pretrained(folder)
        weights = get_peft_model_state_dict(self._network, save_embedding_layers=False)
        (folder / ADAPTER_WEIGHTS_FILE).write_bytes(safetensors.torch.save(weights, {"format": "pt"}))

    def _embed_options(self, prompts: Sequence[Prompt]) -> dict[str, Tensor]:
        known = self._cache
        if torch.is_grad_enabled():  # the weights are about to change
            known, self._cache = {}, {}
        if new := sorted({text for each in prompts for text in _option_texts(each) if text not in known}):
            known.update(zip(new, self._embed(new), strict=True))
        return known

    def _embed(self, texts: list[str]) -> Tensor:
        """The direction of the mean of all a text's tokens. A long text is read in pieces, never cut."""
        limit = min(PIECE_TOKENS, self._tokenizer.model_max_length)
        encoded = self._tokenizer(texts, truncation=True, max_length=limit, return_overflowing_tokens=True)
        pieces, owners = encoded["input_ids"], encoded["overflow_to_sample_mapping"]
        sums: list[list[Tensor]] = [[] for _ in texts]
        for group in _passes(pieces):
            batch = self._tokenizer.pad({"input_ids": [pieces[index] for index in group]}, return_tensors="pt")
            tokens = self._network(**batch.to(self._device)).last_hidden_state
            for index, total in zip(group, (tokens * batch["attention_mask"][..., None]).sum(1), strict=True):
                sums[owners[index]].append(total)
        return nn.functional.normalize(torch.stack([torch.stack(each).sum(0) for each in sums]))


def _load_network(model: Model, trainable: bool) -> Any:
    network = AutoModel.from_pretrained(model.base_folder, dtype=torch.float32)
    if model.adapter_folder:
        return PeftModel.from_pretrained(network, model.adapter_folder, is_trainable=trainable)
    if not trainable:
        return network
    # Every linear layer but the pooler, whose output is not used.
    layers = [name for name, layer in network.named_modules() if isinstance(layer, nn.Linear) and "pooler" not in name]
    return get_peft_model(
        network, LoraConfig(task_type="FEATURE_EXTRACTION", r=16, lora_alpha=32, target_modules=layers)
    )


def _option_texts(prompt: Prompt) -> list[str]:
    return [f"{name}: {description}" for name, description in prompt.options.items()]


def _passes(pieces: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """The pieces' indices, longest first, in groups that fit a forward pass."""
    order = sorted(range(len(pieces)), key=lambda index: -len(pieces[index]))
    start = 0
    while start < len(order):
        end = start + PASS_TOKENS // len(pieces[order[start]])
        yield order[start:end]
        start = end
