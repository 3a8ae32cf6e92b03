"""What a job's allocation runs: its warden, and a parent that clears up should the warden die."""

import os
import signal
import sys
from pathlib import Path

from msgspec.structs import replace

from jevctl.supervisor import processes
from jevctl.supervisor.clock import on_this_host
from jevctl.supervisor.folder import read_record, remove_folder, write_record
from jevctl.supervisor.gpu import gpu_devices, visible_gpus
from jevctl.supervisor.records import Exit, Spec, Start
from jevctl.supervisor.slurm.folder import SharedFolder
from jevctl.supervisor.slurm.parcel import unwrap
from jevctl.supervisor.warden import guard


def serve(folder: SharedFolder) -> None:
    secrets, spec = unwrap(folder.parcel), read_record(folder.spec, Spec)
    if secrets is None or spec is None or not folder.take():
        return
    os.environ.update(secrets)
    spec = _for_this_node(spec)
    write_record(folder.spec, spec)
    write_record(folder.allocation, {"slurm_job": folder.holder, "host": os.uname().nodename, "gpus": spec.gpus})
    processes.adopt_orphans()
    if (warden := os.fork()) == 0:
        guard(folder, alert=lambda: None)
        return
    signal.signal(signal.SIGTERM, lambda *_: os.kill(warden, signal.SIGTERM))
    os.waitid(os.P_PID, warden, os.WEXITED | os.WNOWAIT)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # before it is reaped, and its pid is free for another
    processes.kill_descendants(None)  # not every cluster's Slurm would find them all
    if not folder.exit.exists():
        if start := read_record(folder.start, Start):
            remove_folder(start.temporary_folder)
        write_record(folder.exit, Exit(None, lost="its warden died"))


def _for_this_node(spec: Spec) -> Spec:
    """With what the controller's host could not know."""
    assigned = os.environ.get("CUDA_VISIBLE_DEVICES", "").replace("NoDevFiles", "")
    # Cards that NVML does not show count all the same, so that their activity is unknown rather than none.
    gpus = tuple(visible_gpus(assigned) or filter(None, assigned.split(",")))
    confinement = spec.confinement
    if confinement and gpus:
        confinement = replace(confinement, write=(*confinement.write, *gpu_devices()))
    variables = spec.variables | {"CUDA_VISIBLE_DEVICES": ",".join(gpus)}
    origin = on_this_host(spec.origin)
    return replace(spec, origin=origin, gpus=gpus, variables=variables, confinement=confinement)


if __name__ == "__main__":
    serve(SharedFolder(Path(sys.argv[1]), os.environ["SLURM_JOB_ID"]))
