"""Taking a data loader back to the middle of an epoch.

A loader's order and its workers' seeds follow from the random state at the start of the epoch, and a batch that it
has read ahead follows from the state before the last fetch. With those two, reading the epoch again repeats it.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import torch

from jevctl.integrations.pytorch import load_parts, random_state, restore_random_state, save_parts


class Reading:
    def __init__(self) -> None:
        self._marks: dict[str, Any] = {}
        self._resumed: dict[str, Any] | None = None

    @property
    def behind(self) -> bool:
        """Whether a checkpoint was loaded, and the loader has yet to catch up with it."""
        return self._resumed is not None

    def state_dict(self) -> dict[str, Any]:
        return self._marks

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._marks = state

    def save(self, folder: Path) -> None:
        save_parts({"reading": self}, folder)

    def load(self, folder: Path) -> None:
        before = random_state()
        load_parts({"reading": self}, folder)
        self._resumed = random_state()
        restore_random_state(before)  # the script may still have data to split, as it did the first time

    def mark_epoch(self, loaders: Iterable[Any]) -> None:
        if not self.behind:
            self._marks.update(epoch=random_state(), generators=[each.get_state() for each in _generators(loaders)])

    def mark_fetch(self) -> None:
        self._marks["fetch"] = random_state()

    def rewind(self, loaders: Iterable[Any]) -> None:
        """Call it just before the loader's iterator is made."""
        restore_random_state(self._marks["epoch"])
        for generator, state in zip(_generators(loaders), self._marks["generators"]):  # noqa: B905
            generator.set_state(state)

    def catch_up(self, batches: Iterator[Any], count: int, per_fetch: int = 1) -> None:
        assert self._resumed is not None
        for left in range(count, 0, -1):
            if left == per_fetch:
                restore_random_state(self._marks["fetch"])
            next(batches)
        restore_random_state(self._resumed)
        self._resumed = None


def warn_of_persistent_workers() -> None:
    warnings.warn("persistent workers keep random state that cannot be saved: the bytes may differ", stacklevel=2)


def _generators(loaders: Iterable[Any]) -> list[torch.Generator]:
    owners = [owner for loader in loaders for owner in (loader, getattr(loader, "sampler", None))]
    return [each for owner in owners if isinstance(each := getattr(owner, "generator", None), torch.Generator)]
