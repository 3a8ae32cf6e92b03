"""Tasks. A task's key hashes all that it can read, and nothing else: no name of a node, ring or view."""

from functools import cached_property
from typing import Any

from msgspec import Struct

from jevctl.controller.core.keys import canonical, key_of


class Recipe(Struct, frozen=True):
    """Everything that a training depends on. Folders and the environment are given by their hashes."""

    code: str
    command: tuple[str, ...]
    output: str | None
    params: dict[str, Any]
    ablate: tuple[str, ...]
    train_seed: int
    inputs: str | None
    assets: dict[str, str]
    needs: dict[str, str]
    environment: str
    env: dict[str, str]

    def differences(self, other: "Recipe") -> tuple[str, ...]:
        # By their bytes, since Python takes 1, 1.0 and True for equal.
        fields = self.__struct_fields__
        return tuple(name for name in fields if canonical(getattr(self, name)) != canonical(getattr(other, name)))


class Change(Struct, frozen=True):
    """A change of recipe that a person accepted in mid-training."""

    ring: str
    step: int
    fields: tuple[str, ...]
    previous_key: str


class Training(Struct, frozen=True, dict=True, tag_field="kind", tag="train"):
    recipe: Recipe
    accepted: tuple[Change, ...] = ()  # in the key, so that such weights never stand in for a clean training

    @cached_property
    def key(self) -> str:
        return key_of(self)


class Checkpoint(Struct, frozen=True):
    step: int
    hash: str
    pinned: bool = False


class Maker(Struct, frozen=True):
    """Where an output was made."""

    ring: str
    node: str


class Output(Struct, frozen=True):
    tree: str
    maker: Maker


class Progress(Struct, frozen=True):
    """How far a training has come: what one ring hands to the next."""

    training: Training
    checkpoints: tuple[Checkpoint, ...] = ()  # by rising step
    weights: Output | None = None
