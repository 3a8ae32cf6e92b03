"""Sending runs to an MLflow store, through its own client. What the store has already is not sent again."""

import os
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from jevctl.errors import JevctlError, UsageError
from jevctl.report.runs import Point, Run

if TYPE_CHECKING:
    from mlflow import MlflowClient, entities

_IDENTITY = "jevctl.run"
_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # its own 7 take minutes to say that a server is down
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_POINTS_AT_ONCE = 1000


def send(runs: Iterable[Run], place: str, experiment: str) -> tuple[str, Counter[str]]:
    """Returns the store's address, and how many runs were `created`, `updated` and `unchanged`."""
    address, artifacts = _address(place)
    for name, value in _DEFAULTS.items():  # read when it is imported
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException
    from sqlalchemy.exc import SQLAlchemyError

    try:
        client = MlflowClient(address)
        found = client.get_experiment_by_name(experiment)
        if found and found.lifecycle_stage != "active":
            raise UsageError(f"the experiment {experiment} is deleted", "Restore it, or give another --experiment.")
        number = found.experiment_id if found else client.create_experiment(experiment, artifacts)
        known = {each.data.tags.get(_IDENTITY): each for each in _stored(client, number)}
        counts = Counter(created=0, updated=0, unchanged=0)
        for run in runs:
            stored = known.get(run.identity)
            if stored and stored.info.end_time:
                counts["unchanged"] += 1
                continue
            counts["updated" if stored else "created"] += 1
            if not stored:
                tags = {_IDENTITY: run.identity}
                stored = known[run.identity] = client.create_run(number, run.started_ms, tags, run.name)
            if run.parent:
                run.tags["mlflow.parentRunId"] = known[run.parent].info.run_id
            _fill(client, stored, run)
    except (MlflowException, SQLAlchemyError, ImportError) as error:
        raise JevctlError(
            f"MLflow: {_without_password(str(error))}", "Fix that, and export again: no run will be doubled."
        ) from error
    return _without_password(address), counts


def _without_password(text: str) -> str:
    return re.sub(r"(://[^\s/:@]*:)[^\s/]*@", r"\1***@", text)


def _address(place: str) -> tuple[str, str | None]:
    """A tracking address, and where a local store keeps its artifacts."""
    if re.match(r"[\w+.-]+://|databricks$", place):
        return place, None
    path = Path(place).absolute()
    file = path if path.is_file() or path.suffix in (".db", ".sqlite") else path / "mlflow.db"
    if file.is_file() and file.stat().st_size and not _is_store(file):
        raise UsageError(f"{file} is not an MLflow store", "Give --out a folder, a new .db file, or a tracking URI.")
    if re.search(r"[?%]", str(file)):
        raise UsageError(f"MLflow cannot address {file}", "Give --out a path without ? or %.")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}", "Give another --out.") from error
    return f"sqlite:///{file}", (file.parent / "mlartifacts").as_uri()


def _is_store(file: Path) -> bool:
    """MLflow would add its tables to any database, even a ledger."""
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
            return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = 'experiments'").fetchall())
    except sqlite3.DatabaseError:
        return False


def _stored(client: "MlflowClient", experiment: str) -> Iterator["entities.Run"]:
    page = client.search_runs([experiment])
    yield from page
    while page.token:
        page = client.search_runs([experiment], page_token=page.token)
        yield from page


def _fill(client: "MlflowClient", stored: "entities.Run", run: Run) -> None:
    """The run is ended last, so that an export which was cut short is taken up by the next."""
    from mlflow.entities import Metric, Param, RunTag

    number = stored.info.run_id
    params, tags = [Param(*pair) for pair in run.params.items()], [RunTag(*pair) for pair in run.tags.items()]
    client.log_batch(number, params=params, tags=tags)
    history = (each for key in stored.data.metrics for each in client.get_metric_history(number, key))
    sent = set(map(_mark, history))
    fresh = (point for point in run.points if _mark(point) not in sent)
    while batch := list(islice(fresh, _POINTS_AT_ONCE)):
        client.log_batch(number, metrics=[Metric(*point) for point in batch])
    if run.ended_ms:
        client.set_terminated(number, run.ending, run.ended_ms)


def _mark(point: "Point | entities.Metric") -> tuple[str, int, int, str]:
    return point.key, point.timestamp, point.step, repr(float(point.value))  # as text, since NaN equals nothing
