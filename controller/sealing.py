"""The steps of a seal that touch the store."""

from jevctl.controller.core import events as ev
from jevctl.controller.core.keys import canonical
from jevctl.controller.core.snapshot import snapshot_of
from jevctl.controller.core.state import Ring
from jevctl.errors import IntegrityError
from jevctl.ledger.intake import intake
from jevctl.ledger.objects import Store


def damaged_checkpoints(store: Store, ring: Ring) -> list[ev.DamageFound]:
    found = []
    for key, work in list(ring.work.items()):
        for checkpoint in () if work.output else (*work.inherited, *work.stored):
            try:
                store.check_tree(checkpoint.hash)
            except IntegrityError as error:
                found.append(ev.DamageFound(ring.name, key, f"checkpoint {checkpoint.step}: {error.cause}"))
    return found


def write_snapshot(store: Store, ring: Ring) -> ev.SnapshotWritten:
    with intake(store) as batch:
        snapshot = batch.add_bytes(canonical(snapshot_of(ring)))
    return ev.SnapshotWritten(ring.name, snapshot)
