"""The settings of a training."""

from typing import Annotated, Any, Literal, get_args

import msgspec

from jevctl import job
from jevctl.errors import UsageError, suggest

Stage = Literal["sft", "opd", "grpo"]
Mechanism = Literal["teacher", "gold", "after_error", "replay", "brier", "shuffle", "gigpo", "kl"]
MECHANISMS: tuple[Mechanism, ...] = get_args(Mechanism)

_Count = Annotated[int, msgspec.Meta(ge=1)]
_Rate = Annotated[float, msgspec.Meta(gt=0, le=1)]


class Settings(msgspec.Struct, frozen=True):
    stage: Stage = "sft"
    seed: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] = 0
    ablate: tuple[Mechanism, ...] = ()
    rank: _Count = 16  # of a new adapter
    lr: _Rate = 3e-4  # of the adapter
    head_lr: _Rate = 2e-3
    adapter_steps: Annotated[int, msgspec.Meta(ge=0)] = 50  # under a head, the adapter trains only in the last ones
    batch_size: _Count = 16
    pass_size: _Count = 32  # decisions in a forward pass
    max_tokens: _Count | None = None  # of the letter read-out
    epochs: _Count = 10
    focus: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.0  # the share of draws that go by the last loss
    iterations: _Count = 30  # of OPD and GRPO
    tasks: _Count = 8  # in an iteration
    dev_tasks: Annotated[int, msgspec.Meta(ge=0)] = 100  # on which a stage must improve, to be kept

    @classmethod
    def of(cls, stage: str) -> "Settings":
        """A stage's defaults. The later ones only nudge a trained model."""
        if stage == "sft":
            return cls()
        return msgspec.convert({"stage": stage, "head_lr": 1e-4, "lr": 2e-5, "adapter_steps": 0}, cls)


PAPER_MODEL = "Qwen/Qwen3-4B"
PRESETS: dict[str, dict[str, Any]] = {
    "paper": {"rank": 32, "lr": 1e-4, "epochs": 2, "batch_size": 64, "pass_size": 1, "max_tokens": 4096},
}


def choose_settings(preset: str | None = None, **options: Any) -> Settings:
    """Options that were given, then the ring's seed and the node's params, then the preset, then the defaults."""
    if preset and preset not in PRESETS:
        raise UsageError(f"there is no preset {preset}", suggest(preset, PRESETS))
    given: dict[str, Any] = job.params() | {"seed": job.seed()}
    given |= {name: value for name, value in options.items() if value is not None}
    given["ablate"] = sorted({*given.get("ablate", ()), *filter(job.ablated, MECHANISMS)})
    defaults = msgspec.structs.asdict(Settings.of(given.get("stage", "sft"))) | PRESETS.get(preset or "", {})
    try:
        settings = msgspec.convert(defaults | given, Settings)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`")
        raise UsageError(f"bad training setting: {cause}", "Correct that option, or the node's param.") from None
    if {"gold", "teacher"} <= set(settings.ablate):
        raise UsageError("without gold and teacher there are no labels", "Ablate one of them.")
    return settings
