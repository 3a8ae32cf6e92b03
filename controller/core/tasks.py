"""Tasks. A task's key hashes all that it can read, and nothing else: no name of a node, ring or view."""

from functools import cached_property
from typing import Any, Literal

from msgspec import Struct

from jevctl.controller.core.keys import canonical, key_of
from jevctl.controller.core.offspring import Proposal, Ruling, Stint
from jevctl.ledger.hashing import digest
from jevctl.ledger.trees import HEADER

NOTHING = digest(HEADER.encode())  # the tree of an empty folder

Occasion = Literal["promotion", "guard", "unfinished", "inherited", "goal"]


class Recipe(Struct, frozen=True):
    """What any job depends on. Folders and the environment are given by their hashes."""

    code: str
    command: tuple[str, ...]
    environment: str
    env: dict[str, str]
    inputs: str | None
    seed: int  # the train, sample or scorer seed
    output: str | None = None
    params: dict[str, Any] = {}
    ablate: tuple[str, ...] = ()
    assets: dict[str, str] = {}
    needs: dict[str, str] = {}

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


class _Task(Struct, frozen=True, dict=True, tag_field="kind"):
    @cached_property
    def key(self) -> str:
        return key_of(self)


class Training(_Task, frozen=True, tag="train"):
    recipe: Recipe
    accepted: tuple[Change, ...] = ()  # in the key, so that such weights never stand in for a clean training
    cold: bool = False  # a deliberate second training, to see whether the first can be repeated


class Prediction(_Task, frozen=True, tag="predict"):
    recipe: Recipe
    weights: str | None


class Scoring(_Task, frozen=True, tag="score"):
    recipe: Recipe
    predictions: str
    truth: str


class Engineering(_Task, frozen=True, tag="engineer"):
    """The one task that is named: its answer is never the same twice, so it is never reused."""

    recipe: Recipe
    ring: str
    node: str
    parent: str


class Review(_Task, frozen=True, tag="review"):
    recipe: Recipe
    occasion: Occasion
    goal: str
    prompts: tuple[str | None, str | None]  # the review's, and the engineers'
    proposal: Proposal
    parent: Proposal | None
    stints: tuple[Stint, ...]
    weights: str | None  # the parent's, where it is what the node inherits that is in question
    predictions: str | None


Task = Training | Prediction | Scoring | Engineering | Review


def kind_of(task: Task) -> str:
    return str(task.__struct_config__.tag)


class Checkpoint(Struct, frozen=True):
    step: int
    hash: str
    pinned: bool = False


class Maker(Struct, frozen=True):
    """Where an output was made."""

    ring: str
    node: str


class Measure(Struct, frozen=True):
    """What a scorer said. Its items stay in the store."""

    score: float
    items: int | None = None
    metrics: dict[str, float] = {}


class Output(Struct, frozen=True):
    tree: str
    maker: Maker
    seconds: float  # to make it from nothing, over all rings
    measure: Measure | None = None
    ruling: Ruling | None = None
    is_weights: bool = False


class Progress(Struct, frozen=True):
    """How far a training has come: what one ring hands to the next."""

    training: Training
    checkpoints: tuple[Checkpoint, ...] = ()  # by rising step
    weights: Output | None = None
    seconds: float = 0.0
    save_s: float = 0.0  # its slowest save of a checkpoint
