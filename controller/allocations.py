"""`--sbatch`: an order for a ring, left in the workspace for the allocation that is to run it."""

import math
import os
import re
import time
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from jevctl.controller.core.lock import Budget
from jevctl.controller.workspace import Workspace
from jevctl.errors import RefusedError, UsageError
from jevctl.supervisor.folder import read_record, write_record
from jevctl.supervisor.slurm.commands import (
    SlurmError,
    SlurmJob,
    cancel,
    find,
    hands_out_gpus,
    own_jobs,
    submit,
    time_limit,
)
from jevctl.supervisor.slurm.parcel import unwrap, wrap

_LEAVING_S = 10.0  # from a ring's stop to its allocation's end, for submitting the next
_LOCKING_S = 300.0
_LOOKS = 8
_OF_THE_HOST = re.compile(r"SLURM(?!_CONF)\w*|\w+_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|HOSTNAME|TMPDIR|XDG_RUNTIME_DIR")


class Order(Struct, frozen=True):
    options: tuple[str, ...]
    root: str
    rings: int
    until_unix_s: float | None
    snapshot: str | None
    restarts: tuple[str, ...] = ()
    accepts: tuple[str, ...] = ()
    is_sequel: bool = False  # it goes on from `snapshot` with the same frozen project
    slurm_job: str | None = None


def place(workspace: Workspace, order: Order, budget: Budget, after: str | None = None) -> str:
    """Returns the Slurm job's id. With `after`, it waits until that one has left."""
    try:
        waiting = _queued_job(workspace)
    except SlurmError as error:  # a new order would void one that may have waited for hours
        raise RefusedError(f"a ring may be queued here already: {error.cause}", "See `jevctl doctor`.") from error
    if waiting:
        raise RefusedError(f"Slurm job {waiting.id} is to run a ring here", "Wait for it, or cancel it: `jevctl seal`.")
    variables = {name: text for name, text in os.environ.items() if not _OF_THE_HOST.fullmatch(name)}
    key = wrap(workspace.order_parcel, variables)
    options = ["--job-name=jevctl", time_limit(budget.duration_s + _LOCKING_S), *order.options]
    options += [f"--dependency=afterany:{after}"] if after else []
    try:
        write_record(workspace.order_file, order)
        id = submit("jevctl.cli.sbatch", workspace.path, workspace.controller_log, options, key)
    except SlurmError as error:
        withdraw(workspace)
        raise refusal(error) from error
    write_record(workspace.order_file, replace(order, slurm_job=id))
    job = None if after else _considered(workspace)
    if job and (job.hopeless or job.seconds_left <= budget.node_tail_s + budget.final_reserve_s + _LEAVING_S):
        withdraw(workspace)
        if job.hopeless:
            raise UsageError(f"--sbatch: Slurm would never start it: {job.reason}", "Ask for less, as with --time.")
        cause = f"--sbatch: a time limit of {job.time_left} leaves none beyond node_tail and final_reserve"
        raise UsageError(cause, "Ask for more, or shorten them.")
    return id


def _considered(workspace: Workspace) -> SlurmJob | None:
    """Slurm gives its real reason only once its scheduler has looked at the job."""
    for _ in range(_LOOKS):
        job = queued_job(workspace)
        if job is None or job.state != "PENDING" or job.reason not in ("None", "PartitionConfig"):
            break
        time.sleep(0.5)
    return job


def refusal(error: SlurmError) -> UsageError:
    return UsageError(f"--sbatch: Slurm refuses it: {error.cause}", "Change the options, or see `jevctl doctor`.")


def accept(workspace: Workspace) -> Order | None:
    """Inside the allocation: takes on the variables of whoever placed the order. None if it was withdrawn."""
    order = read_record(workspace.order_file, Order)
    if order is None or (variables := unwrap(workspace.order_parcel)) is None:
        return None
    os.environ.update(variables)
    if "CUDA_VISIBLE_DEVICES" not in os.environ and hands_out_gpus():  # the node's cards are other jobs'
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    return order


def latest_stop(workspace: Workspace, order: Order, id: str) -> float | None:
    """Inside the allocation: `--until`, or the stop that its time limit calls for, whichever is earlier."""
    while True:
        try:
            asked_at, job = time.time(), find(own_jobs(), id, workspace.path)
            if job is None:
                raise UsageError(f"squeue does not list job {id}, so its time limit is unknown")
            unix_s = min(asked_at + job.seconds_left - _LEAVING_S, order.until_unix_s or math.inf)
            return None if unix_s == math.inf else unix_s
        except SlurmError as error:
            if not error.may_pass:
                raise
            time.sleep(5)


def queued_job(workspace: Workspace) -> SlurmJob | None:
    """The allocation that has yet to take its order, as far as Slurm will say."""
    with suppress(SlurmError):
        return _queued_job(workspace)
    return None


def _queued_job(workspace: Workspace) -> SlurmJob | None:
    order = read_record(workspace.order_file, Order) if workspace.order_parcel.exists() else None
    job = find(own_jobs(), order.slurm_job, workspace.path) if order and order.slurm_job else None
    return job if job and not job.ended else None


def slurm_job(workspace: Workspace, id: str) -> SlurmJob | None:
    with suppress(SlurmError):
        return find(own_jobs(), id, workspace.path)
    return None


def withdraw(workspace: Workspace) -> SlurmJob | None:
    """Returns the job that was cancelled. One that Slurm starts all the same finds no order, and leaves."""
    job = queued_job(workspace)
    if workspace.order_parcel.exists():  # `seal` also works in a workspace that it can only read
        workspace.order_parcel.unlink(missing_ok=True)
    if job:
        cancel(job.id)
    return job
