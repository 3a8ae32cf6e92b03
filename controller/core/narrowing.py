"""Letting go of what a sealed ring holds of nodes that a reader has no use for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import copy
from typing import TypeVar

from msgspec.structs import replace

from jevctl.controller.core.abridging import Account
from jevctl.controller.core.policies.training import trainers_behind, trainings_of
from jevctl.controller.core.state import Ring, Work

_Value = TypeVar("_Value")


def narrowed(ring: Ring, names: Iterable[str]) -> Ring:
    """It keeps all of its jobs, and the trainings of these nodes. It can no longer be screened or continued."""
    project, narrow = ring.project, copy(ring)
    kept = dict.fromkeys(
        each for name in (*names, *ring.jobs_by_node) for each in (*trainers_behind(project, name), name)
    )
    keys = {training.key for name in kept for _, training in trainings_of(ring, name)}
    narrow.project = replace(project, order=tuple(kept), nodes=_of(project.nodes, kept), grown=_of(project.grown, kept))
    narrow.lock = replace(ring.lock, project=narrow.project, carried=_of(ring.lock.carried, kept))
    narrow.account, narrow.earlier = Account(narrow.lock, closing=_of(ring.account.closing, kept)), Account()
    narrow.work = defaultdict(Work, _of(ring.work, keys))
    narrow.news, narrow.notes, narrow.memo = [], defaultdict(dict), {}
    return narrow


def _of(whole: Mapping[str, _Value], names: Iterable[str]) -> dict[str, _Value]:
    return {name: whole[name] for name in names if name in whole}
