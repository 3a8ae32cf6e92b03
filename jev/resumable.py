"""A long list of results that a ring can cut off and go on with."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from jevctl import job

CHECKPOINT_EVERY_S = 30.0
_FILE = "results.json"

Result = TypeVar("Result")
Tick = Callable[[int, int], None]  # told how many of how many are done


def gather(
    count: int, kind: Any, make: Callable[[int, Sequence[Result]], Result], tick: Tick | None = None
) -> list[Result]:
    """`make(number, earlier results)` for each number. `kind` is a result's type, for msgspec."""
    results: list[Result] = []

    def load(folder: Path) -> None:
        results.extend(msgspec.json.decode((folder / _FILE).read_bytes(), type=list[kind]))

    def save(folder: Path) -> None:
        (folder / _FILE).write_bytes(msgspec.json.encode(results))

    numbers: Iterator[int] = job.steps(count, save=save, load=load, every_s=CHECKPOINT_EVERY_S)
    for number in numbers:
        results.append(make(number, results))
        if tick:
            tick(number + 1, count)
    return results
