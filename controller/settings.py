"""Settings that depend on each other or on the host: their defaults, and the combinations that cannot work."""

import os
from pathlib import Path

from jevctl.controller.config import Config, SettingError
from jevctl.controller.core.lock import Budget, Check, Selection
from jevctl.controller.hub import SCHEME
from jevctl.controller.nodes import Member
from jevctl.controller.workspace import locate
from jevctl.errors import suggest


def budget_of(config: Config) -> Budget:
    written = config.budget
    # Until GPUs are assigned to jobs, two trainings at once would meet on the first card.
    slots = 1 if os.path.exists("/dev/nvidiactl") else max(1, len(os.sched_getaffinity(0)) // 4)
    budget = Budget(
        duration_s=written.duration,
        final_reserve_s=written.final_reserve or min(written.duration / 20, 300.0),
        node_tail_s=written.node_tail or min(written.duration / 5, max(30.0, written.duration / 20), 600.0),
        slots=written.slots or slots,
        max_nodes=written.max_nodes,
    )
    if budget.final_reserve_s + budget.node_tail_s >= budget.duration_s:
        cause = f"node_tail ({budget.node_tail_s:g}s) and final_reserve ({budget.final_reserve_s:g}s) take all of it"
        raise SettingError("budget.duration", cause, "Lengthen it, or shorten them.")
    return budget


def selection_of(config: Config, members: dict[str, Member]) -> Selection:
    _check_views(config)
    written, predicting = config.selection, [name for name, member in members.items() if member.config.predict]
    if config.scoring is None:
        if idle := [member for member in members.values() if not member.config.train]:
            raise SettingError(
                idle[0].table, "it only predicts, and there is no [scoring]", "Add [scoring], or `train`."
            )
        return Selection()
    if not predicting:
        raise SettingError("scoring", "no node has a `predict` command", 'Add predict = "python predict.py" to one.')
    if written.baseline is not None and written.baseline not in predicting:
        cause = (
            f"{written.baseline} has no `predict`"
            if written.baseline in members
            else f"there is no node {written.baseline}"
        )
        raise SettingError("selection.baseline", cause, suggest(written.baseline, predicting))
    checks = []
    if cold := written.cold_start:
        checks.append(Check("cold start", (), cold.tolerance, cold.required))
    if stability := written.stability:
        checks.append(
            Check("stability", tuple(dict.fromkeys(stability.train_seeds)), stability.tolerance, stability.required)
        )
    seeds = tuple(range(1, written.promotion_samples + 1))
    return Selection(
        written.baseline, 0, seeds, written.guard_samples, written.confidence, written.margin, tuple(checks)
    )


def folders_apart(config: Config, root: Path) -> dict[Path, str]:
    """The folders that are something other than code. Refuses a layout that would show candidates the truth."""
    shown = {"train_inputs": config.train_inputs}
    hidden = {"scoring.code": config.scoring and config.scoring.code}
    for name, view in config.views.items():
        shown |= {f"views.{name}.inputs": view.inputs, f"views.{name}.train_inputs": view.train_inputs}
        hidden[f"views.{name}.truth"] = view.truth
    for name, node in config.nodes.items():
        shown |= {
            f"nodes.{name}.assets.{key}": each for key, each in node.assets.items() if not each.startswith(SCHEME)
        }
    code = {f"nodes.{name}.code": node.code for name, node in config.nodes.items()}
    seen, secret, frozen = (
        {key: locate(root, path) for key, path in each.items() if path} for each in (shown, hidden, code)
    )
    for key, folder in secret.items():
        for other, place in (seen | frozen).items():
            # Code may hold them, since freezing leaves them out.
            if place.is_relative_to(folder) or (other in seen and folder.is_relative_to(place)):
                cause = f"{hidden[key]} overlaps {other}, which candidates read"
                raise SettingError(key, cause, "Give it a folder of its own, beside that one.")
    apart = {place: "asset" if ".assets." in key else "data" for key, place in seen.items()}
    return apart | {folder: "scorer" if key == "scoring.code" else "truth" for key, folder in secret.items()}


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
