"""Reading records: JSON Lines of fields, OpenAI-style transcripts, or the output of `jevctl log --json`."""

import json
import re
from collections import Counter
from collections.abc import Generator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from jevctl.cover.rules import Field
from jevctl.cover.sources import event_record, step_records
from jevctl.cover.values import Record
from jevctl.errors import UsageError
from jevctl.jsonl import read_text
from jevctl.llm.transcripts import read_transcripts

_EVENT_KEYS = {"seq", "at", "type", "prev", "hash", "data"}
_SPACE = re.compile(r"\s*")
_SHAPE = 'Write one JSON object on each line, such as {"amount": 120}.'


def read_records(file: Path, fields: Mapping[str, Field], kind: str | None = None) -> list[Record]:
    """`kind` is fields, transcripts or events; by default the first object shows which."""
    objects = _objects(file)
    first = next(objects, None)
    if first is None:  # or an export that failed would pass every rule
        raise UsageError(f"{file} holds no records", _SHAPE)
    kind = kind or _kind_of(first[1], fields)
    if kind == "transcripts":
        objects.close()
        return [record for run in read_transcripts(file) for record in step_records(run.messages, fields)]
    records = []
    for line, value in chain([first], objects):
        if not isinstance(value, dict):
            raise UsageError(f"{file}, line {line}: a record is not a JSON object", _SHAPE)
        records.append(event_record(value, fields) if kind == "events" else value)
    return records


def _kind_of(first: Any, fields: Mapping[str, Field]) -> str:
    if not isinstance(first, dict):
        return "transcripts" if isinstance(first, list) else "fields"
    if first.keys() >= _EVENT_KEYS:
        return "events"
    foreign = first.keys() - fields.keys()
    return "transcripts" if foreign & {"messages", "traj"} or foreign >= {"role", "content"} else "fields"


def _objects(file: Path) -> Generator[tuple[int, Any], None, None]:
    """Each value with its line. A NaN or a repeated key spoils only its own field, so the file is not refused."""
    text, decoder = read_text(file), json.JSONDecoder(object_pairs_hook=_without_repeats)
    at, line = 0, 1
    while (start := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", at, start)
        is_first = at == 0
        try:
            value, at = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{file}, line {line}: not valid JSON ({error})", _SHAPE) from None
        is_whole_file = is_first and isinstance(value, list) and not text[at:].strip()
        yield from ((line, each) for each in (value if is_whole_file else [value]))
        line += text.count("\n", start, at)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    whole = dict(pairs)
    if len(whole) == len(pairs):
        return whole
    counts = Counter(key for key, _ in pairs)
    return {key: value if counts[key] == 1 else None for key, value in pairs}
