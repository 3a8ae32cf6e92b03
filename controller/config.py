"""The settings of jevctl.toml, and what is said about wrong ones."""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import pytimeparse2
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from jevctl.controller.core.lock import Role
from jevctl.controller.workspace import CONFIG_NAME, DEFAULT_WORKSPACE, parse_config
from jevctl.errors import UsageError, suggest

_OPERATOR = re.compile(r"&&?|\|\|?|;|<|[12&]?>.*")
_LONGEST_S = 366 * 86_400
_NAME = re.compile(r"\w[\w.=,+-]{0,99}")


class SettingError(UsageError):
    def __init__(self, key: str, cause: str, hint: str) -> None:
        super().__init__(f"{CONFIG_NAME}: {key}: {cause}", hint)


def _seconds(value: object) -> float:
    has_unit = isinstance(value, str) and value.strip()[-1:].isalpha()
    seconds = pytimeparse2.parse(value) if has_unit else None
    if seconds is None or seconds <= 0:
        raise ValueError(f"{value!r} is not a duration", 'Write it with its unit, like "500ms", "90s" or "1h30m".')
    if seconds > _LONGEST_S:
        raise ValueError(f"{value!r} is over the limit of a year", "Shorten it.")
    return float(seconds)


def _bytes(value: object) -> int:
    from humanfriendly import InvalidSize, parse_size  # slow to import

    with suppress(InvalidSize):
        if isinstance(value, str) and (size := int(parse_size(value, binary=True))) >= 1 << 20:
            return size
    raise ValueError(f"{value!r} is not a size of 1 MiB or more", 'Write it with its unit, like "512MiB" or "16GiB".')


def command_words(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        words = shlex.split(value)
    except ValueError as error:
        raise ValueError(f"{error} in {value!r}", "Close the quote, or give the command as a list.") from error
    if operators := set(filter(_OPERATOR.fullmatch, words)).intersection(value.split()):
        raise ValueError(f"no shell runs a command, so {min(operators)} has no effect", "Wrap it in sh -c '…'.")
    return words


def _name(value: str) -> str:
    if not _NAME.fullmatch(value):
        raise ValueError(f"{value!r} cannot be a name", "Use up to 100 letters, digits and _ . = , + -.")
    return value


def _named_by_last_part(value: object) -> object:
    if not isinstance(value, list):
        return value
    named = {Path(str(source)).name.partition("@")[0]: source for source in value}
    if len(named) < len(value):
        raise ValueError("two assets end in the same name", 'Name them: assets = { one = "…", other = "…" }.')
    return named


def _as_json(value: dict[str, Any]) -> Any:
    try:
        return json.loads(json.dumps(value, allow_nan=False, default=lambda moment: moment.isoformat()))
    except ValueError as error:
        raise ValueError("JSON has no inf or nan", 'Write it as text, like "inf".') from error


def _variables(value: object) -> object:
    if not isinstance(value, dict):
        return value
    if wrong := [name for name in value if name.startswith("JEVCTL_") or not name.isidentifier()]:
        raise ValueError(f"a job cannot be given the variable {wrong[0]!r}", "Rename or remove it.")
    return {name: str(text) if type(text) is int else text for name, text in value.items()}


def _for_both(value: object) -> object:
    return {"train": value, "predict": value} if isinstance(value, list) else value


def _within_code(value: str) -> str:
    if not Path(value).parts or Path(value).is_absolute() or ".." in Path(value).parts:
        raise ValueError(f"{value!r} is not a folder below the job's own", 'Give a relative path, like "out".')
    return Path(value).as_posix()


Duration = Annotated[float, BeforeValidator(_seconds)]
Name = Annotated[str, AfterValidator(_name)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Mechanism = Annotated[str, Field(pattern=r"^[^,\x00]+$")]
Words = Annotated[list[str], BeforeValidator(command_words), Field(min_length=1)]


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
    env: Annotated[dict[str, str], BeforeValidator(_variables)] = {}
    secrets: list[Variable] = []
    gpus: Annotated[int, Field(ge=0)] | None = None
    memory: Annotated[int, BeforeValidator(_bytes)] | None = None
    retries: Annotated[int, Field(ge=0, le=100)] = 0


class AblateConfig(_Table):
    train: list[Mechanism] = []
    predict: list[Mechanism] = []


class NodeConfig(CodeConfig):
    train: Words | None = None
    predict: Words | None = None
    output: Annotated[str, AfterValidator(_within_code)] | None = None
    params: Annotated[dict[str, Any], AfterValidator(_as_json)] = {}
    sweep: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], AfterValidator(_as_json)] = {}
    ablate: Annotated[AblateConfig, BeforeValidator(_for_both)] = Field(default_factory=AblateConfig)
    train_seed: Seed = 0
    parent: str | None = None
    needs: list[str] = []
    assets: Annotated[dict[Name, str], BeforeValidator(_named_by_last_part)] = {}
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
    options: Annotated[list[str], BeforeValidator(command_words)] = []
    gpu_options: Annotated[list[str], BeforeValidator(command_words)] = []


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
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        raise _explained(min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")) from error


def _explained(error: ErrorDetails) -> SettingError:
    place = [str(part) for part in error["loc"] if part != "[key]"]
    key = ".".join(place)
    match error["type"]:
        case "extra_forbidden":
            return SettingError(key, "there is no such setting", suggest(place[-1], _table_at(place[:-1]).model_fields))
        case "missing":
            return SettingError(key, "is required", f"Add {_EXAMPLES.get(key) or _EXAMPLES[place[-1]]}.")
        case "value_error":
            return SettingError(key, *error["ctx"]["error"].args)
        case "model_type" | "dict_type":
            return SettingError(key, f"should be a table, not {error['input']!r}", f"Write it as [{key}].")
    wish = error["msg"].removeprefix("Input ").replace(" after validation", "")
    return SettingError(key, f"{wish} (it is {error['input']!r})", "Change that value.")


def _table_at(place: list[str]) -> Any:
    kind: Any = Config
    for part in place:
        kind = get_args(kind)[1] if get_origin(kind) is dict else kind.model_fields[part].annotation
        kind = get_args(kind)[0] if type(None) in get_args(kind) else kind
    return kind


_EXAMPLES = {
    "budget": '[budget] with duration = "1h"',
    "duration": 'duration = "1h"',
    "nodes": 'a [nodes.NAME] with train = "python train.py"',
    "command": 'command = "python score.py"',
    "engineer.command": 'command = "jevctl engineer mutate"',
    "review.command": 'command = "python review.py"',
    "prompt": 'prompt = "prompt.md", a file that says what to work on',
    "inputs": 'inputs = "FOLDER"',
    "train_seeds": "train_seeds = [1, 2]",
}
