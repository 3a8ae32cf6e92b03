"""The warden: one small process a job, which holds its deadlines whether or not a controller lives."""

import fcntl
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from jevctl.supervisor import processes
from jevctl.supervisor.cgroup import Cgroup
from jevctl.supervisor.clock import boot_id, seconds_since
from jevctl.supervisor.confine import confine
from jevctl.supervisor.folder import JobFolder, list_folder, read_record, remove_folder, write_record
from jevctl.supervisor.output import Log, redact_file, scrub, spellings, trim_progress
from jevctl.supervisor.records import PAST, Deadlines, Exit, Spec, Start
from jevctl.supervisor.vitals import Vitals

_POLL_S = 0.1
_WATCHED_POLL_S = 1.0  # once the kernel tells of changes
_REMOTE_POLL_S = 0.5  # it tells of none that another host makes
_SIGNAL_LAG_S = 0.2
_GATHER_S = 0.1  # after a little output, let more gather before waking for it
_FLOOD_PAUSE_S = 0.002


def guard(folder: JobFolder, alert: Callable[[], object]) -> None:
    """Run the job to its end, and record how it ended. Does nothing if it was ever started before.

    `alert` is called whenever the job has something for the controller.
    """
    with folder.claim() as claimed:
        spec = read_record(folder.spec, Spec)
        if not claimed or spec is None or folder.start.exists() or folder.exit.exists():
            return
        folder.reserve_exit()
        # As a rule outside the workspace: a Unix socket's path (DataLoader workers make them) holds only 107 bytes.
        temporary = tempfile.mkdtemp(prefix="jevctl-", dir=spec.temporary_parent)
        cgroup = Cgroup.create(spec.cgroup_parent)
        try:
            write_record(folder.start, Start(boot_id(), temporary, str(cgroup.path) if cgroup else None))
            ending = _Watch(folder, spec, cgroup, alert).run(temporary)
        except (OSError, ValueError) as error:
            ending = Exit(None, error=f"could not be run: {error}")
        finally:
            processes.kill_descendants(cgroup)
            remove_folder(temporary)
            if cgroup:
                cgroup.remove()
        folder.write_exit(ending)


class _Watch:
    def __init__(self, folder: JobFolder, spec: Spec, cgroup: Cgroup | None, alert: Callable[[], object]) -> None:
        self._folder, self._spec, self._cgroup, self._alert = folder, spec, cgroup, alert
        if missing := [name for name in spec.secrets if name not in os.environ]:
            raise ValueError(f"the secret {missing[0]} is not set where the controller runs")
        self._secrets = {form for name in spec.secrets for form in spellings(os.environ[name])}
        self._logs = [Log(folder.logs / name, self._secrets) for name in ("stdout", "stderr")]
        self._vitals = Vitals(folder, spec, cgroup, self._now())
        self._deadlines = PAST
        self._wrapped_up = self._signalled = self._host_stopping = False
        self._poll_s: float | None = None
        self._offered: list[list[str]] = [[], []]
        self._woken, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGIO):
            signal.signal(number, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_host_stopping", True))

    def run(self, temporary: str) -> Exit:
        if self._now() >= self._read_deadlines().term_s:
            return Exit(None, signalled=True)
        job, vitals = self._spawn(temporary), self._vitals
        self._sleep(min(_POLL_S, self._enforce()))
        while (code := processes.reap()[0].get(job.pid)) is None:
            vitals.look(self._now(), self._logged_bytes())
            if vitals.health.verdict or vitals.over_memory or self._host_stopping:
                processes.kill(self._cgroup)
            self._sleep(min(self._notice_changes(), self._enforce(), vitals.due_s - self._now()))
        ended_s = self._now()
        if "SLURM_JOB_ID" in os.environ and not self._signalled:
            time.sleep(_SIGNAL_LAG_S)  # Slurm signals each process in turn, so the job may have had its SIGTERM first
        processes.kill_descendants(self._cgroup)
        for log in self._logs:
            log.close()
        trim_progress(self._folder.progress)
        redact_file(self._folder.progress, self._secrets)
        vitals.close_window()
        failed = (code and not self._signalled) or vitals.over_memory
        error, lost = vitals.memory_fault(code) if failed else (None, None)
        lost = "its warden was told to stop, as by a shutdown" if self._host_stopping else lost
        if self._spec.has_transcript and (where := self._leaks()):
            error = f"it wrote a secret into its {where}, from where it was redacted"
        usage = vitals.sampler.usage(self._logged_bytes(), vitals.was_stuck)
        return Exit(code, self._wrapped_up, self._signalled, lost, error, vitals.health.verdict, usage, ended_s)

    def _leaks(self) -> str:
        folder = self._folder
        found = {"logs": any(log.had_secret for log in self._logs)}
        found |= {"output": scrub(folder.offered_output, self._secrets), "files": scrub(folder.work, self._secrets)}
        return " and ".join(where for where, had_secret in found.items() if had_secret)

    def _spawn(self, temporary: str) -> subprocess.Popen[bytes]:
        spec = self._spec
        processes.adopt_orphans()
        own = {"TMPDIR": temporary, processes.MARK: str(self._folder.path)}
        try:
            return subprocess.Popen(
                [spec.program, *spec.arguments],
                cwd=self._folder.work,
                env=spec.variables | own | {name: os.environ[name] for name in spec.secrets},
                stdin=subprocess.DEVNULL,
                stdout=self._logs[0].job_end,
                stderr=self._logs[1].job_end,
                start_new_session=True,
                preexec_fn=lambda: self._before_exec(temporary),
            )
        finally:
            for log in self._logs:
                os.close(log.job_end)

    def _before_exec(self, temporary: str) -> None:
        # Ignored signals are inherited, and the controller may have been started by nohup.
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
            signal.signal(number, signal.SIG_DFL)
        try:
            if self._cgroup:
                self._cgroup.join()
            if self._spec.confinement:
                confine(self._spec.confinement, temporary)
        except OSError as error:
            os.write(2, f"jevctl could not contain this job: {error}\n".encode())
            os._exit(126)
        processes.die_with_parent()  # last, since entering a user namespace clears it

    def _sleep(self, seconds: float) -> None:
        """Until a signal or some output comes, or the time is up."""
        pipes = [log.pipe for log in self._logs if log.is_open]
        ready = select.select([self._woken, *pipes], [], [], max(0, seconds))[0]
        taken = sum(log.drain() for log in self._logs if log.pipe in ready)
        flooded = taken and any(log.is_flooded for log in self._logs)
        if flooded or 0 < taken < 4096:
            select.select([self._woken], [], [], _FLOOD_PAUSE_S if flooded else max(0, min(_GATHER_S, self._enforce())))
        with suppress(BlockingIOError):
            os.read(self._woken, 4096)

    def _enforce(self) -> float:
        """Act on the deadlines that have passed, and say how long it is to the next."""
        deadlines, now_s = self._read_deadlines(), self._now()
        if now_s >= deadlines.wrap_up_s and not self._wrapped_up:
            with suppress(OSError):
                self._folder.wrap_up.touch()
                self._wrapped_up = True
        if now_s >= deadlines.kill_s:
            self._signalled = True
            processes.kill(self._cgroup)
        elif now_s >= deadlines.term_s and not self._signalled:
            self._signalled = True
            processes.signal_descendants(signal.SIGTERM)
        moments = (deadlines.wrap_up_s, deadlines.term_s, deadlines.kill_s)
        return min((at_s - now_s for at_s in moments if at_s > now_s), default=_POLL_S)

    def _notice_changes(self) -> float:
        """Pass on what the job has offered, and say how long until the next look."""
        folder = self._folder
        ring_folder = Path(self._spec.deadlines_file).parent
        if self._spec.sbatch:
            self._poll_s = _REMOTE_POLL_S
            for written in (ring_folder, folder.path, folder.given / "answers"):
                list_folder(written)  # or NFS would show this host their new names only after a minute
        elif self._poll_s is None:  # only now, since most quick jobs are over before their first look
            watched = [ring_folder, folder.path, folder.checkpoints, folder.queries]
            self._poll_s = _WATCHED_POLL_S if all(map(_signal_changes, filter(Path.exists, watched))) else _POLL_S
        trim_progress(folder.progress)
        if (offered := [list_folder(folder.checkpoints), list_folder(folder.queries)]) != self._offered:
            self._offered = offered
            self._alert()
        return self._poll_s

    def _read_deadlines(self) -> Deadlines:
        if os.access(self._folder.abort, os.F_OK):
            return PAST
        with suppress(OSError):  # over NFS, one that was just replaced is stale
            self._deadlines = read_record(self._spec.deadlines_file, Deadlines) or self._deadlines
        return self._deadlines

    def _logged_bytes(self) -> int:
        return sum(log.received_bytes for log in self._logs)

    def _now(self) -> float:
        return seconds_since(self._spec.origin)


def _signal_changes(folder: Path) -> bool:
    """Have SIGIO sent whenever a name appears in the folder."""
    changes = fcntl.DN_CREATE | fcntl.DN_RENAME | fcntl.DN_MULTISHOT
    try:
        fcntl.fcntl(os.open(folder, os.O_RDONLY), fcntl.F_NOTIFY, changes)
    except OSError:
        return False
    return True
