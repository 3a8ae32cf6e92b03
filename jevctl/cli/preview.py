"""What `start` and `continue --dry-run` show: all that would be locked."""

import shlex
from collections import defaultdict
from typing import Any

import click
from humanfriendly import format_size

from jevctl.cli.terminal import show_json
from jevctl.cli.wording import Tree, counted, short, span
from jevctl.controller.core.timetable import first_timetable
from jevctl.controller.draft import Draft, Request, Source, draft
from jevctl.controller.drift import some
from jevctl.controller.history import Replay
from jevctl.controller.progress import encodable
from jevctl.supervisor.clock import origin_now


def show_preview(source: Source, request: Request, json: bool) -> None:
    replay = Replay(source.workspace)
    replay.catch_up()
    drafted = draft(source, replay.state, request, download=False)
    lock, frozen = drafted.lock, drafted.frozen
    times = first_timetable(lock, origin_now().unix_s)
    plans = _plans(drafted)
    if json:
        nodes = {name: plan | {"left_out": _left_out(drafted, name)} for name, plan in plans.items()}
        show_json({"ring": lock.ring, "timetable": times, "nodes": nodes, "would_lock": lock})
        return
    origin = f", from {lock.follows} (snapshot {short(lock.snapshot_in)})" if lock.follows else ""
    tree = Tree((lock.ring, "bold"), f" would be locked{origin}")
    deadlines = f"wrap-up after {span(times.wrap_up_s)}, cutoff after {span(times.cutoff_s)}"
    tree.add(f"{deadlines}, stop after {span(times.stop_s)}; {counted(lock.project.budget.slots, 'job')} at once")
    for inputs in filter(None, lock.project.train_inputs.values()):
        tree.add(f"inputs {inputs.path}: {_size(drafted, inputs.tree)}, hashed in place")
    for address, pin in lock.project.pins.items():
        tree.add(f"{address} at commit {short(pin.commit)}")
    described = set()
    for name, plan in plans.items():
        node, config = lock.project.nodes[name], frozen.members[name].config
        branch = tree.add((name, "bold"), f"  {counted(plan['trainings'], 'training')}: {plan['when']}")
        branch.add(f"train  {shlex.join([node.train.program, *node.train.words[1:]])}")
        if config.code is not None and node.code not in described:
            described.add(node.code)
            code = branch.add(f"code   {config.code}: {_size(drafted, node.code)}")
            for reason, paths in _left_out(drafted, name).items():
                code.add((f"left out ({reason}): {some(paths)}", "dim"))
        for asset, hash in node.assets.items():
            branch.add(f"asset  {asset}: {config.assets[asset]}", f", {_size(drafted, hash)}" * (hash in frozen.trees))
    click.echo(tree)
    click.echo(f"Nothing was changed. To run it, {'leave out --dry-run' if lock.follows else 'add --lock'}.")


def _plans(drafted: Draft) -> dict[str, dict[str, Any]]:
    lock, plans = drafted.lock, {}
    first_with_key: dict[str, str] = {}
    for (name, view), (training, weights) in drafted.prospects.items():
        own = lock.carried[name].progress.get(view) if name in lock.carried else None
        twin = first_with_key.setdefault(training.key, name)
        if weights:
            count, when = 0, f"reuses the weights of {weights.maker.node} in {weights.maker.ring}"
        elif twin != name:
            count, when = 0, f"shares the training of {twin}"
        else:
            needs = lock.project.nodes[name].needs
            count, when = 1, f"in the search, after {', '.join(needs)}" if needs else "in the search"
            if own and own.checkpoints and own.training.key == training.key:
                when += f", resuming at step {own.checkpoints[-1].step}"
        plans[name] = {"trainings": count, "when": when}
    return plans


def _left_out(drafted: Draft, name: str) -> dict[str, list[str]]:
    by_reason = defaultdict(list)
    for path, reason in drafted.frozen.left_out.get(drafted.lock.project.nodes[name].code, {}).items():
        by_reason[reason].append(encodable(path))
    return by_reason


def _size(drafted: Draft, tree: str) -> str:
    files = [entry for entry in drafted.frozen.trees.get(tree, []) if entry.is_file]
    return f"{counted(len(files), 'file')}, {format_size(sum(entry.size for entry in files), binary=True)}"
