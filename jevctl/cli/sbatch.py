"""`--sbatch`: submitting a ring, and what its allocation then runs."""

import os
import sys
from pathlib import Path

from msgspec.structs import replace

from jevctl.cli.main import run_program
from jevctl.cli.status import print_status
from jevctl.cli.terminal import show, show_json, tell
from jevctl.cli.watch import Watcher
from jevctl.controller import allocations
from jevctl.controller.allocations import Order
from jevctl.controller.cluster import for_any_host
from jevctl.controller.core.standing import succeeded
from jevctl.controller.draft import Request, Source, draft, read_source
from jevctl.controller.history import Replay
from jevctl.controller.ownership import require_vacant
from jevctl.controller.rings import control, require_sealed
from jevctl.controller.sbatch_options import split_options
from jevctl.controller.status import status_of
from jevctl.controller.workspace import Workspace
from jevctl.errors import RefusedError


def submit_ring(source: Source, request: Request, options: str, json: bool) -> None:
    """What would refuse the ring is looked for now, rather than after the queue."""
    words, workspace = split_options(options), source.workspace
    require_vacant(workspace)
    state = Replay(workspace).catch_up()
    require_sealed(workspace, state)
    lock, *_, arrival = draft(for_any_host(source), state, request, download=False)
    snapshot = os.path.abspath(str(request.snapshot)) if arrival else lock.follows  # a file is imported at the lock
    workspace.create()
    order = Order(
        words, str(source.root), request.rings, request.until_unix_s, snapshot, request.restarts, request.accepts
    )
    id = allocations.place(workspace, order, lock.project.budget)
    if json:
        show_json({"ring": lock.ring, "slurm_job": id, "log": str(workspace.controller_log)})
    else:
        show(f"Slurm job {id} is to lock and run {lock.ring}. It writes to {workspace.controller_log}.")


def _run_in_allocation(workspace: Workspace, id: str) -> None:
    if (order := allocations.accept(workspace)) is None:
        raise RefusedError(f"the ring that Slurm job {id} was to run has been called off")
    tell(f"Slurm job {id} has begun on {os.uname().nodename}.")
    os.chdir(order.root)
    until_unix_s = allocations.latest_stop(workspace, order, id)
    with control(workspace, Watcher(workspace)) as controller:
        if order.is_sequel:
            ring = controller.run_sequel(str(order.snapshot), until_unix_s)
        else:
            if (source := read_source()).workspace.path != workspace.path:
                raise RefusedError("the project's workspace has changed since it was submitted", "Submit it again.")
            ring = controller.run(source, Request(order.snapshot, order.restarts, order.accepts, until_unix_s))
        if order.rings > 1:
            job = allocations.slurm_job(workspace, id)
            if why := controller.why_not_go_on(ring, order.until_unix_s, preempted=bool(job and job.was_preempted)):
                tell(f"No ring follows {ring.name}: {why}.")
            else:
                sequel = replace(order, rings=order.rings - 1, snapshot=ring.name, is_sequel=True, slurm_job=None)
                tell(f"Slurm job {allocations.place(workspace, sequel, ring.project.budget, id)} is to go on.")
    print_status(status_of(workspace, ring, controlled=True), json=False)
    sys.exit(0 if succeeded(ring) else 1)


if __name__ == "__main__":
    run_program(lambda: _run_in_allocation(Workspace(Path(sys.argv[1])), os.environ["SLURM_JOB_ID"]))
