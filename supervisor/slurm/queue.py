"""One look at Slurm's queue for all of a ring's jobs, taken aside so that a slow answer holds up no deadline."""

import threading
import time
from contextlib import suppress

from jevctl.supervisor.slurm.commands import SlurmError, SlurmJob, own_jobs

_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 1.0, 30.0


class Queue:
    def __init__(self) -> None:
        self._looking = threading.Lock()
        self._stirred_at = self._asked_at = 0.0
        self._answer: tuple[float, dict[str, SlurmJob]] = (0.0, {})

    def stir(self) -> float:
        """Something has changed, so look often for a while. Returns the time."""
        self._stirred_at = time.monotonic()
        return self._stirred_at

    def jobs(self, since: float) -> dict[str, SlurmJob] | None:
        """None until Slurm has answered a question that was put after `since`."""
        now = time.monotonic()
        pause_s = min(max((now - self._stirred_at) / 10, _SHORTEST_PAUSE_S), _LONGEST_PAUSE_S)
        if now - self._asked_at >= pause_s and self._looking.acquire(blocking=False):
            self._asked_at = now
            threading.Thread(target=self._look, args=[now], daemon=True).start()
        asked_at, jobs = self._answer
        return jobs if asked_at > since else None

    def _look(self, asked_at: float) -> None:
        try:
            with suppress(SlurmError):  # silence says nothing about any job
                self._answer = asked_at, own_jobs()
        finally:
            self._looking.release()
