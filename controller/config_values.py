"""The kinds of value in jevctl.toml. A wrong one raises ValueError with a cause and a hint."""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import pytimeparse2
from pydantic import AfterValidator, BeforeValidator, Field

_OPERATOR = re.compile(r"&&?|\|\|?|;|<|[12&]?>.*")
_LONGEST_S = 366 * 86_400
_NAME = re.compile(r"\w[\w.=,+-]{0,99}")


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
Arguments = Annotated[list[str], BeforeValidator(command_words)]
Size = Annotated[int, BeforeValidator(_bytes)]
Subfolder = Annotated[str, AfterValidator(_within_code)]
Variables = Annotated[dict[str, str], BeforeValidator(_variables)]
Assets = Annotated[dict[Name, str], BeforeValidator(_named_by_last_part)]

JsonSafe = AfterValidator(_as_json)
ForBothCommands = BeforeValidator(_for_both)
