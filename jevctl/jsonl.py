"""Reading JSON Lines so that every fault is named by its line, and writing them."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from jevctl.errors import UsageError

Record = TypeVar("Record")

# A backslash, a whole surrogate pair, or half of one.
_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<half>u[dD][89a-fA-F]\w\w))")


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
        if len(pairs) > 1 and len(dict(pairs)) < len(pairs):
            key, count = Counter(key for key, _ in pairs).most_common(1)[0]
            raise self.error(f"the key {key!r} occurs {count} times", "Give each option or field its own name.")


def read_lines(file: Path) -> Iterator[Line]:
    """The lines that are not blank; there is at least one. The file is never held whole."""
    empty = True
    for line in _every_line(file):
        if not line.text.isspace():
            empty = False
            yield line._replace(text=line.text.removesuffix("\n"))
    if empty:
        raise _empty(file)


def read_log(file: Path) -> Iterator[Line]:
    """JSON Lines; or one JSON document, however it is indented, of which an array gives its elements.

    Agents cut texts in the middle of an emoji, so half of a surrogate pair is read as U+FFFD.
    """
    lines = (line._replace(text=_mended(line.text)) for line in read_lines(file))
    first = list(islice(lines, 2))
    if first[1:] and _is_json(first[0].text):
        return chain(first, lines)
    return _parts(Line(file, 1, _mended(read_text(file))))


def read_text(file: Path) -> str:
    return "".join(line.text for line in _every_line(file))


def write_lines(file: Path, lines: Iterable[str]) -> None:
    """If making a line fails, no file is left."""
    file.parent.mkdir(parents=True, exist_ok=True)
    out = file.open("x", encoding="utf-8", newline="\n")
    try:
        with out:
            out.writelines(f"{line}\n" for line in lines)
    except BaseException:
        file.unlink()
        raise


def _every_line(file: Path) -> Iterator[Line]:
    try:
        with file.open(encoding="utf-8-sig", errors="surrogateescape") as texts:  # so that a bad byte has a line
            for number, text in enumerate(texts, 1):
                text.encode()
                yield Line(file, number, text)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}", "Give the path of a text file.") from None
    except UnicodeEncodeError:
        raise Line(file, number, text).error("not UTF-8 text", "Save the file as UTF-8.") from None


def _parts(whole: Line) -> Iterator[Line]:
    if not (whole.text.lstrip().startswith("[") and _is_json(whole.text)):
        yield whole  # if it is faulty, parsing it says where
        return
    if not (parts := msgspec.json.decode(whole.text, type=list[msgspec.Raw])):
        raise _empty(whole.file)
    start, number = 0, 1
    for part in (bytes(each).decode() for each in parts):
        found = whole.text.index(part, start)
        number += whole.text.count("\n", start, found)
        yield Line(whole.file, number, part)
        start, number = found + len(part), number + part.count("\n")


def _is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def _mended(text: str) -> str:
    return _ESCAPE.sub(lambda found: r"\ufffd" if found["half"] else found[0], text)


def _empty(file: Path) -> UsageError:
    return UsageError(f"{file} is empty", "Write one JSON object on each line.")
