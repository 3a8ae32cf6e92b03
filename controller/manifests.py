"""Stop manifests, which anchor the ledger outside its database."""

from collections.abc import Iterator

import msgspec

from jevctl.controller.core.keys import canonical
from jevctl.controller.core.state import Ring
from jevctl.controller.patience import patiently
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError
from jevctl.ledger.chain import Head
from jevctl.ledger.durable import sync, write_durably
from jevctl.supervisor.folder import read_record


class StopManifest(msgspec.Struct, frozen=True):
    ring: str
    lock: str
    snapshot: str | None
    head_seq: int
    head_hash: str


def write_stop_manifest(workspace: Workspace, ring: Ring, head: Head) -> None:
    manifest = StopManifest(ring.name, ring.locked.hash, ring.snapshot, *head)

    def write() -> None:
        workspace.ring_folder(ring.name).mkdir(exist_ok=True)
        sync(workspace.path)
        write_durably(workspace.stop_manifest(ring.name), canonical(manifest) + b"\n")

    patiently(write)


def require_no_folder(workspace: Workspace, ring: str) -> None:
    if workspace.ring_folder(ring).exists():
        cause = f"{workspace.ring_folder(ring)} exists, but the ledger has no ring {ring}"
        raise IntegrityError(cause, "Restore ledger.db from a backup, or move that folder away.")


def is_sealed(workspace: Workspace, ring: Ring) -> bool:
    return ring.settled is not None and workspace.stop_manifest(ring.name).exists()


def anchor_faults(workspace: Workspace) -> Iterator[str]:
    """Where the ledger is not what it was when a ring sealed."""
    for file in sorted(workspace.path.glob("r[0-9]*/stop.json")):
        manifest = read_record(file, StopManifest)
        if manifest is None or manifest.ring != file.parent.name:
            yield f"the stop manifest {file} is damaged"
            continue
        record = next(workspace.ledger.records(manifest.head_seq - 1, manifest.head_seq + 1), None)
        if record is None:
            yield f"the ledger was cut short: {manifest.ring} was sealed at event {manifest.head_seq}, which is missing"
        elif record.hash != manifest.head_hash:
            yield f"event {manifest.head_seq} is not the one that {manifest.ring} was sealed at, according to {file}"


def manifest_fault(workspace: Workspace, ring: Ring) -> str | None:
    file = workspace.stop_manifest(ring.name)
    if not file.exists():
        return f"the stop manifest {file} is missing"
    manifest = read_record(file, StopManifest)
    if manifest and (manifest.lock, manifest.snapshot) != (ring.locked.hash, ring.snapshot):
        return f"the stop manifest {file} names another lock or snapshot than the ledger does"
    return None
