"""Notifications. They only go out, and whatever becomes of one never touches the ring."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable

import msgspec

from jevctl.controller.core import events as ev
from jevctl.controller.core.standing import standings
from jevctl.controller.core.state import Ring

_PATIENCE_S = 10.0


class Notifier:
    def __init__(self, complain: Callable[[str], None]) -> None:
        self._complain = complain
        self._threads: list[threading.Thread] = []

    def of_event(self, ring: Ring, event: ev.Event) -> None:
        if isinstance(event, ev.JobEnded) and event.outcome in ("failed", "stalled", "void"):
            start = ring.jobs[event.job].start
            if any(job.start.task.key == start.task.key for job in ring.running.values()):  # it is being tried again
                return
            node = start.node
            self.send(ring, "failed", f"a job of {node} is {event.outcome}: {event.reason}", node=node)

    def of_seal(self, ring: Ring) -> None:
        states = {name: standing.state for name, standing in standings(ring).items()} if ring.settled else {}
        counts = ", ".join(f"{[*states.values()].count(state)} {state}" for state in dict.fromkeys(states.values()))
        winner = ring.landed[-1].node if ring.landed else None
        text = f"sealed, with {counts}" + f"; the result is that of {winner}" * bool(winner)
        self.send(ring, "sealed", text, snapshot=ring.snapshot, nodes=states, winner=winner)

    def send(self, ring: Ring, event: str, text: str, **facts: object) -> None:
        rule, root = ring.project.notify, ring.project.root
        if event not in rule.on:
            return
        message = {"event": event, "project": root, "ring": ring.name, "text": f"{ring.name}: {text}"}
        body = msgspec.json.encode(message | facts)
        if rule.command:
            self._attempt("command", lambda: _run(rule.command, root, body))
        if rule.webhook or rule.webhook_secret:
            self._attempt("webhook", lambda: _post(rule.webhook or os.environ[str(rule.webhook_secret)], body))

    def close(self) -> None:
        deadline = time.monotonic() + _PATIENCE_S + 1
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _attempt(self, what: str, work: Callable[[], object]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:  # by its kind alone, as its text may hold a secret address
                self._complain(f"The notification {what} failed ({type(error).__name__}).")

        self._threads.append(threading.Thread(target=guarded, daemon=True))
        self._threads[-1].start()


def _run(command: tuple[str, ...], folder: str, body: bytes) -> None:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as process:
        try:
            process.communicate(body, timeout=_PATIENCE_S)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)


def _post(address: str, body: bytes) -> None:
    from urllib.request import Request, urlopen  # slow to import

    urlopen(Request(address, body, {"Content-Type": "application/json"}), timeout=_PATIENCE_S).close()
