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
    given = [node.params for ring in chronicle.rings for node in ring.project.nodes.values()]
    given += [job.start.task.recipe.params for ring in chronicle.rings for job in ring.jobs.values()]
    params = dict.fromkeys(column for each in given for column in _params(each))
    count = 0
    with replacing(file, _BOM + '"ring","node","source",') as stream:
        stream.write(_BOM)
        writer = csv.DictWriter(stream, [*_COLUMNS, *params], quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        for ring in chronicle.rings:
            for row in _rows(chronicle, ring):
                writer.writerow({"ring": ring.name} | {column: _cell(value) for column, value in row.items()})
                count += 1
    return count


def _rows(chronicle: Chronicle, ring: Ring) -> Iterator[Row]:
    for name, node in chronicle.statuses[ring.name].nodes.items():
        own: Row = {"node": name, **_params(ring.project.nodes[name].params)}
        yield own | {"source": "state", "metric": node.state, "text": node.reason, "weights": node.weights}
        for score in (score for score in chronicle.lineages[name].scores if score.ring == ring.name):
            row = own | {"source": "score", "purpose": score.purpose, "view": score.view, "seed": score.seed}
            for metric, value in {"score": score.value, **(score.metrics or {})}.items():
                yield row | {"metric": metric, "value": value, "weights": score.weights}
    for number, job in ring.jobs.items():
        start = job.start
        row = {"node": start.node, "source": f"{kind_of(start.task)} job", "purpose": start.purpose}
        row |= {"view": start.view, "job": number, "seed": start.task.recipe.seed}
        row |= _params(start.task.recipe.params)  # an engineer's try may have had others than its node
        for step, metric, said in reported_by(chronicle.workspace, ring, job):
            yield row | {"step": step, "metric": metric, "text" if isinstance(said, str) else "value": said}


def _params(params: dict[str, object]) -> Row:
    return {f"params.{name}": value for name, value in params.items()}


def _cell(value: object) -> object:
    if isinstance(value, bool | list | dict) or (isinstance(value, float) and not math.isfinite(value)):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    value = value.replace("\0", "\\x00")
    return f"'{value}" if _FORMULA.match(value) else value
