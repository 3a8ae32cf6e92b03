"""Reading the score.json that a score job leaves."""

import json
from typing import Any

from jevctl.controller.core.tasks import Measure
from jevctl.supervisor.progress import encodable

SCORE_FILE = "score.json"
MOST_BYTES = 64 << 20
_LARGEST = 1e100  # so that sums of squares stay finite
_MOST_METRICS = 32


def parse_score(content: bytes) -> tuple[Measure, list[float]]:
    """The measure and its items. Raises ValueError, with what is wrong."""
    try:
        found = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{SCORE_FILE} is not JSON: {error}") from error
    if not isinstance(found, dict) or "score" not in found:
        raise ValueError(f'{SCORE_FILE} has no score; it should read like {{"score": 0.9}}')
    score, items = found.pop("score"), found.pop("items", None)
    if not _is_number(score) or isinstance(score, bool):
        raise ValueError(f"the score is {_shown(score)}, which is not a finite number")
    if items is not None and not (isinstance(items, list) and items):
        raise ValueError(f"`items` is {_shown(items)}, and should be a list with a number for each test item")
    for index, item in enumerate(items or ()):
        if not _is_number(item):
            raise ValueError(f"`items[{index}]` is {_shown(item)}, which is not a finite number")
    metrics = [(encodable(name[:100]), float(value)) for name, value in found.items() if _is_number(value)]
    return Measure(float(score), items and len(items), dict(metrics[:_MOST_METRICS])), list(map(float, items or ()))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) <= _LARGEST


def _shown(value: Any) -> str:
    return json.dumps(value)[:40]
