"""The settings of jevctl.toml."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from jevctl.controller.config_errors import explain
from jevctl.controller.config_values import (
    Arguments,
    Assets,
    Count,
    Duration,
    ForBothCommands,
    JsonSafe,
    Mechanism,
    Name,
    Seed,
    Size,
    Subfolder,
    Variable,
    Variables,
    Words,
)
from jevctl.controller.core.lock import Role
from jevctl.controller.workspace import CONFIG_NAME, DEFAULT_WORKSPACE, parse_config
from jevctl.errors import UsageError


class SettingError(UsageError):
    def __init__(self, key: str, cause: str, hint: str) -> None:
        super().__init__(f"{CONFIG_NAME}: {key}: {cause}", hint)


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


class BudgetConfig(_Table):
    duration: Duration
    final_reserve: Duration | None = None
    node_tail: Duration | None = None
    slots: Count | None = None
    max_nodes: Count | None = None
    max_cost: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None


class CodeConfig(_Table):
    code: str | None = None
    exclude: list[str] = []
    env: Variables = {}
    secrets: list[Variable] = []
    gpus: Annotated[int, Field(ge=0)] | None = None
    memory: Size | None = None
    retries: Annotated[int, Field(ge=0, le=100)] = 0


class AblateConfig(_Table):
    train: list[Mechanism] = []
    predict: list[Mechanism] = []


class NodeConfig(CodeConfig):
    train: Words | None = None
    predict: Words | None = None
    output: Subfolder | None = None
    params: Annotated[dict[str, Any], JsonSafe] = {}
    sweep: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], JsonSafe] = {}
    ablate: Annotated[AblateConfig, ForBothCommands] = Field(default_factory=AblateConfig)
    train_seed: Seed = 0
    parent: str | None = None
    needs: list[str] = []
    assets: Assets = {}
    keep_checkpoints: Count = 2


class ScoringConfig(CodeConfig):
    command: Words
    goal: Literal["max", "min"] = "max"
    quota: Annotated[int, Field(ge=0)] = 5
    seed: Seed | None = None


class ReviewConfig(CodeConfig):
    command: Words
    prompt: str | None = None
    network: bool = True


class EngineerConfig(ReviewConfig):
    prompt: str
    retries: Literal[0] = 0  # a new engineer begins, after the backoff
    exploration: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.2
    target: Annotated[float, Field(allow_inf_nan=False)] | None = None
    plateau: Count | None = None
    backoff: Duration = 15.0
    max_failures: Annotated[int, Field(ge=1, le=1000)] = 8
    probe_inputs: bool = True


class ViewConfig(_Table):
    inputs: str
    train_inputs: str | None = None
    truth: str | None = None
    role: Role = "search"


class CheckConfig(_Table):
    tolerance: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.0
    required: bool = False


class StabilityConfig(CheckConfig):
    train_seeds: Annotated[list[Seed], Field(min_length=1, max_length=100)]


class SelectionConfig(_Table):
    baseline: str | None = None
    promotion_samples: Annotated[int, Field(ge=1, le=1000)] = 3
    guard_samples: Annotated[int, Field(ge=2, le=1000)] = 5
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.95
    margin: Annotated[float, Field(allow_inf_nan=False)] = 0.0
    cold_start: CheckConfig | None = None
    stability: StabilityConfig | None = None


class HealthConfig(_Table):
    idle_after: Duration = 1800.0
    stuck_after: Duration | None = None
    unknown_after: Duration = 6 * 3600.0


class SandboxConfig(_Table):
    enabled: bool = True
    network: bool = True
    read: list[str] = []
    write: list[str] = []


class ExecutorConfig(_Table):
    kind: Literal["local", "slurm"] = "local"
    options: Arguments = []
    gpu_options: Arguments = []


class NotifyConfig(_Table):
    on: list[Literal["locked", "failed", "sealed", "crashed"]] = ["failed", "sealed", "crashed"]
    command: Words | None = None
    webhook: Annotated[str, Field(pattern="^https?://")] | None = None
    webhook_secret: Variable | None = None


class Config(_Table):
    budget: BudgetConfig
    nodes: Annotated[dict[Name, NodeConfig], Field(min_length=1)]
    views: dict[Name, ViewConfig] = {}
    scoring: ScoringConfig | None = None
    engineer: EngineerConfig | None = None
    review: ReviewConfig | None = None
    selection: SelectionConfig = Field(default_factory=SelectionConfig)
    health: HealthConfig = Field(default_factory=HealthConfig)
    sandbox: SandboxConfig = Field(default_factory=SandboxConfig)
    executor: ExecutorConfig = Field(default_factory=ExecutorConfig)
    notify: NotifyConfig = Field(default_factory=NotifyConfig)
    train_inputs: str | None = None
    lock_files: list[str] = []
    workspace: str = DEFAULT_WORKSPACE


def load_config(path: Path, content: bytes) -> Config:
    try:
        return Config.model_validate(parse_config(path, content))
    except ValidationError as error:
        raise SettingError(*explain(error, Config)) from error
