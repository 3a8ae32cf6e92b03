"""Checks on the finalist: it is trained again, cold or with other train seeds, and scored on the screening seed."""

from typing import NamedTuple

from jevctl.controller.core.lock import Check
from jevctl.controller.core.policies.samples import Samples, samples_of
from jevctl.controller.core.policies.training import trainers_behind, variants
from jevctl.controller.core.state import Ring
from jevctl.controller.core.wants import Want


class Trial(NamedTuple):
    check: Check
    repeats: list[Samples]
    passed: bool | None  # None until it is complete

    @property
    def wants(self) -> list[Want]:
        return [want for repeat in self.repeats for want in repeat.wants]


def trials_of(ring: Ring) -> list[Trial]:
    project, name = ring.project, ring.candidate
    if name is None or project.scorer is None or not project.selection.checks or not trainers_behind(project, name):
        return []
    views, seeds = project.views_for["search"], (project.selection.screen_seed,)
    own, trials = samples_of(ring, name, views, seeds, "screen").mean, []
    for check in project.selection.checks:
        repeats = [samples_of(ring, name, views, seeds, "check", variant) for variant in variants(check.train_seeds)]
        losses = [project.scorer.sign * (own - r.mean) for r in repeats if r.mean is not None and own is not None]
        trials.append(Trial(check, repeats, max(losses) <= check.tolerance if len(losses) == len(repeats) else None))
    return trials
