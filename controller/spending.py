"""Adding up the model calls that a job reports in its progress."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from jevctl.controller.core.offspring import Spend

_MOST_MODELS, _LONGEST_NAME = 20, 200


class _Line(msgspec.Struct):
    model: str | None = None
    cost: Annotated[float, msgspec.Meta(ge=0, le=1e12)] | None = None


_decode = msgspec.json.Decoder(_Line).decode


class SpendMeter:
    def __init__(self, progress: Path) -> None:
        self._progress, self._read_bytes = progress, 0
        self._cost, self._models = 0.0, dict[str, None]()

    def read(self) -> Spend:
        """Takes in the whole lines that have come since the last reading."""
        with suppress(FileNotFoundError), self._progress.open("rb") as file:
            file.seek(min(self._read_bytes, file.seek(0, 2)))  # a flooded file is begun again
            new = file.read()
            self._read_bytes = file.tell() - len(new.rpartition(b"\n")[2])
            for line in new.split(b"\n")[:-1] if b'"cost"' in new or b'"model"' in new else ():
                with suppress(ValueError, RecursionError):  # progress is only a hint
                    call = _decode(line)
                    self._cost += call.cost or 0.0
                    self._models |= {call.model[:_LONGEST_NAME]: None} if call.model else {}
        return Spend(round(self._cost, 9), tuple(self._models)[:_MOST_MODELS])
