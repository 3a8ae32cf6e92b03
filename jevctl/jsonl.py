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
            place = self._replace(number=self.number + error.lineno - 1)
            raise place.error(cause, "Write one whole JSON object on each line.") from None
        except (msgspec.DecodeError, RecursionError) as error:
            raise self.error(str(error).replace("`$.", "`"), hint) from None

    def fields(self) -> set[str]:
        """The keys, if it is an object."""
        value = self.parse(object, "Write one JSON object on each line.")
        return set(value) if isinstance(value, dict) else set()

    def _refuse_constant(self, name: str) -> None:
        raise self.error(f"{name} is not a finite number", "Correct the program that wrote it.")

    def _refuse_repeats(self, pairs: list[tuple[str, Any]]) -> None:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise self.error(f"the key {key!r} occurs {count} times", "Give each option or field its own name.")


def read_lines(file: Path) -> list[Line]:
    """The lines that are not blank; there is at least one."""
    return _lines(file, read_text(file))


def read_documents(file: Path) -> list[Line]:
    """JSON Lines; or one JSON document, however it is indented, of which an array gives its elements."""
    text = read_text(file)
    try:
        whole = msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        if "trailing characters" in str(error) or not text.strip():
            return _lines(file, text)
        return [Line(file, 1, text)]  # parsing it names the fault
    parts = msgspec.json.decode(whole, type=list[msgspec.Raw]) if text.lstrip().startswith("[") else [whole]
    documents, start, number = [], 0, 1
    for part in (bytes(each).decode() for each in parts):
        found = text.index(part, start)
        number += text.count("\n", start, found)
        documents.append(Line(file, number, part))
        start, number = found + len(part), number + part.count("\n")
    return documents or _lines(file, "")


def read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}", "Give the path of a text file.") from None
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{file}, line {number}: not UTF-8 text", "Save the file as UTF-8.") from None


def _lines(file: Path, text: str) -> list[Line]:
    # Not splitlines(), which also breaks at characters that a JSON string may hold.
    lines = [Line(file, number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise UsageError(f"{file} is empty", "Write one JSON object on each line.")
    return lines


def write_lines(file: Path, lines: Iterable[str]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("x", encoding="utf-8", newline="\n") as out:
        out.writelines(f"{line}\n" for line in lines)
