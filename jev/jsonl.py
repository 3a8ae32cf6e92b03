"""Reading JSON Lines so that every fault is named by its line, and writing them."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from jevctl.errors import UsageError

Record = TypeVar("Record")


class Line(NamedTuple):
    file: Path
    number: int
    text: str

    def error(self, cause: str, hint: str) -> UsageError:
        return UsageError(f"{self.file}, line {self.number}: {cause}", hint)

    def parse(self, kind: type[Record], hint: str) -> Record:
        """The line as a `kind`. `hint` says what such a line looks like."""
        try:
            # msgspec would silently keep the last of two keys, and would call NaN an invalid character.
            json.loads(self.text, object_pairs_hook=self._refuse_repeats, parse_constant=self._refuse_constant)
            return msgspec.json.decode(self.text, type=kind)
        except json.JSONDecodeError as error:
            cause = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
            raise self.error(cause, "Write one whole JSON object on each line.") from None
        except (msgspec.DecodeError, RecursionError) as error:
            raise self.error(str(error).replace("`$.", "`"), hint) from None

    def _refuse_constant(self, name: str) -> None:
        raise self.error(f"{name} is not a finite number", "Correct the program that wrote it.")

    def _refuse_repeats(self, pairs: list[tuple[str, Any]]) -> None:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise self.error(f"the key {key!r} occurs {count} times", "Give each option or field its own name.")


def read_lines(file: Path) -> list[Line]:
    """The lines that are not blank; there is at least one."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}", "Give the path of a JSON Lines file.") from None
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{file}, line {number}: not UTF-8 text", "Save the file as UTF-8.") from None
    # Not splitlines(), which also breaks at characters that a JSON string may hold.
    lines = [Line(file, number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise UsageError(f"{file} is empty", "Write one JSON object on each line.")
    return lines


def write_lines(file: Path, lines: Iterable[str]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("x", encoding="utf-8", newline="\n") as out:
        out.writelines(f"{line}\n" for line in lines)
