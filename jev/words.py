"""A state taken apart: its turns, and their words and identifiers."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

ROLES = ("text", "system", "user", "assistant", "tool", "question")

_ATOM = re.compile(r"\w+(?:[-.@+/:]\w+)*")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")


class Turn(NamedTuple):
    role: str
    text: str


class Words(NamedTuple):
    """In order of appearance, and not in a set's, which differs from process to process."""

    atoms: dict[str, float]  # whole tokens such as find_user or ORD-1234, with where each first stands, from 0 to 1
    identifiers: tuple[str, ...]  # those with a digit or an @
    words: tuple[str, ...]  # the parts of the others, and the identifiers whole; with repeats


def turns_of(state: str) -> list[Turn]:
    """A line that names no role goes on with the one before."""
    turns, role = [], "text"
    for line in filter(str.strip, state.splitlines()):
        named, colon, text = line.partition(": ")
        role, text = (named, text) if colon and named in ROLES[1:-1] else (role, line)
        turns.append(Turn(role, text))
    return turns


@lru_cache(maxsize=1 << 15)
def words_of(text: str) -> Words:
    atoms: dict[str, float] = {}
    words: list[str] = []
    for found in _ATOM.finditer(text):
        atom = found[0].lower()
        atoms.setdefault(atom, found.start() / len(text))
        words += [atom] if is_identifier(atom) else map(_stem, _WORD.findall(found[0]))
    return Words(atoms, tuple(filter(is_identifier, atoms)), tuple(words))


def is_identifier(atom: str) -> bool:
    return "@" in atom or any(map(str.isdigit, atom))


@lru_cache(maxsize=1 << 15)
def outline(text: str) -> tuple[str, ...]:
    """Its words, with identifiers and numbers by their shapes."""
    return tuple(shape(word) if is_identifier(word) else word for word in words_of(text).words)


def hashed_phrases(text: str) -> list[int]:
    """The words of its outline and their pairs, each once."""
    words = outline(text)
    return hashed([*words, *map(" ".join, pairwise(words))])


def hashed(texts: Iterable[str]) -> list[int]:
    return [crc32(text.encode()) for text in dict.fromkeys(texts)]


@lru_cache(maxsize=1 << 15)
def shape(identifier: str) -> str:
    """ORD-1234 is a-9, and U77 is x."""
    if "@" in identifier:
        return "@"
    return re.sub(r"[^\W_]+", lambda run: "9" if run[0].isdigit() else "a" if run[0].isalpha() else "x", identifier)


@lru_cache(maxsize=1 << 15)
def without_serials(text: str) -> str:
    """Addresses, dates, serial numbers and cents mean nothing to an encoder, and would be most of its tokens."""
    return _ATOM.sub(lambda found: _roughly(found[0]), text)


def _roughly(atom: str) -> str:
    if "@" not in atom and (sum(map(str.isdigit, atom)) < 4 or atom.isdigit()):
        return atom
    if re.fullmatch(r"[1-9][0-9]*\.[0-9]+", atom):
        return atom[0].ljust(atom.index("."), "0")
    return "#"


def _stem(word: str) -> str:
    return word.lower().removesuffix("s") if len(word) > 3 else word.lower()
