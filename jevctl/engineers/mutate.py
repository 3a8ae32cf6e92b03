"""An engineer that needs no model: it changes params, and lines of code that list their alternatives, at random."""

import json
import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from jevctl import job
from jevctl.errors import UsageError

_CHOICE = re.compile(r"^(?P<lead>[^=\n]+= *)(?P<now>[^\n]+?) +(?:#|//) one of: (?P<all>[^\r\n]+)", re.MULTILINE)
_LARGEST_BYTES = 1 << 20
_ATTEMPTS = 5
_SPREAD = 0.7  # of the logarithm of a number

Edit = Callable[[Random], str]  # makes itself, and says what it did


def mutate(folder: Path, edits: int, fixed: tuple[str, ...]) -> None:
    """Edits that make the node fail are taken back, and others tried."""
    dice, plan = Random(job.seed()), folder / job.PLAN_FILE
    if not (possible := [*_of_params(folder, fixed), *_of_code(folder)]):
        hint = "Give the node a number or a flag among its params, or end a line with `# one of: A | B`."
        raise UsageError("there is nothing to change", hint)
    original = {file: file.read_bytes() for file, _ in possible}
    for _ in range(_ATTEMPTS):
        if not plan.exists():  # else an earlier engineer made the edits, and its try was cut off
            done = [edit(dice) for _, edit in dice.sample(possible, min(edits, len(possible)))]
            plan.write_text("".join(f"- {each}\n" for each in done), encoding="utf-8")
        tried = job.try_node()
        print(plan.read_text(encoding="utf-8") + tried.get("error", "It runs."), flush=True)
        if tried.get("exit_code") == job.UNFINISHED_EXIT_CODE:
            job.leave_unfinished()
        if "error" not in tried:
            return
        plan.unlink()
        for file, content in original.items():
            file.write_bytes(content)
    raise UsageError(f"none of {_ATTEMPTS} sets of edits would run", "Name the params to leave alone with --fixed.")


def _of_params(folder: Path, fixed: tuple[str, ...]) -> Iterator[tuple[Path, Edit]]:
    file = folder / job.NODE_FILE
    for name, value in json.loads(file.read_bytes())["params"].items():
        if name not in fixed and isinstance(value, int | float) and (value or isinstance(value, bool)):
            yield file, partial(_change_param, file, name)


def _change_param(file: Path, name: str, dice: Random) -> str:
    node = json.loads(file.read_bytes())
    old, node["params"][name] = node["params"][name], _nearby(node["params"][name], dice)
    file.write_text(json.dumps(node, indent=2) + "\n")
    return f"param {name}: {json.dumps(node['params'][name])} instead of {json.dumps(old)}"


def _nearby(value: Any, dice: Random) -> Any:
    """Of the same type and sign. A share stays one."""
    if isinstance(value, bool):
        return not value
    factor = math.exp(dice.gauss(0, _SPREAD))
    if isinstance(value, int):
        size = max(1, round(abs(value) * factor))
        return int(math.copysign(size + (size == abs(value)), value))
    new = value * factor / (1 - value + value * factor) if 0 < value < 1 else value * factor
    return float(f"{new:.4g}")


def _of_code(folder: Path) -> Iterator[tuple[Path, Edit]]:
    for file in sorted(folder.rglob("*")):
        if file.is_file() and not file.is_symlink() and file.stat().st_size <= _LARGEST_BYTES:
            for place, line in enumerate(_CHOICE.finditer(_read(file))):
                if _alternatives(line):
                    yield file, partial(_change_line, file, place, ascii(str(file.relative_to(folder)))[1:-1])


def _change_line(file: Path, place: int, name: str, dice: Random) -> str:
    text = _read(file)
    line = list(_CHOICE.finditer(text))[place]
    new = dice.choice(_alternatives(line))
    file.write_bytes((text[: line.start("now")] + new + text[line.end("now") :]).encode(errors="surrogateescape"))
    return f"{name}: {line['lead'].strip()} {new} instead of {line['now']}".encode(errors="replace").decode()


def _alternatives(line: re.Match[str]) -> list[str]:
    return [each for each in map(str.strip, line["all"].split(" | ")) if each != line["now"]]


def _read(file: Path) -> str:
    return file.read_bytes().decode(errors="surrogateescape")
