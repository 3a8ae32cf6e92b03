"""Settings that depend on each other or on the host: their defaults, and the combinations that cannot work."""

import os
import shutil
from pathlib import Path

from msgspec.structs import replace

from jevctl.controller.config import CodeConfig, Config, SettingError
from jevctl.controller.core.lock import Budget, Check, Notify, Selection, Slurm, Terms
from jevctl.controller.nodes import Member
from jevctl.errors import suggest
from jevctl.supervisor.gpu import visible_gpus

_SLURM_SLOTS = 8


def budget_of(config: Config) -> Budget:
    written, executor = config.budget, config.executor
    budget = Budget(
        duration_s=written.duration,
        final_reserve_s=written.final_reserve or min(written.duration / 20, 300.0),
        node_tail_s=written.node_tail or min(written.duration / 5, max(30.0, written.duration / 20), 600.0),
        slots=written.slots or _SLURM_SLOTS,
        max_nodes=written.max_nodes,
        max_cost=written.max_cost,
        slurm=Slurm(tuple(executor.options), tuple(executor.gpu_options)) if executor.kind == "slurm" else None,
    )
    budget = with_own_hardware(budget)
    if not (written.slots or budget.slurm):
        budget = replace(budget, slots=len(budget.gpus) or max(1, len(os.sched_getaffinity(0)) // 4))
    if budget.final_reserve_s + budget.node_tail_s >= budget.duration_s:
        cause = f"node_tail ({budget.node_tail_s:g}s) and final_reserve ({budget.final_reserve_s:g}s) take all of it"
        raise SettingError("budget.duration", cause, "Lengthen it, or shorten them.")
    return budget


def with_own_hardware(budget: Budget) -> Budget:
    if budget.slurm:  # this host's says nothing about the cluster's
        return budget
    gpus = tuple(visible_gpus(os.environ.get("CUDA_VISIBLE_DEVICES")))
    return replace(budget, gpus=gpus, memory_bytes=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))


def terms_of(table: str, written: CodeConfig, budget: Budget, default_gpus: int) -> Terms:
    gpus = min(default_gpus, len(budget.gpus)) if written.gpus is None else written.gpus
    if gpus > len(budget.gpus) and not budget.slurm:
        cause = f"it asks for {gpus}, and this host shows {len(budget.gpus)}"
        raise SettingError(f"{table}.gpus", cause, "See `jevctl doctor`.")
    if (written.memory or 0) > budget.memory_bytes and not budget.slurm:
        raise SettingError(f"{table}.memory", f"this host has only {budget.memory_bytes / 2**30:.1f} GiB", "Lower it.")
    for name in written.secrets:
        _require_secret(f"{table}.secrets", name)
    return Terms(gpus, written.memory, written.retries, tuple(written.secrets))


def notify_of(config: Config, root: Path) -> Notify:
    written = config.notify
    if written.command and not shutil.which(root / word if "/" in (word := written.command[0]) else word):
        raise SettingError("notify.command", f"cannot find the program {word}", "Install it, or put it on PATH.")
    if written.webhook_secret:
        _require_secret("notify.webhook_secret", written.webhook_secret)
    return Notify(tuple(written.on), tuple(written.command or ()), written.webhook, written.webhook_secret)


def _require_secret(key: str, name: str) -> None:
    if not os.environ.get(name):
        hint = f"Give the secret's name here, and export {name} before jevctl runs."
        raise SettingError(key, f"the variable {name} is not set", hint)


def selection_of(config: Config, members: dict[str, Member]) -> Selection:
    _check_views(config)
    _check_agents(config)
    written, predicting = config.selection, [name for name, member in members.items() if member.config.predict]
    if config.scoring is None:
        if idle := [member for member in members.values() if not member.config.train]:
            cause = "it only predicts, and there is no [scoring]"
            raise SettingError(idle[0].table, cause, "Add [scoring], or `train`.")
        return Selection()
    if not predicting:
        raise SettingError("scoring", "no node has a `predict` command", 'Add predict = "python predict.py" to one.')
    baseline = written.baseline
    if baseline is not None and baseline not in predicting:
        cause = f"{baseline} has no `predict`" if baseline in members else f"there is no node {baseline}"
        raise SettingError("selection.baseline", cause, suggest(baseline, predicting))
    checks = []
    if cold := written.cold_start:
        checks.append(Check("cold start", (), cold.tolerance, cold.required))
    if stability := written.stability:
        train_seeds = tuple(dict.fromkeys(stability.train_seeds))
        checks.append(Check("stability", train_seeds, stability.tolerance, stability.required))
    seeds = tuple(range(1, written.promotion_samples + 1))
    return Selection(baseline, 0, seeds, written.guard_samples, written.confidence, written.margin, tuple(checks))


def _check_agents(config: Config) -> None:
    for table, agent in ("engineer", config.engineer), ("review", config.review):
        if agent and config.scoring is None:
            raise SettingError(table, "without [scoring] there are no candidates", "Add [scoring], and its views.")
        if agent and config.sandbox.network and not agent.network:
            raise SettingError(f"{table}.network", "its nodes would still have one", "Close it under [sandbox] too.")
    if config.engineer and not any(view.role == "guard" for view in config.views.values()):
        cause = "a search wears out the data that it is scored on, so it needs a guard view"
        raise SettingError("engineer", cause, 'Add a [views.NAME] with other data and role = "guard".')
    if config.engineer and config.selection.baseline is None:
        raise SettingError("engineer", "without a baseline no guard runs", 'Add baseline = "NODE" under [selection].')


def _check_views(config: Config) -> None:
    roles = [view.role for view in config.views.values()]
    if (config.scoring or roles) and "search" not in roles:
        raise SettingError("views", "there is no search view", 'Add a [views.NAME] with inputs = "…" and truth = "…".')
    if roles.count("final") > 1:
        raise SettingError("views", "there is more than one final view", "A ring has one result: keep one.")
    for name, view in config.views.items():
        if view.role == "final" and view.truth:
            raise SettingError(f"views.{name}.truth", "a final view has no truth", 'Remove it, or set role = "guard".')
        if view.role != "final" and config.scoring and not view.truth:
            raise SettingError(f"views.{name}.truth", "is required", 'Name its folder, or set role = "final".')
