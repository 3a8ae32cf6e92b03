"""Predictions: a line of probabilities for each decision, in the decisions' order."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from jevctl.jev.decisions import Probability, Prompt, require_options
from jevctl.jsonl import Line, read_lines

PREDICTIONS_FILE = "predictions.jsonl"
SUM_TOLERANCE = 1e-3  # allows for rounding

_SHAPE = 'A prediction looks like {"id": "its decision\'s id", "probabilities": {"name": 0.9, "other": 0.1}}'
_ONE_EACH = "Write one prediction for each decision, in the same order and with its `id`."


class Prediction(msgspec.Struct, frozen=True):
    id: str
    probabilities: dict[str, Probability]

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()


def read_predictions(file: Path, prompts: Sequence[Prompt]) -> Iterator[Prediction]:
    """Exactly one sound prediction for each prompt. Read it to the end, where it finds one too many."""
    for count, line in enumerate(read_lines(file), 1):
        if count > len(prompts):
            raise line.error(f"a prediction too many, for {len(prompts)} decisions", _ONE_EACH)
        yield _parse(line, prompts[count - 1])
    if count < len(prompts):
        raise line.error(f"the predictions end after {count} of {len(prompts)} decisions", _ONE_EACH)


def _parse(line: Line, prompt: Prompt) -> Prediction:
    prediction = line.parse(Prediction, _SHAPE)
    if prediction.id != prompt.id:
        raise line.error(f"the id is {prediction.id!r}, but the decision in this place has {prompt.id!r}", _ONE_EACH)
    require_options(line, "probabilities", prediction.probabilities, prompt)
    if missing := [name for name in prompt.options if name not in prediction.probabilities]:
        raise line.error(f"the option {missing[0]!r} has no probability", "Give every option one, even if it is 0.")
    if abs((total := sum(prediction.probabilities.values())) - 1) > SUM_TOLERANCE:
        raise line.error(f"the probabilities add up to {total:g}", "Make them add up to 1.")
    return prediction
