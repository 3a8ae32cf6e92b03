"""`jevctl log` and `jevctl logs`."""

import re
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TextIO

import click
import msgspec

from jevctl.cli.options import history_option, json_option
from jevctl.cli.terminal import inert, show, show_json
from jevctl.controller.core.state import Job
from jevctl.controller.core.tasks import kind_of
from jevctl.controller.history import History
from jevctl.controller.lineage import jobs_of
from jevctl.controller.logs import log_files
from jevctl.controller.workspace import Workspace, find_workspace
from jevctl.ledger.chain import Record
from jevctl.supervisor.folder import JobFolder

_BULKY = ("ring", "lock", "origin", "task", "at_s")  # --json has them


@click.command()
@click.option("--ring", metavar="RING", help="Only this ring's events.")
@json_option
def log_command(ring: str | None, json: bool) -> None:
    """List the ledger's events as they are stored, unchecked."""
    workspace = find_workspace()
    first, end = History(workspace).span(ring)
    for record in workspace.ledger.records(first - 1, end) if ring else workspace.ledger.records():
        try:
            data = msgspec.json.decode(record.data, type=dict)
        except msgspec.DecodeError:
            data = {"damaged": record.data}
        if json:
            show_json(record._asdict() | {"data": data})
        else:
            show(_event_line(record, data))


def _event_line(record: Record, data: dict[str, object]) -> str:
    shown = {name: value for name, value in data.items() if name not in _BULKY and value not in (None, {})}
    details = " ".join(f"{name}={msgspec.json.encode(value).decode()}" for name, value in shown.items())
    details = re.sub(r'"([0-9a-f]{12})[0-9a-f]{52}"', r"\1", details)
    return f"{record.seq:>5}  {record.at}  {data.get('ring')!s:<3} {record.type:<21}{details}".rstrip()


@click.command()
@click.argument("node")
@history_option
@click.option("--follow", "-f", is_flag=True, help="Go on until its running job ends.")
@json_option
def logs_command(node: str, ring: str | None, follow: bool, json: bool) -> None:
    """Print the output of a node's jobs, oldest first."""
    workspace = find_workspace()
    for jobs in [jobs_of(each, node) for each in History(workspace).of_node(node, ring)]:
        for job in jobs:
            files = log_files(workspace, job.start.ring, job.start.job, job.end)
            with ExitStack() as stack:
                streams = {name: stream for name, file in files.items() if (stream := _open(stack, file))}
                if json:
                    show_json(
                        {"ring": job.start.ring, "job": job.start.job, "kind": kind_of(job.start.task)}
                        | {n: s.read() for n, s in streams.items()}
                    )
                else:
                    _print_job(workspace, job, streams, follow)


def _open(stack: ExitStack, file: Path) -> TextIO | None:
    with suppress(FileNotFoundError):  # a job that is only just starting
        return stack.enter_context(file.open(encoding="utf-8", errors="replace"))
    return None


def _print_job(workspace: Workspace, job: Job, streams: dict[str, TextIO], follow: bool) -> None:
    ring, number = job.start.ring, job.start.job
    for name, stream in streams.items():
        if first := stream.read(1):
            show(f"── {ring}, job {number} ({kind_of(job.start.task)}, {job.start.view}), {name} ──")
            sys.stdout.write(inert(first))
            _drain(stream)
    folder = JobFolder(workspace.job_folder(ring, number))
    running = follow and job.end is None
    while running:
        running = folder.path.exists() and not folder.exit.exists()
        for stream in streams.values():
            _drain(stream)
        time.sleep(0.2 * running)


def _drain(stream: TextIO) -> None:
    while chunk := stream.read(1 << 20):
        sys.stdout.write(inert(chunk))
    sys.stdout.flush()
