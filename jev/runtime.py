"""Setting up the libraries of the `jev` extra, which nothing imports until a model is needed."""

import os
from typing import TYPE_CHECKING

from jevctl import errors
from jevctl.jev.decider import Decider
from jevctl.jev.models import Model, find_model
from jevctl.jev.training.settings import Settings
from jevctl.llm.connect import connect_chooser

if TYPE_CHECKING:
    from jevctl.jev.scorers.scorer import Scorer

_ENVIRONMENT = {
    "CUBLAS_WORKSPACE_CONFIG": ":4096:8",  # without it cuBLAS has no deterministic kernels
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "TRANSFORMERS_VERBOSITY": "error",
}


def require_extra(*modules: str) -> None:
    """Call before finding a model: the libraries read their environment once, on import."""
    errors.require_extra("jev", *(modules or ("torch", "transformers", "peft", "safetensors")))
    for variable, value in _ENVIRONMENT.items():
        os.environ.setdefault(variable, value)


def load_decider(name: str | None = None, base: str | None = None) -> Decider:
    """A model by its folder or name, with its thresholds if it has any; or one behind an API, by its spec."""
    if name and name.startswith(("systemone:", "openai:")):
        return Decider(connect_chooser(name))
    require_extra()
    model = find_model(name, base)
    return Decider.of(load_scorer(model), model.adapter_folder)


def load_scorer(model: Model, training: Settings | None = None) -> "Scorer":
    """The model, on CUDA where there is one. With settings it can be trained, repeatably."""
    require_extra()

    import torch

    if training:
        torch.manual_seed(training.seed)
        torch.use_deterministic_algorithms(True)
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    device, rank = torch.device("cuda" if torch.cuda.is_available() else "cpu"), training.rank if training else None
    if model.scorer == "encoder":
        if "OMP_NUM_THREADS" not in os.environ:  # on work this small a second thread gains little, and loses under load
            torch.set_num_threads(1)
        from jevctl.jev.scorers.encoder import EncoderScorer

        return EncoderScorer(model, device, rank)

    from jevctl.jev.scorers.letters import LetterScorer

    scorer = LetterScorer(model, device, rank)
    if training and training.max_tokens:
        scorer.most_tokens = min(scorer.most_tokens, training.max_tokens)
    return scorer
