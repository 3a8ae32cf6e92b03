"""What an embedding cannot tell: which option was named where, and which identifiers are yet to be used."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import torch
from numpy.typing import NDArray

from jevctl.jev.words import Turn, hashed, hashed_phrases, outline, shape, words_of

PAIR_FEATURES = 9
BUCKETS = 8192

Matrix = NDArray[np.float32]


class _Options:
    """For each way of matching, the weight of each word in each option."""

    def __init__(self, options: Sequence[tuple[str, str]]) -> None:
        names, descriptions = ([words_of(option[part]) for option in options] for part in (0, 1))
        both = [(*name.words, *description.words) for name, description in zip(names, descriptions, strict=True)]
        vocabulary = dict.fromkeys(chain(*both, *(each.atoms for each in (*names, *descriptions))))
        self.column = {word: column for column, word in enumerate(vocabulary)}
        self.atoms = self.having([name.atoms for name in names])
        self.codes = _shares(
            self.having([[atom for atom in each.atoms if not atom.isalpha()] for each in descriptions])
        )
        present = self.having(both)
        rare = present * np.log((len(options) + 1) / (present.sum(0) + 0.5))  # what tells an option from the others
        parts = [[each.words for each in names], [each.words for each in descriptions]]
        parts.append([each.identifiers for each in descriptions])
        self.weights = np.stack([*(_shares(self.having(part)) for part in parts), _shares(rare), rare])

    def having(self, rows: Sequence[Collection[str]]) -> Matrix:
        matrix = np.zeros((len(rows), len(self.column)), np.float32)
        for row, words in zip(matrix, rows, strict=True):
            row[[self.column[word] for word in words if word in self.column]] = 1
        return matrix


_kept_small, _kept_large = (lru_cache(maxsize=size)(_Options) for size in (64, 2))


def _indexed(options: tuple[tuple[str, str], ...]) -> _Options:
    """An index grows with the square of its options, to 80 MB for 1,000, so a server can keep few large ones."""
    return (_kept_small if len(options) <= 128 else _kept_large)(options)


def pair_features(options: tuple[tuple[str, str], ...], turns: Sequence[Turn]) -> Matrix:
    """[option, turn, feature], with one more turn that stands for the whole state."""
    index, read = _indexed(options), [words_of(turn.text) for turn in turns]
    words, atoms = index.having([each.words for each in read]), index.having([each.atoms for each in read])
    words, atoms = (np.vstack([each, each[:-1].max(0, initial=0)]) for each in (words, atoms))
    named = _overlap(_shares(index.atoms), atoms) > 0.999
    where = np.zeros(named.shape, np.float32)
    for option, turn in zip(*np.nonzero(named[:, :-1]), strict=True):
        where[option, turn] = read[turn].atoms[next(iter(words_of(options[option][0]).atoms))]
    *shares, rarity = _overlap(index.weights, words)
    rarity = np.log1p(rarity)
    return np.stack(
        [named, where, _overlap(index.codes, atoms), *shares, rarity, rarity - rarity.max(0)], -1, dtype=np.float32
    )


def relations(turns: Sequence[Turn]) -> list[tuple[int, ...]]:
    """For each turn, hashed facts on how it ties in with the others."""
    since: dict[str, set[str]] = {"assistant": set(), "tool": set(), "question": set()}
    asked = {word for turn in turns if turn.role == "user" for word in outline(turn.text)}
    later_records: set[str] = set()  # the words of the same result's later lines
    rows = []
    for turn in reversed(turns):
        identifiers, words = words_of(turn.text).identifiers, dict.fromkeys(outline(turn.text))
        facts = [f"{turn.role} {shape(each)} {[each in seen for seen in since.values()]}" for each in identifiers]
        since.get(turn.role, set()).update(identifiers)
        if turn.role == "tool":
            facts += [f"again {word}" for word in words if word in later_records]
            facts += [f"asked {len(asked.intersection(words))}"]
            later_records.update(words)
        else:
            later_records.clear()
        rows.append(_buckets(hashed(facts)))
    return rows[::-1]


@lru_cache(maxsize=1 << 15)
def terms(text: str) -> tuple[int, ...]:
    return _buckets(hashed_phrases(text))


def _buckets(hashes: Sequence[int]) -> tuple[int, ...]:
    return tuple(each % BUCKETS for each in hashes)


def _overlap(weights: Matrix, present: Matrix) -> Matrix:
    """By torch, whose threads are pinned. NumPy's own would spin, and under load be ten times slower."""
    return (torch.from_numpy(weights) @ torch.from_numpy(present).T).numpy()


def _shares(matrix: Matrix) -> Matrix:
    shares: Matrix = matrix / np.maximum(matrix.sum(1, keepdims=True), 1e-9)
    return shares
