"""What is said about a setting that does not validate."""

from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError

from jevctl.errors import suggest

_EXAMPLES = {
    "budget": '[budget] with duration = "1h"',
    "duration": 'duration = "1h"',
    "nodes": 'a [nodes.NAME] with train = "python train.py"',
    "command": 'command = "python score.py"',
    "engineer.command": 'command = "jevctl engineer mutate"',
    "review.command": 'command = "python review.py"',
    "prompt": 'prompt = "prompt.md", a file that says what to work on',
    "inputs": 'inputs = "FOLDER"',
    "train_seeds": "train_seeds = [1, 2]",
}


def explain(failure: ValidationError, model: type[BaseModel]) -> tuple[str, str, str]:
    """The key, the cause and a hint."""
    # A misspelt key also shows as a missing one; the misspelling is the cause.
    error = min(failure.errors(), key=lambda each: each["type"] != "extra_forbidden")
    place = [str(part) for part in error["loc"] if part != "[key]"]
    key = ".".join(place)
    match error["type"]:
        case "extra_forbidden":
            return key, "there is no such setting", suggest(place[-1], _table_at(model, place[:-1]).model_fields)
        case "missing":
            return key, "is required", f"Add {_EXAMPLES.get(key) or _EXAMPLES[place[-1]]}."
        case "value_error":
            cause, hint = error["ctx"]["error"].args
            return key, cause, hint
        case "model_type" | "dict_type":
            return key, f"should be a table, not {error['input']!r}", f"Write it as [{key}]."
    wish = error["msg"].removeprefix("Input ").replace(" after validation", "")
    return key, f"{wish} (it is {error['input']!r})", "Change that value."


def _table_at(kind: Any, place: list[str]) -> Any:
    for part in place:
        kind = get_args(kind)[1] if get_origin(kind) is dict else kind.model_fields[part].annotation
        kind = get_args(kind)[0] if type(None) in get_args(kind) else kind
    return kind
