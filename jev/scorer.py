"""What training and evaluation ask of a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from torch import Tensor, nn

from jevctl.jev.decisions import Prompt


class Scorer(Protocol):
    def logits(self, prompts: Sequence[Prompt]) -> list[Tensor]:
        """For each prompt, a logit for each of its options, in their order."""

    def prepare(self, prompts: Sequence[Prompt]) -> None:
        """Do ahead of time the work that does not depend on the states."""

    def trainable(self) -> nn.ParameterList:
        """The weights that training changes, which are all that a checkpoint holds of the model."""

    def save(self, folder: Path) -> None:
        """Write those weights; the same weights give the same bytes."""
