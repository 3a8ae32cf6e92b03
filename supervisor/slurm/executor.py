"""Starting each warden in a Slurm allocation of its own, and learning how its job ended."""

import math
import os
import time
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from jevctl.supervisor.clock import seconds_since
from jevctl.supervisor.folder import JobFolder, list_folder, read_record, write_record
from jevctl.supervisor.progress import tail
from jevctl.supervisor.records import PAST, Deadlines, Exit, Reading, Spec
from jevctl.supervisor.slurm.commands import SlurmError, SlurmJob, cancel, find, own_jobs, submit, time_limit
from jevctl.supervisor.slurm.folder import NOBODY, SharedFolder
from jevctl.supervisor.slurm.parcel import wrap
from jevctl.supervisor.slurm.queue import Queue

_POLL_S = 0.25
_RESUBMIT_S = 15.0
_OVERDUE_S = 5.0  # past its last deadline, for a warden's record to cross the file system and a gap between clocks
_NODE_GONE = ("NODE_FAIL", "BOOT_FAIL")


class SlurmExecutor:
    cgroup_parent = None  # the allocation's cgroup is Slurm's

    def __init__(self) -> None:
        self._queue = Queue()
        self._jobs: dict[Path, _Job] = {}

    def launch(self, folder: JobFolder) -> None:
        self._job(folder).submit()

    def adopt(self, folder: JobFolder) -> bool:
        return True  # `wait` finds out from Slurm what became of it

    def wait(self, folder: JobFolder, timeout_s: float | None = None) -> Exit | None:
        time.sleep(timeout_s or _POLL_S)
        if ending := self._job(folder).ending():
            del self._jobs[folder.path]
        return ending

    def _job(self, folder: JobFolder) -> "_Job":
        if folder.path not in self._jobs:
            self._jobs[folder.path] = _Job(SharedFolder(folder.path), self._queue)
        return self._jobs[folder.path]


class _Job:
    """Its folder says how it ended. Slurm is asked only why it has not begun, or has gone without a word."""

    def __init__(self, folder: SharedFolder, queue: Queue) -> None:
        self._folder, self._queue = folder, queue
        self._spec = read_record(folder.spec, Spec)
        self._since = queue.stir()
        self._id = read_record(folder.submitted, str)
        self._submit_at = self._give_up_at = math.inf
        self._waits_for = "in Slurm's queue"
        self._is_ending = False

    def submit(self) -> None:
        folder, spec = self._folder, self._spec
        assert spec
        options = [time_limit(self._deadlines(spec).kill_s - seconds_since(spec.origin)), *spec.sbatch]
        key = wrap(folder.parcel, {name: os.environ[name] for name in spec.secrets if name in os.environ})
        self._submit_at = math.inf
        try:
            self._id = submit("jevctl.supervisor.slurm.node", folder.path, folder.slurm_log, options, key)
        except SlurmError as error:
            if error.may_pass:
                self._submit_at = time.monotonic() + _RESUBMIT_S
                self._note_waiting(f"for Slurm to take it: {error.cause}")
            else:
                self._withdraw(Exit(None, error=f"Slurm refused it: {error.cause}"), None)
            return
        self._since = self._queue.stir()
        self._note_waiting("in Slurm's queue")
        with suppress(OSError):  # without it, only a later controller would have to submit the job anew
            write_record(folder.submitted, self._id)

    def ending(self) -> Exit | None:
        folder, spec = self._folder, self._spec
        list_folder(folder.path)  # or NFS would remember for a minute that a record was not there
        holder, recorded = folder.holder, read_record(folder.exit, Exit)
        if recorded and (holder == NOBODY or not recorded.lost):
            return recorded
        if spec is None or holder == NOBODY:
            folder.abort.touch()
            return Exit(None, lost="a crash left its folder incomplete")
        if holder and holder != self._id:  # sbatch went through, but its answer did not
            self._id, self._since = holder, self._queue.stir()
        if recorded and not self._is_ending:
            self._is_ending, self._since = True, self._queue.stir()
        jobs = self._queue.jobs(self._since)
        job = find(jobs, self._id, folder.path) if jobs and self._id else None
        is_gone = jobs is not None and (job is None or job.ended)
        return self._of_started(spec, job, is_gone) if holder else self._of_queued(spec, job, is_gone)

    def _of_queued(self, spec: Spec, job: SlurmJob | None, is_gone: bool) -> Exit | None:
        deadlines = self._deadlines(spec)
        # A job that would be asked to wrap up is of no use from then on.
        useless_s = deadlines.wrap_up_s if "JEVCTL_WRAP_UP" in spec.variables else deadlines.term_s
        if job and not job.ended and job.reason != "None":
            self._note_waiting(f"in Slurm's queue as job {job.id}: {job.reason}")
        if seconds_since(spec.origin) >= useless_s:
            return self._withdraw(Exit(None, signalled=True, unstarted=f"it still waited {self._waits_for}"), job)
        if job and job.hopeless:
            return self._withdraw(Exit(None, error=f"Slurm would never start it: {job.reason}"), job)
        if job and job.state in ("FAILED", "COMPLETED"):
            said = "".join(tail(self._folder.slurm_log)[-1:]) or "is the workspace shared with the nodes?"
            error = f"no warden started in Slurm job {job.id} ({job.reason}): {said}"
            return self._withdraw(Exit(None, error=error), job)
        if self._submit_at < math.inf:
            if time.monotonic() >= self._submit_at:
                self.submit()
            return None
        return self._withdraw(Exit(None, lost=self._fate(job)), job) if is_gone else None

    def _of_started(self, spec: Spec, job: SlurmJob | None, is_gone: bool) -> Exit | None:
        folder = self._folder
        if seconds_since(spec.origin) >= self._deadlines(spec).kill_s:  # which may only just have been moved
            self._give_up_at = min(self._give_up_at, time.monotonic() + _OVERDUE_S)
        if not is_gone and time.monotonic() < self._give_up_at:
            return None
        list_folder(folder.path)
        recorded = read_record(folder.exit, Exit)
        if job and job.state == "OUT_OF_MEMORY" and (recorded is None or recorded.lost):  # as it would be again
            return replace(recorded or Exit(None), lost=None, error=f"{self._fate(job)}: give it more `memory`")
        if recorded:
            by_slurm = recorded.lost and job and job.ended and job.state != "COMPLETED"
            return replace(recorded, lost=self._fate(job)) if by_slurm else recorded
        folder.abort.touch()  # for a warden that is only out of reach
        if job and not job.ended:
            cancel(job.id)
        if not (job and job.ended) or job.state in _NODE_GONE:
            with suppress(FileNotFoundError):  # parts of them may have been only in the node's memory
                folder.checkpoints.rename(folder.path / "untrusted-checkpoints")
        return Exit(None, lost=self._fate(job) if is_gone else f"Slurm job {self._id} did not answer by its deadline")

    def _withdraw(self, ending: Exit, job: SlurmJob | None) -> Exit | None:
        """None if a warden has taken it after all."""
        if not self._folder.take():
            return None
        self._folder.parcel.unlink(missing_ok=True)
        if job is None and self._id:  # too new to have been seen
            with suppress(SlurmError):
                job = find(own_jobs(), self._id, self._folder.path)
        if job and not job.ended:
            cancel(job.id)
        write_record(self._folder.exit, ending)
        return ending

    def _fate(self, job: SlurmJob | None) -> str:
        if self._id is None:
            return "its controller died before it was under way"
        return f"Slurm job {self._id} " + (f"ended as {job.state}" if job else "is no longer known to Slurm")

    def _note_waiting(self, what: str) -> None:
        if what != self._waits_for or not self._folder.reading.exists():
            self._waits_for = what
            with suppress(OSError):
                write_record(self._folder.reading, Reading("waiting", what))

    def _deadlines(self, spec: Spec) -> Deadlines:
        return PAST if self._folder.abort.exists() else read_record(spec.deadlines_file, Deadlines) or PAST
