"""Setting up the libraries of the `jev` extra, which nothing imports until a model is needed."""

import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from jevctl.errors import UsageError
from jevctl.jev.models import Model

if TYPE_CHECKING:
    from jevctl.jev.scorer import Scorer

_ENVIRONMENT = {
    "CUBLAS_WORKSPACE_CONFIG": ":4096:8",  # without it cuBLAS has no deterministic kernels
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "TRANSFORMERS_VERBOSITY": "error",
}


def require_extra() -> None:
    """Call before finding a model: the libraries read their environment once, on import."""
    if missing := [name for name in ("torch", "transformers", "peft", "safetensors") if not find_spec(name)]:
        hint = 'Install the jev extra: in a clone of jevctl, run pip install ".[jev]"'
        raise UsageError(f"this command needs {', '.join(missing)}", hint)
    for variable, value in _ENVIRONMENT.items():
        os.environ.setdefault(variable, value)


def load_scorer(model: Model, *, training_seed: int | None = None) -> "Scorer":
    """The model, on CUDA where there is one. With a seed it can be trained, repeatably."""
    import torch

    from jevctl.jev.encoder import EncoderScorer

    if training_seed is not None:
        torch.manual_seed(training_seed)
        torch.use_deterministic_algorithms(True)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    return EncoderScorer(model, device, trainable=training_seed is not None)
