"""The settings of a training."""

from typing import Annotated

import msgspec

from jevctl import job
from jevctl.errors import UsageError


class Settings(msgspec.Struct, frozen=True):
    epochs: Annotated[int, msgspec.Meta(ge=1)] = 2
    lr: Annotated[float, msgspec.Meta(gt=0, le=1)] = 3e-4
    batch_size: Annotated[int, msgspec.Meta(ge=1)] = 8
    seed: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] = 0


def choose_settings(**options: float | None) -> Settings:
    """Options that were given, then the ring's seed and the node's params, then the defaults."""
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return msgspec.convert(job.params() | {"seed": job.seed()} | given, Settings)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`")
        raise UsageError(f"bad training setting: {cause}", "Correct that option, or the node's param.") from None
