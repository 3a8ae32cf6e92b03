"""What `start` and `continue --dry-run` show: all that would be locked."""

import shlex
from collections import defaultdict

import click

from jevctl.cli.terminal import show_json
from jevctl.cli.verdict import reserve_lines, shelved_line
from jevctl.cli.wording import Tree, counted, short, size, span
from jevctl.controller.draft import Draft, Request, Source, draft
from jevctl.controller.forecast import Forecast, forecast
from jevctl.controller.history import Replay
from jevctl.controller.result import evidence_in_prospect
from jevctl.errors import some
from jevctl.supervisor.progress import encodable


def show_preview(source: Source, request: Request, json: bool) -> None:
    state = Replay(source.workspace).catch_up()
    drafted = draft(source, state, request, download=False)
    lock, ahead = drafted.lock, forecast(state, drafted)
    evidence = evidence_in_prospect(lock) if lock.project.scorer else None
    if json:
        nodes = {
            name: {"trainings": count, "when": when, "left_out": _left_out(drafted, lock.project.nodes[name].code)}
            for name, (count, when) in ahead.trainings.items()
        }
        plans = {"timetable": ahead.timetable, "reserve": ahead.reserve, "evidence": evidence, "nodes": nodes}
        show_json({"ring": lock.ring, **plans, "would_lock": lock})
        return
    click.echo(_tree(drafted, ahead))
    if evidence:
        click.echo(evidence)
    click.echo(f"Nothing was changed. To run it, {'leave out --dry-run' if lock.follows else 'add --lock'}.")


def _tree(drafted: Draft, ahead: Forecast) -> Tree:
    lock, project, times = drafted.lock, drafted.lock.project, ahead.timetable
    origin = f", from {lock.follows} (snapshot {short(lock.snapshot_in)})" if lock.follows else ""
    tree = Tree((lock.ring, "bold"), f" would be locked{origin}")
    deadlines = f"wrap-up after {span(times.wrap_up_s)}, cutoff after {span(times.cutoff_s)}"
    budget = tree.add(f"{deadlines}, stop after {span(times.stop_s)}; {counted(project.budget.slots, 'job')} at once")
    if ahead.reserve:
        heading, *sums = reserve_lines(ahead.reserve)
        reserve = budget.add(
            f"{heading}; at least {span(project.budget.final_reserve_s)}, and estimated again as jobs end"
        )
        for line in sums:
            reserve.add(line)
    confined = "jobs are confined" if project.sandbox.confined else "jobs are NOT confined"
    network = "open" if project.sandbox.network else "closed"
    hardware = "Slurm assigns CPUs and GPUs" if project.budget.slurm else counted(len(project.budget.gpus), "GPU")
    tree.add(f"{confined}, with the network {network}; {hardware}")
    for view in project.views:
        folders = {"training sees": view.train_inputs, "inputs": view.inputs, "truth": view.truth}
        branch = tree.add(f"{view.role} view ", (view.name, "bold")) if view.inputs else tree
        for label, folder in folders.items():
            if folder:
                branch.add(f"{label} {folder.path}: {_size(drafted, folder.tree)}, hashed in place")
    for address, pin in project.pins.items():
        tree.add(f"{address} at commit {short(pin.commit)}")
    if scorer := project.scorer:
        command = shlex.join([scorer.command.program, *scorer.command.words[1:]])
        tree.add(f"scorer {command}; goal {scorer.goal}, quota {scorer.quota}")
    for role, agent in ("engineer", project.engineer and project.engineer.agent), ("review", project.reviewer):
        if agent:
            facts = [f"prompt {short(agent.prompt)}"] * bool(agent.prompt) + [
                *map("secret {}".format, agent.terms.secrets)
            ]
            facts.append(f"network {'open' if agent.network else 'closed'}")
            tree.add(f"{role} {shlex.join([agent.command.program, *agent.command.words[1:]])}; {', '.join(facts)}")
    if project.grown:
        unfinished = [name for name, grown in project.grown.items() if grown.phase == "open"]
        tree.add(
            f"{counted(len(project.grown), 'node')} from the search"
            + f"; unfinished: {some(unfinished)}" * bool(unfinished)
        )
    if project.shelved:
        tree.add((shelved_line(project.shelved), "yellow"))
    described: set[str] = set()
    for name, (count, when) in ahead.trainings.items():
        if name in project.grown:
            continue
        role = " (baseline)" * (name == project.selection.baseline)
        _describe(tree.add((name, "bold"), f"{role}  {counted(count, 'training')}: {when}"), drafted, name, described)
    return tree


def _describe(branch: Tree, drafted: Draft, name: str, described: set[str]) -> None:
    project, config = drafted.lock.project, drafted.members[name].config
    node = project.nodes[name]
    for label, command in (("train", node.train), ("predict", node.predict)):
        if command:
            unused = " (not run: there is no [scoring])" * (label == "predict" and not project.scorer)
            branch.add(f"{label:8}{shlex.join([command.program, *command.words[1:]])}{unused}")
    if config.code is not None and node.code not in described:
        described.add(node.code)
        code = branch.add(f"code    {config.code}: {_size(drafted, node.code)}")
        for reason, paths in _left_out(drafted, node.code).items():
            code.add((f"left out ({reason}): {some(paths)}", "dim"))
    for asset, hash in node.assets.items():
        held = f", {_size(drafted, hash)}" if hash in drafted.pack.sizes else ""
        branch.add(f"asset   {asset}: {config.assets[asset]}", held)


def _left_out(drafted: Draft, code: str) -> dict[str, list[str]]:
    by_reason = defaultdict(list)
    for path, reason in drafted.pack.left_out.get(code, {}).items():
        by_reason[reason].append(encodable(path))
    return by_reason


def _size(drafted: Draft, tree: str) -> str:
    files, bytes = drafted.pack.sizes[tree]
    return f"{counted(files, 'file')}, {size(bytes)}"
