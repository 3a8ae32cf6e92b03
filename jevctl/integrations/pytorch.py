"""Exact resume for an ordinary PyTorch loop.

    from jevctl.integrations.pytorch import Batches, steps

    batches = Batches(len(data), batch_size=32, epochs=3, seed=job.seed())
    for step in steps(len(batches), model=model, optimizer=optimizer, scheduler=scheduler):
        train_one_step(data[batches[step]])

Jobs import this file with their own interpreter, so it needs only torch and the standard library of Python 3.9.
"""

from __future__ import annotations

import copy
import math
import pickle
import random
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import torch

from jevctl import job


class Stateful(Protocol):
    def state_dict(self) -> Mapping[str, Any]: ...

    def load_state_dict(self, state: Any, /) -> object: ...


def steps(total: int, *, every_s: float = 300.0, **parts: Stateful) -> Iterator[int]:
    """`range(total)`, across as many rings as it takes.

    The named `parts`, the random state and the thread count are saved between steps, and restored before the
    first step of a resumed job. Gradients are not saved, so each step must finish its optimizer update.
    """
    for name, part in parts.items():
        if not (hasattr(part, "state_dict") and hasattr(part, "load_state_dict")):
            raise TypeError(f"cannot checkpoint {name}: it needs state_dict() and load_state_dict()")
    return job.steps(total, save=partial(save_parts, parts), load=partial(load_parts, parts), every_s=every_s)


class Batches:
    """The indices of each step's examples, shuffled anew every epoch.

    `batches[step]` depends on nothing but the arguments and the step, so there is no position to save.
    """

    def __init__(self, size: int, *, batch_size: int, epochs: int = 1, seed: int = 0) -> None:
        self.per_epoch = math.ceil(size / batch_size)
        self._size, self._batch_size, self._epochs, self._seed = size, batch_size, epochs, seed
        self._shuffled: dict[int, torch.Tensor] = {}

    def __len__(self) -> int:
        return self.per_epoch * self._epochs

    def __getitem__(self, step: int) -> list[int]:
        epoch, position = divmod(range(len(self))[step], self.per_epoch)
        if epoch not in self._shuffled:
            # Not seed + epoch, which would give neighbouring seeds the same orders.
            generator = torch.Generator().manual_seed(random.Random(f"{self._seed}/{epoch}").getrandbits(63))
            self._shuffled = {epoch: torch.randperm(self._size, generator=generator, device="cpu")}
        start = position * self._batch_size
        return self._shuffled[epoch][start : start + self._batch_size].tolist()


def _file(folder: Path) -> Path:
    # Every rank saves all its parts, since any of them may differ by rank: a shard, a buffer, a sampler.
    rank, ranks = 0, 1
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        rank, ranks = torch.distributed.get_rank(), torch.distributed.get_world_size()
    return folder / f"rank-{rank}-of-{ranks}.pt"


def save_parts(parts: Mapping[str, Stateful], folder: Path) -> None:
    file = _file(folder)
    states = {name: _without_numpy_scalars(part.state_dict()) for name, part in parts.items()}
    torch.save({"parts": states, "random": random_state(), "threads": torch.get_num_threads()}, file)
    try:
        torch.load(file, map_location="cpu", weights_only=True, mmap=True)
    except pickle.UnpicklingError as error:  # better now than a ring later, with a checkpoint that nothing reads
        raise TypeError("a state_dict() may hold only tensors, numbers, strings and plain containers") from error


def load_parts(parts: Mapping[str, Stateful], folder: Path) -> None:
    if not _file(folder).exists():
        raise RuntimeError(f"the checkpoint has no {_file(folder).name}: resume with as many ranks as saved it")
    saved = torch.load(_file(folder), map_location="cpu", weights_only=True)
    if saved["parts"].keys() != parts.keys():
        raise RuntimeError(f"the checkpoint holds {sorted(saved['parts'])}, but the loop names {sorted(parts)}")
    for name, part in parts.items():
        part.load_state_dict(saved["parts"][name])
    torch.set_num_threads(saved["threads"])  # sums are split by thread, so the count changes their rounding
    restore_random_state(saved["random"])


def _without_numpy_scalars(value: Any) -> Any:
    """A schedule written with `numpy.cos` leaves scalars in the optimizer that `weights_only` would reject."""
    if isinstance(value, dict):
        value = copy.copy(value)  # keeps the type, and the version notes on a module's state
        for key in value:
            value[key] = _without_numpy_scalars(value[key])
    elif type(value) in (list, tuple):
        value = type(value)(map(_without_numpy_scalars, value))
    elif (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic):
        value = value.item()
    return value


def random_state() -> dict[str, Any]:
    state: dict[str, Any] = {"python": random.getstate(), "torch": torch.get_rng_state()}
    if numpy := sys.modules.get("numpy"):
        kind, keys, *rest = numpy.random.get_state()
        state["numpy"] = (kind, keys.tolist(), *rest)
    if torch.cuda.is_initialized():
        state["cuda"] = torch.cuda.get_rng_state_all()
    return state


def restore_random_state(state: Mapping[str, Any]) -> None:
    random.setstate(state["python"])
    torch.set_rng_state(state["torch"])
    if "numpy" in state and (numpy := sys.modules.get("numpy")):
        numpy.random.set_state(state["numpy"])
    if "cuda" in state:
        torch.cuda.set_rng_state_all(state["cuda"][: torch.cuda.device_count()])
