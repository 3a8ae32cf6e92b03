"""`doctor`: what this host can measure and confine, found by trying it."""

import os
import sqlite3
from collections.abc import Iterator

from msgspec import Struct

from jevctl.controller.cluster import examine_slurm
from jevctl.supervisor import confine
from jevctl.supervisor.cgroup import Cgroup, parent_for_jobs
from jevctl.supervisor.gpu import GpuMeter, visible_gpus
from jevctl.supervisor.network import can_read_sockets


class Finding(Struct):
    name: str
    ok: bool
    detail: str


def examine() -> list[Finding]:
    ledger = Finding("ledger", True, f"SQLite {sqlite3.sqlite_version}")
    return [*_confinement(), *_cgroups(), *_telemetry(), Finding("Slurm", *examine_slurm()), ledger]


def _found(name: str, ok: object, present: str, absent: str) -> Finding:
    return Finding(name, bool(ok), present if ok else absent)


def _confinement() -> Iterator[Finding]:
    abi, own_network = confine.landlock_abi(), confine.namespaces_work(network=False)
    refusal = "no Landlock: a project with truth is refused, unless [sandbox] has enabled = false"
    yield _found("confine files", abi, f"Landlock, version {abi}", refusal)
    unscoped = "a job can signal its user's other processes"
    yield _found("confine signals", abi >= confine.SCOPES_ABI, "by Landlock", unscoped)
    shared = "train and predict jobs share the host's, and score jobs get none"
    yield _found("private /dev/shm", abi and confine.namespaces_work(network=True), "by a mount namespace", shared)
    how = "by a network namespace, with a loopback" if own_network else "by Landlock: TCP only, and loopback too"
    can_close = abi and (own_network or abi >= confine.NETWORK_ABI)
    yield _found("close the network", can_close, how, "network = false is refused")


def _cgroups() -> Iterator[Finding]:
    with parent_for_jobs() as parent:
        cgroup = Cgroup.create(str(parent) if parent else None)
        files = set(os.listdir(cgroup.path)) if cgroup else set()
        if cgroup:
            cgroup.remove()
    yield Finding("contain", True, "by a subreaper" + f", and a cgroup below {parent}" * ("cgroup.kill" in files))
    yield Finding("measure CPU", True, "by cgroup" if "cpu.stat" in files else "by the process tree")
    by_tree = os.path.exists("/proc/self/io")
    how = "by the process tree" if by_tree else "by cgroup"
    yield _found("measure I/O", by_tree or "io.stat" in files, how, "not at all")
    yield _found("measure pressure", "cpu.pressure" in files, "by cgroup", "not at all")
    how = "by cgroup" if "memory.max" in files else "by polling, up to five times a second"
    yield Finding("limit memory", True, how)


def _telemetry() -> Iterator[Finding]:
    yield _found("measure the network", can_read_sockets(), "by sock_diag", "a job that waits on an API is unknown")
    gpus = visible_gpus(os.environ.get("CUDA_VISIBLE_DEVICES"))
    if not gpus:
        yield Finding("GPUs", False, "NVML finds none")
    for uuid in gpus:
        readable = GpuMeter([uuid]).is_readable()
        yield _found(uuid, readable, "activity by process", "no activity by process: a job with an idle CPU is unknown")
