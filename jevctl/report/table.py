"""States, progress and scores as one CSV table, a value to a row."""

import csv
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path

from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import kind_of
from jevctl.report.chronicle import Chronicle
from jevctl.report.files import replacing
from jevctl.report.traces import reported_by

Row = dict[str, object]

_COLUMNS = ("ring", "node", "source", "purpose", "view", "job", "seed", "step", "metric", "value", "text", "weights")
_BOM = "\ufeff"  # without it Excel takes the file for a legacy code page
_FORMULA = re.compile(r"[\t\r\n']|\s*[=+@\uff1d\uff0b\uff0d\uff20-]")


def write_table(chronicle: Chronicle, file: Path) -> int:
    """Returns the number of rows."""
    nodes = [node for ring in chronicle.rings for node in ring.project.nodes.values()]
    params = dict.fromkeys(f"params.{name}" for node in nodes for name in node.params)
    count = 0
    with replacing(file, _BOM + '"ring","node","source",') as stream:
        stream.write(_BOM)
        writer = csv.DictWriter(stream, [*_COLUMNS, *params], quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        for ring in chronicle.rings:
            labels = {
                name: {"ring": ring.name, "node": name} | {f"params.{key}": value for key, value in node.params.items()}
                for name, node in ring.project.nodes.items()
            }
            for node, row in _rows(chronicle, ring):
                writer.writerow({column: _cell(value) for column, value in (labels[node] | row).items()})
                count += 1
    return count


def _rows(chronicle: Chronicle, ring: Ring) -> Iterator[tuple[str, Row]]:
    row: Row
    for name, node in chronicle.statuses[ring.name].nodes.items():
        yield name, {"source": "state", "metric": node.state, "text": node.reason, "weights": node.weights}
        for score in (score for score in chronicle.lineages[name].scores if score.ring == ring.name):
            row = {"source": "score", "purpose": score.purpose, "view": score.view, "seed": score.seed}
            for metric, value in {"score": score.value, **(score.metrics or {})}.items():
                yield name, row | {"metric": metric, "value": value, "weights": score.weights}
    for number, job in ring.jobs.items():
        start = job.start
        row = {"source": f"{kind_of(start.task)} job", "purpose": start.purpose, "view": start.view, "job": number}
        for step, metric, said in reported_by(chronicle.workspace, ring, job):
            column = "text" if isinstance(said, str) else "value"
            yield start.node, row | {"step": step, "metric": metric, column: said}


def _cell(value: object) -> object:
    if isinstance(value, bool | list | dict) or (isinstance(value, float) and not math.isfinite(value)):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    value = value.replace("\0", "\\x00")
    return f"'{value}" if _FORMULA.match(value) else value
