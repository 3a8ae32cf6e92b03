"""Following a live ring. It only reads the ledger, so a slow or closed terminal cannot hold up the controller."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial

from jevctl.cli.status import phase, status_lines
from jevctl.cli.terminal import inert, tell
from jevctl.cli.verdict import reserve_lines, shelved_line
from jevctl.cli.wording import number, progress_words, short, span
from jevctl.controller.core import events as ev
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Engineering, Training, kind_of
from jevctl.controller.history import History, Replay
from jevctl.controller.logs import log_files
from jevctl.controller.ownership import has_controller
from jevctl.controller.status import Status, state_of, status_of
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError, JevctlError
from jevctl.supervisor.progress import tail

_REFRESH_S = 1.0
_PLAIN_PROGRESS_S = 10.0
_STDERR_LINES = 15


Display = Callable[[list[str], Callable[[], Status]], None]  # shows the news, and the ring as it now stands


def follow(workspace: Workspace, name: str, over: threading.Event | None = None) -> None:
    """Show the ring on stderr until it is sealed or crashed. Its controller passes `over`, and is told all of it."""
    first, _ = History(workspace).span(name)
    replay, on_terminal = Replay(workspace, first - 1), sys.stderr.isatty()
    ring = replay.catch_up(first + 1).latest
    assert ring
    news = [*_narrate(workspace, ring, ring.locked)] if over else []
    if over is None:
        over = threading.Event()
        replay.catch_up(History(workspace).span(name)[1])
    with _live_display() if on_terminal else _plain_display() as display:
        while True:
            last_look, controlled = over.is_set(), has_controller(workspace)
            looked_at, written = time.monotonic(), workspace.ledger.path.stat().st_mtime_ns
            events = list(replay.events(History(workspace).span(name)[1]))
            status = cache(partial(status_of, workspace, ring, controlled))
            display([*news, *(line for event in events for line in _narrate(workspace, ring, event))], status)
            news, state = [], state_of(workspace, ring, controlled)
            if last_look or state in ("sealed", "crashed"):
                return
            # A large ring is looked at less often, or showing it would take the controller's time.
            rest_s = max(_REFRESH_S, 10 * (time.monotonic() - looked_at))
            # Without a terminal there is nothing to show until the ledger grows, or a line of progress is due.
            while not over.wait(rest_s) and not on_terminal and time.monotonic() - looked_at < _PLAIN_PROGRESS_S:
                if workspace.ledger.path.stat().st_mtime_ns != written or state != "searching":
                    break


@contextmanager
def _live_display() -> Iterator[Display]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)

    def display(news: list[str], status: Callable[[], Status]) -> None:
        for line in news:
            console.print(Text(inert(line)), soft_wrap=True)
        live.update(Text.from_ansi("\n".join(status_lines(status(), max(1, (console.height - 5) // 2)))), refresh=True)

    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield display


@contextmanager
def _plain_display() -> Iterator[Display]:
    reported_at = time.monotonic()

    def display(news: list[str], status: Callable[[], Status]) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at >= _PLAIN_PROGRESS_S:
            reported_at = time.monotonic()
            running = {name: node for name, node in status().nodes.items() if node.state == "running"}
            parts = [f"{name}: {progress_words(node.progress) or 'running'}" for name, node in running.items()]
            news = [*news, f"{status().ring} {'; '.join([phase(status()), *parts])}"]
        if news:
            tell("\n".join(news))

    yield display


class Watcher:
    """The controller's own audience."""

    def __init__(self, workspace: Workspace, on_first_lock: Callable[[], None] | None = None) -> None:
        self._workspace = workspace
        self._on_first_lock = on_first_lock

    @contextmanager
    def watching(self, ring: str) -> Iterator[None]:
        if self._on_first_lock:
            self._on_first_lock()
            self._on_first_lock = None
        over = threading.Event()
        thread = threading.Thread(target=self._follow, args=[ring, over], daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join(timeout=5)

    def note(self, text: str) -> None:
        with suppress(OSError):
            tell(text)

    def _follow(self, ring: str, over: threading.Event) -> None:
        try:
            follow(self._workspace, ring, over)
        except JevctlError as error:  # the controller reports its own faults
            self.note(f"The ring cannot be shown: {error.cause}")
        except OSError:  # the terminal was closed; Python would fail on it again at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def _narrate(workspace: Workspace, ring: Ring, event: ev.Event) -> Iterator[str]:
    match event:
        case ev.RingLocked():
            times = f"cutoff in {span(event.timetable.cutoff_s)}, stop in {span(event.timetable.stop_s)}"
            yield f"{ring.name} locked as {short(event.hash)}: {times}"
            yield from [shelved_line(shelved := ring.project.shelved)] * bool(shelved)
        case ev.JobStarted(task=Engineering() as task):
            earlier = event.node in ring.lock.project.grown
            yield f"{ring.name} {event.node}: an engineer {'goes on' if earlier else f'starts from {task.parent}'}"
        case ev.SearchStopped():
            yield f"{ring.name} the search stops: {event.reason}"
        case ev.JobStarted(task=Training()) if event.purpose != "probe":
            begun = f"resumed at step {event.resume.step}" if event.resume else "started"
            yield f"{ring.name} {event.node}: training {begun}" + f" for {event.view}" * (len(ring.project.views) > 1)
        case ev.JobEnded():
            start, trains = ring.jobs[event.job].start, ring.jobs[event.job].makes_weights
            what = "training" if trains else f"{kind_of(start.task)} job on {start.view} ({start.purpose})"
            what = "engineer" if start.purpose == "engineer" else what
            if event.ruling:
                reasons = "".join(f"; {reason}" for reason in event.ruling.reasons)
                verdict = "accepts" if event.ruling.accept else "rejects"
                yield f"{ring.name} {start.node}: its review {verdict} it{reasons}"
            elif event.measure and start.purpose != "guard":
                yield f"{ring.name} {start.node}: {start.purpose} score {number(event.measure.score)} on {start.view}"
            elif trains or event.outcome != "finished":
                yield f"{ring.name} {start.node}: {what} {event.outcome}{f' ({event.reason})' if event.reason else ''}"
            if start.purpose == "engineer":
                yield from _of_engineer(ring, start.node, event)
            if event.outcome in ("failed", "stalled"):
                yield from _failure(workspace, start.node, event)
        case ev.ReserveEstimated() if (
            event.timetable.cutoff_s < ring.locked.timetable.cutoff_s or not event.reserve.fits
        ):
            yield f"{ring.name} {reserve_lines(event.reserve)[0]}; cutoff after {span(event.timetable.cutoff_s)}"
        case ev.GuardBegun():
            yield f"{ring.name} {ring.candidate} faces the guard"
        case ev.ResultLanded():
            yield f"{ring.name} {event.node}: its result has landed"
        case ev.EndRequested():
            yield f"{ring.name} is ending at the request of {event.by}"
        case ev.RingSettled():
            yield f"{ring.name} sealed as {short(ring.snapshot)}"


def _of_engineer(ring: Ring, node: str, end: ev.JobEnded) -> Iterator[str]:
    if end.outcome == "finished":
        unseen = ring.project.budget.max_cost and not end.spend.cost
        yield f"{ring.name} {node}: engineer finished" + ", and reported no cost, so max_cost cannot stop it" * bool(
            unseen
        )


def _failure(workspace: Workspace, node: str, end: ev.JobEnded) -> Iterator[str]:
    with suppress(IntegrityError, KeyError):
        stderr = log_files(workspace, end.ring, end.job, end)["stderr"]
        yield from (f"  | {inert(line)}" for line in tail(stderr)[-_STDERR_LINES:])
    yield f"  All of its output: jevctl logs {node} --ring {end.ring}"
    yield f"  Its working copy:  {workspace.job_folder(end.ring, end.job) / 'own/work'}"
