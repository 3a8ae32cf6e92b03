"""Finding the model that a name stands for, and the very base model that it was trained on."""

import logging
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import msgspec
from blake3 import blake3

from jevctl import job, places
from jevctl.errors import UsageError
from jevctl.jev.training.settings import Settings

CARD_FILE = "jev.json"
ADAPTER_CONFIG_FILE = "adapter_config.json"
ADAPTER_WEIGHTS_FILE = "adapter_model.safetensors"
HEAD_FILE = "head.safetensors"
SEEN_FILE = "seen.json"
THRESHOLDS_FILE = "thresholds.json"

Kind = Literal["encoder", "letters"]
Part = TypeVar("Part")
_COPY_IT = "Copy the whole folder that `jevctl jev train` wrote."


class Base(msgspec.Struct, frozen=True):
    name: str
    weights: str  # BLAKE3 of its weight files


DEFAULT_BASE = Base(
    "sentence-transformers/all-MiniLM-L6-v2", "8087e9bf97c265f8435ed268733ecf3791825ad24850fd5d84d89e32ee3a589a"
)


class Card(msgspec.Struct, frozen=True):
    """What a trained model says of itself. A PEFT adapter alone would load on any base of the right shape."""

    scorer: Kind
    base: Base
    stages: tuple[Settings, ...]


class Model(NamedTuple):
    base: Base
    base_folder: Path
    adapter_folder: Path | None = None
    stages: tuple[Settings, ...] = ()

    @property
    def scorer(self) -> Kind:
        """A causal LM is read out by letters."""
        config = read_part(self.base_folder / "config.json", _Config)
        return (
            "letters" if any(name.endswith(("CausalLM", "LMHeadModel")) for name in config.architectures) else "encoder"
        )


class _Config(msgspec.Struct):
    architectures: list[str] = []


def find_model(name: str | None, base_name: str | None = None) -> Model:
    """A base model or a trained one; without a name, the default base. `base_name` says where a base now lies."""
    folder = _folder(name) if name else _among_assets(DEFAULT_BASE) or _folder(DEFAULT_BASE.name)
    if (folder / CARD_FILE).exists():
        card = _read_card(folder)
        return Model(card.base, _base_folder(card.base, base_name), folder, card.stages)
    if base_name:
        raise UsageError("--base applies only to a trained model", "Name a base model with --model.")
    weights = _hash_weights(folder)
    if weights is None:
        hint = "Name a folder that `jevctl jev train` wrote, or an encoder with config.json and safetensors weights."
        raise UsageError(f"{name} holds no model", hint)
    if weights == DEFAULT_BASE.weights:
        return Model(DEFAULT_BASE, folder)  # whatever the folder is called, this name finds it anywhere
    # A job's paths differ from ring to ring, so they must stay out of what it writes.
    lasting_name = str(folder.resolve()) if folder == Path(name or "") and not job.in_ring() else name
    return Model(Base(lasting_name or DEFAULT_BASE.name, weights), folder)


def read_part(file: Path, kind: type[Part]) -> Part:
    try:
        return msgspec.json.decode(file.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError) as error:
        raise UsageError(f"cannot read {file}: {error}", _COPY_IT) from None


def write_part(file: Path, part: object, indent: int = 2) -> None:
    file.write_bytes(msgspec.json.format(msgspec.json.encode(part, order="deterministic"), indent=indent) + b"\n")


def _read_card(folder: Path) -> Card:
    for file in ADAPTER_CONFIG_FILE, ADAPTER_WEIGHTS_FILE:
        if not (folder / file).is_file():
            raise UsageError(f"{folder} has no {file}", _COPY_IT)
    return read_part(folder / CARD_FILE, Card)


def _base_folder(base: Base, name: str | None) -> Path:
    if not name and (asset := _among_assets(base)):
        return asset
    trained_on = f"the model was trained on {base.name} (weights {base.weights[:12]})"
    hint = "Add that base model to the node's assets." if job.in_ring() else "Name that base model with --base."
    try:
        folder = _folder(name or base.name)
    except UsageError as error:
        raise UsageError(f"{trained_on}, but {error.cause}", hint) from None
    if _hash_weights(folder) != base.weights:
        raise UsageError(f"{trained_on}, but {name or folder} has other weights", hint)
    return folder


def _among_assets(base: Base) -> Path | None:
    return next((each for each in places.named_folders().values() if _hash_weights(each) == base.weights), None)


def _hash_weights(folder: Path) -> str | None:
    files = sorted(folder.glob("model*.safetensors"))
    if not (files and (folder / "config.json").is_file()):
        return None
    hasher = blake3()
    for file in files:
        with file.open("rb") as weights:
            while block := weights.read(1 << 20):
                hasher.update(block)
    return hasher.hexdigest()


def _folder(name: str) -> Path:
    if folder := places.named_folders().get(name) or places.find(Path(name)):
        return folder
    hint = "Name a folder, or a Hugging Face model as org/name."
    if job.in_ring():
        names = ", ".join(places.named_folders()) or "this node has none"
        hint = f'Name an asset or a needed node ({names}). An asset looks like encoder = "hf://{DEFAULT_BASE.name}".'
    if name.count("/") != 1 or name.startswith((".", "/")) or name.endswith("/"):
        raise UsageError(f"there is no model {name}", hint)

    if job.in_ring():
        logging.getLogger(__name__).warning("%s is not an asset, so the ring's lock does not cover it. %s", name, hint)

    from huggingface_hub import snapshot_download  # slow to import, and a folder does not need it

    wanted = ["config.json", "model*.safetensors*", "*token*.json", "vocab.*", "merges.txt", "*.model"]
    try:
        return Path(snapshot_download(name, allow_patterns=wanted))
    except Exception as error:  # the client raises many unrelated kinds: its own, its HTTP library's, the system's
        raise UsageError(f"{name} is no folder, and could not be downloaded ({type(error).__name__})", hint) from None
