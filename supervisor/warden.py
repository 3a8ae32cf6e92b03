"""The warden: one small process a job, which holds its deadlines whether or not a controller lives."""

import os
import resource
import signal
import subprocess
import tempfile
from pathlib import Path

from jevctl.supervisor import processes
from jevctl.supervisor.clock import boot_id, seconds_since
from jevctl.supervisor.folder import JobFolder, read_record, remove_folder, write_record
from jevctl.supervisor.records import Deadlines, Exit, Spec, Start

_POLL_S = 0.1
_AWAITED = {signal.SIGCHLD, signal.SIGTERM}
_PAST = Deadlines(0, 0, 0)


def guard(folder: JobFolder) -> None:
    """Run the job to its end, and record how it ended. Does nothing if it was ever started before."""
    with folder.claim() as claimed:
        spec = read_record(folder.spec, Spec)
        if not claimed or spec is None or folder.start.exists() or folder.exit.exists():
            return
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
        # Outside the workspace, because a Unix socket's path (DataLoader workers make them) holds only 107 bytes.
        temporary = tempfile.mkdtemp(prefix="jevctl-")
        try:
            write_record(folder.start, Start(boot_id(), temporary))
            ending = _Watch(folder, spec).run(temporary)
        except (OSError, ValueError) as error:
            ending = Exit(None, error=str(error))
        finally:
            processes.kill_descendants()
            remove_folder(temporary)
        write_record(folder.exit, ending)


class _Watch:
    def __init__(self, folder: JobFolder, spec: Spec) -> None:
        self._folder = folder
        self._spec = spec
        self._deadlines_file = Path(spec.deadlines_file)
        self._deadlines = _PAST
        self._wrapped_up = False
        self._signalled = False

    def run(self, temporary: str) -> Exit:
        if self._now() >= self._read_deadlines().term_s:
            return Exit(None, signalled=True)
        job = self._spawn(temporary)
        while (code := processes.reap()[0].get(job.pid)) is None:
            received = signal.sigtimedwait(_AWAITED, self._enforce())
            if received and received.si_signo == signal.SIGTERM:  # the host is going down
                self._folder.abort.touch()
        ended_s = self._now()
        processes.kill_descendants()
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return Exit(code, self._wrapped_up, self._signalled, cpu_s=used.ru_utime + used.ru_stime, ended_s=ended_s)

    def _spawn(self, temporary: str) -> subprocess.Popen[bytes]:
        processes.adopt_orphans()
        with open(self._folder.logs / "stdout", "ab") as stdout, open(self._folder.logs / "stderr", "ab") as stderr:
            return subprocess.Popen(
                [self._spec.program, *self._spec.arguments],
                cwd=self._folder.work,
                env={**self._spec.variables, "TMPDIR": temporary, processes.MARK: str(self._folder.path)},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
                preexec_fn=_before_exec,
            )

    def _enforce(self) -> float:
        """Act on the deadlines that have passed, and say how long to sleep."""
        deadlines, now = self._read_deadlines(), self._now()
        if now >= deadlines.wrap_up_s and not self._wrapped_up:
            self._wrapped_up = True
            self._folder.wrap_up.touch()
        if now >= deadlines.kill_s:
            self._signalled = True
            processes.signal_descendants(signal.SIGKILL)
        elif now >= deadlines.term_s and not self._signalled:
            self._signalled = True
            processes.signal_descendants(signal.SIGTERM)
        ahead = [at - now for at in (deadlines.wrap_up_s, deadlines.term_s, deadlines.kill_s) if at > now]
        return min([_POLL_S, *ahead])

    def _read_deadlines(self) -> Deadlines:
        if os.access(self._folder.abort, os.F_OK):
            return _PAST
        self._deadlines = read_record(self._deadlines_file, Deadlines) or self._deadlines
        return self._deadlines

    def _now(self) -> float:
        return seconds_since(self._spec.origin)


def _before_exec() -> None:
    # Blocked and ignored signals are inherited, and the controller may have been started by nohup.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    processes.die_with_parent()
