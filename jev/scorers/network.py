"""A pretrained network with its tokenizer and its LoRA adapter."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import safetensors.torch
from peft import LoraConfig, PeftModel, get_peft_model, get_peft_model_state_dict
from torch import Tensor, nn
from transformers import AutoTokenizer

from jevctl.errors import UsageError
from jevctl.jev.models import ADAPTER_WEIGHTS_FILE, Model

_UNADAPTED = ("pooler", "lm_head")  # the one is not used, and the other is as large as the vocabulary


@contextmanager
def loading(model: Model) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
        cause = f"cannot load {model.adapter_folder or model.base.name}: {error}"
        raise UsageError(cause, "Check that its files are whole, and that it is an encoder or a causal LM.") from None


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


def save_tensors(tensors: dict[str, Tensor], file: Path) -> None:
    file.write_bytes(safetensors.torch.save(tensors, {"format": "pt"}))  # save_file would make it private
