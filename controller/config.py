"""The settings of jevctl.toml, and what is said about wrong ones."""

import json
import re
import shlex
from pathlib import Path
from typing import Annotated, Any

import pytimeparse2
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from jevctl.controller.workspace import CONFIG_NAME, DEFAULT_WORKSPACE, parse_config
from jevctl.errors import UsageError, suggest

_NAME = re.compile(r"\w[\w.=,+-]{0,99}")


class SettingError(UsageError):
    def __init__(self, key: str, cause: str, hint: str) -> None:
        super().__init__(f"{CONFIG_NAME}: {key}: {cause}", hint)


def _seconds(value: object) -> float:
    has_unit = isinstance(value, str) and value.strip()[-1:].isalpha()
    seconds = pytimeparse2.parse(value) if has_unit else None
    if seconds is None or seconds <= 0:
        raise ValueError(f"{value!r} is not a duration", 'Write it with its unit, like "500ms", "90s" or "1h30m".')
    return float(seconds)


def _words(value: object) -> object:
    if not isinstance(value, str):
        return value
    try:
        lexer = shlex.shlex(value, punctuation_chars=True, posix=False)
        lexer.whitespace_split, lexer.commenters = True, ""
        words = shlex.split(value)
        operators = {"&&", "||", "|", ">", ">>", "<", ";"}.intersection(words, lexer)
    except ValueError as error:
        raise ValueError(f"{error} in {value!r}", "Close the quote, or give the command as a list.") from error
    if operators:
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


def _within_code(value: str) -> str:
    if not Path(value).parts or Path(value).is_absolute() or ".." in Path(value).parts:
        raise ValueError(f"{value!r} is not a folder below the job's own", 'Give a relative path, like "out".')
    return Path(value).as_posix()


Duration = Annotated[float, BeforeValidator(_seconds)]
Name = Annotated[str, AfterValidator(_name)]
Count = Annotated[int, Field(ge=1)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


class BudgetConfig(_Table):
    duration: Duration
    final_reserve: Duration | None = None
    node_tail: Duration | None = None
    slots: Count | None = None
    max_nodes: Count | None = None


class NodeConfig(_Table):
    train: Annotated[list[str], BeforeValidator(_words), Field(min_length=1)]
    code: str | None = None
    exclude: list[str] = []
    output: Annotated[str, AfterValidator(_within_code)] | None = None
    params: Annotated[dict[str, Any], AfterValidator(_as_json)] = {}
    sweep: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], AfterValidator(_as_json)] = {}
    ablate: list[Name] = []
    train_seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    parent: str | None = None
    needs: list[str] = []
    assets: Annotated[dict[Name, str], BeforeValidator(_named_by_last_part)] = {}
    env: Annotated[dict[str, str], BeforeValidator(_variables)] = {}
    keep_checkpoints: Count = 2


class Config(_Table):
    budget: BudgetConfig
    nodes: Annotated[dict[Name, NodeConfig], Field(min_length=1)]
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
            table = Config if len(place) == 1 else BudgetConfig if place[0] == "budget" else NodeConfig
            return SettingError(key, "there is no such setting", suggest(place[-1], table.model_fields))
        case "missing":
            example = {"budget": '[budget] with duration = "1h"', "duration": 'duration = "1h"'}.get(place[-1])
            return SettingError(key, "is required", f"Add {example or _NODE_EXAMPLE}.")
        case "value_error":
            return SettingError(key, *error["ctx"]["error"].args)
        case "model_type" | "dict_type":
            return SettingError(key, f"should be a table, not {error['input']!r}", f"Write it as [{key}].")
    wish = error["msg"].removeprefix("Input ").replace(" after validation", "")
    return SettingError(key, f"{wish} (it is {error['input']!r})", "Change that value.")


_NODE_EXAMPLE = 'a [nodes.NAME] with train = "python train.py"'
