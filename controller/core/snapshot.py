"""The snapshot: a ring's outcome, and the only thing that the next ring starts from."""

from msgspec import Struct

from jevctl.controller.core.events import Standing
from jevctl.controller.core.lock import Carried, Pin
from jevctl.controller.core.standing import standings
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Progress
from jevctl.controller.core.training import training_of


class Snapshot(Struct, frozen=True):
    ring: str
    lock: str
    snapshot_in: str | None
    nodes: dict[str, Standing]
    carried: dict[str, Carried]  # also of nodes that this ring did not have, so that they can come back
    pins: dict[str, Pin]


def snapshot_of(ring: Ring) -> Snapshot:
    carried = ring.lock.carried | {name: carried_by(ring, name) for name in ring.project.order}
    return Snapshot(ring.name, ring.locked.hash, ring.lock.snapshot_in, standings(ring), carried, ring.project.pins)


def carried_by(ring: Ring, name: str) -> Carried:
    before = ring.lock.carried.get(name, Carried())
    progress = {}
    for view in ring.project.train_inputs:
        earlier = before.progress.get(view)
        if training := training_of(ring, name, view):
            work = ring.work[training.key]
            own = earlier.weights if earlier and earlier.training.key == training.key else None
            progress[view] = Progress(
                training, work.kept(ring.project.nodes[name].keep_checkpoints), work.output or own
            )
        elif earlier:
            progress[view] = earlier
    finished = bool(progress) and all(each.weights for each in progress.values())
    return Carried(progress, restarted=before.restarted and not finished)


def advanced(ring: Ring) -> bool:
    """Whether any training got further in this ring: to its end, or to a higher step."""
    for work in ring.work.values():
        began_at = max((checkpoint.step for checkpoint in work.inherited), default=-1)
        if (work.output and work.jobs) or any(checkpoint.step > began_at for checkpoint in work.stored):
            return True
    return False
