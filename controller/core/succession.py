"""The lock of a workspace's next ring."""

from random import Random

from jevctl.controller.core.lock import Carried, Lock, Project
from jevctl.controller.core.snapshot import Snapshot
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.tallies import summaries

_GUARD_SEEDS = (1 << 20, 1 << 31)  # clear of the small seeds that people pick, and within a signed 32-bit integer


def next_name(state: State) -> str:
    return f"r{len(state.past) + bool(state.latest) + 1}"


def next_lock(
    state: State,
    project: Project,
    follows: Ring | None,
    snapshot: Snapshot | None,
    carried: dict[str, Carried],
    until_unix_s: float | None,
    dice: Random,
) -> Lock:
    searched = [view.data for view in project.views if view.role == "search" and view.truth and project.scorer]
    chain = follows.lock.chain if follows else next_name(state)
    rings = list(summaries(state).values())
    tallies = [*(each.tally for each in rings), *state.elsewhere.values()]
    searched += [data for tally in tallies for data in tally.searched]
    drawn = {seed for each in rings for seed in each.guard_seeds} | {seed for each in tallies for seed in each.seeds}
    return Lock(
        ring=next_name(state),
        chain=chain,
        project=project,
        follows=follows.name if follows else None,
        snapshot_in=follows.snapshot if follows else None,
        carried=carried,
        until_unix_s=until_unix_s,
        guard_seeds=_guard_seeds(drawn, project, dice),
        pins=snapshot.pins if snapshot else {},
        wins=tuple(win for win in snapshot.wins if win.pair not in state.failed_pairs) if snapshot else (),
        searched=tuple(sorted(set(searched))),
        seal_s=next((each.seal_s for each in reversed(rings) if each.seal_s is not None), 0.0),
        cost=sum(tally.cost for tally in tallies if tally.chain == chain),
    )


def _guard_seeds(drawn: set[int], project: Project, dice: Random) -> tuple[int, ...]:
    selection = project.selection
    if project.scorer is None or selection.baseline is None:
        return ()
    taken = (
        drawn
        | {node.train_seed for node in project.nodes.values()}
        | {selection.screen_seed, *selection.promotion_seeds}
    )
    taken |= {seed for check in selection.checks for seed in check.train_seeds} | {project.scorer.seed or 0}
    seeds: dict[int, None] = {}
    while len(seeds) < selection.guard_samples:
        if (seed := dice.randrange(*_GUARD_SEEDS)) not in taken:
            seeds[seed] = None
    return tuple(seeds)
