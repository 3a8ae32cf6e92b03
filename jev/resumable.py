"""A long list of results that a ring can cut off and go on with."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from jevctl import job
from jevctl.llm.chat import ModelError

CHECKPOINT_EVERY_S = 30.0
_FILE = "results.msgpack"  # JSON has no NaN, which an unknown cost is

Result = TypeVar("Result")
Tick = Callable[[int, int], None]  # told how many of how many are done


class CutShortError(ModelError):
    """A large model could not go on. `results` holds what had been paid for."""

    def __init__(self, error: ModelError, results: list[Any], count: int) -> None:
        super().__init__(f"stopped after {len(results)} of {count}: {error.cause}", error.hint)
        self.exit_code, self.results = error.exit_code, results


def gather(
    count: int, kind: Any, make: Callable[[int, Sequence[Result]], Result], tick: Tick | None = None
) -> list[Result]:
    """`make(number, earlier results)` for each number. `kind` is a result's type, for msgspec."""
    results: list[Result] = []

    def load(folder: Path) -> None:
        results.extend(msgspec.msgpack.decode((folder / _FILE).read_bytes(), type=list[kind]))

    def save(folder: Path) -> None:
        (folder / _FILE).write_bytes(msgspec.msgpack.encode(results))

    for number in job.steps(count, save=save, load=load, every_s=CHECKPOINT_EVERY_S):
        try:
            results.append(make(number, results))
        except ModelError as error:
            raise CutShortError(error, results, count) from None
        if tick:
            tick(number + 1, count)
    return results
