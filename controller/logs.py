"""Where a job's output is: in its folder while it runs, and in the store from then on."""

from pathlib import Path

from jevctl.controller.core.events import JobEnded
from jevctl.controller.workspace import Workspace
from jevctl.supervisor.folder import JobFolder

STREAMS = ("stdout", "stderr")


def log_files(
    workspace: Workspace, ring: str, job: int, end: JobEnded | None, streams: tuple[str, ...] = STREAMS
) -> dict[str, Path]:
    """By stream. Stored files are verified."""
    if end is None:
        return {stream: JobFolder(workspace.job_folder(ring, job)).logs / stream for stream in streams}
    store = workspace.store
    stored = {entry.path: entry.content for entry in store.read_tree(end.logs) if entry.is_file} if end.logs else {}
    for name in stored.keys() & streams:
        store.check(stored[name], name)
    return {stream: Path(store.path(stored[stream])) for stream in streams if stream in stored}
