"""A pretrained network with its tokenizer and its LoRA adapter, by transformers and PEFT."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import LoraConfig, PeftModel, get_peft_model, get_peft_model_state_dict
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from jevctl.errors import UsageError
from jevctl.jev.models import ADAPTER_WEIGHTS_FILE, Model
from jevctl.jev.scorers.embedder import PIECE_TOKENS
from jevctl.jev.scorers.scorer import save_tensors

_UNADAPTED = ("pooler", "lm_head")  # the one is not used, and the other is as large as the vocabulary


class PretrainedEncoder(NamedTuple):
    network: Any
    tokenizer: Any

    @property
    def size(self) -> int:
        return int(self.network.config.hidden_size)

    def pieces(self, texts: Sequence[str]) -> list[tuple[str, list[int]]]:
        limit = min(PIECE_TOKENS, self.tokenizer.model_max_length)
        encoded = self.tokenizer(texts, truncation=True, max_length=limit, return_overflowing_tokens=True)
        owners = (texts[index] for index in encoded["overflow_to_sample_mapping"])
        return list(zip(owners, encoded["input_ids"], strict=True))

    def sums(self, pieces: Sequence[list[int]]) -> Tensor:
        batch = self.tokenizer.pad({"input_ids": pieces}, return_tensors="pt").to(self.network.device)
        sums: Tensor = (self.network(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
        return sums


def load_encoder(model: Model, device: torch.device, rank: int | None) -> tuple[PretrainedEncoder, PretrainedEncoder]:
    """Without the adapter, and with it. The two share their weights."""
    tokenizer = load_tokenizer(model)
    base = AutoModel.from_pretrained(model.base_folder, dtype=torch.float32).to(device).requires_grad_(False)
    twin = copy.deepcopy(base, {id(weight): weight for weight in base.parameters()})
    adapted = with_adapter(twin, model, "FEATURE_EXTRACTION", rank)
    return PretrainedEncoder(base.eval(), tokenizer), PretrainedEncoder(adapted.eval(), tokenizer)  # dropout is slow


def load_tokenizer(model: Model) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(model.base_folder)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # transformers makes up an empty one
        raise UsageError(f"{model.base_folder} has no tokenizer", "Copy the model's tokenizer.json there too.")
    return tokenizer


def with_adapter(network: Any, model: Model, task: str, new_rank: int | None) -> Any:
    """The model's own adapter; or else a new one, if it is to be trained."""
    if model.adapter_folder:
        return PeftModel.from_pretrained(network, model.adapter_folder, is_trainable=new_rank is not None)
    if new_rank is None:
        return network
    linear = (name for name, layer in network.named_modules() if isinstance(layer, nn.Linear))
    layers = [name for name in linear if not any(part in name for part in _UNADAPTED)]
    config = LoraConfig(task_type=task, r=new_rank, lora_alpha=2 * new_rank, target_modules=layers)
    return get_peft_model(network, config)


def adapter_weights(network: Any) -> nn.ParameterList:
    return nn.ParameterList(weight for name, weight in network.named_parameters() if "lora_" in name)


def save_adapter(network: Any, base_name: str, folder: Path) -> None:
    # PEFT's own save would record the base's path, and list the target modules in a varying order.
    config = copy.copy(network.peft_config["default"])
    config.base_model_name_or_path = base_name
    config.target_modules = sorted(config.target_modules)
    config.inference_mode = True
    config.save_pretrained(folder)
    save_tensors(get_peft_model_state_dict(network, save_embedding_layers=False), folder / ADAPTER_WEIGHTS_FILE)
