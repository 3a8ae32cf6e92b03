"""What training asks of a model. To everything else it is a `Chooser`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from jevctl.errors import UsageError
from jevctl.integrations.pytorch import Stateful
from jevctl.jev.decisions import Prompt
from jevctl.jev.models import Model


class Scorer(ABC):
    adapter: nn.ParameterList  # with `head`, all that training changes
    head: nn.Module
    caches: Mapping[str, Stateful] = {}  # worth a place in a checkpoint, since they take long to fill
    most_options: int | None = None  # that a prompt may have in training

    @abstractmethod
    def logits(self, prompts: Sequence[Prompt]) -> list[Tensor]:
        """For each prompt, a logit for each of its options, in their order."""

    @abstractmethod
    def prepare(self, prompts: Sequence[Prompt]) -> None:
        """Do in bulk what these prompts will need."""

    @abstractmethod
    def forget(self) -> None:
        """The adapter has changed: drop what was cached under it."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """The same weights give the same bytes."""

    @torch.no_grad()
    def probabilities(self, state: str, question: str, options: Mapping[str, str]) -> dict[str, float]:
        logits = self.logits([Prompt(state, question, dict(options))])[0].cpu()
        if logits.isnan().any() or not logits.max().isfinite():
            raise UsageError("the model's output is not a finite number", "Its weights are damaged: train it again.")
        return dict(zip(options, logits.double().softmax(0).tolist(), strict=True))


@contextmanager
def loading(model: Model) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
        cause = f"cannot load {model.adapter_folder or model.base.name}: {error}"
        raise UsageError(cause, "Check that its files are whole, and that it is an encoder or a causal LM.") from None


def save_tensors(tensors: dict[str, Tensor], file: Path) -> None:
    file.write_bytes(safetensors.torch.save(tensors, {"format": "pt"}))  # save_file would make it private
