"""A view of decisions: their prompts for a candidate, and their answers for the scorer alone."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from jevctl.errors import UsageError
from jevctl.jev.decisions import Decision, Prompt
from jevctl.jsonl import write_lines

DECISIONS_FILE = "decisions.jsonl"


def write_view(decisions: Iterable[Decision], inputs: Path, truth: Path) -> None:
    if truth.resolve().is_relative_to(inputs.resolve()) or inputs.resolve().is_relative_to(truth.resolve()):
        raise UsageError("--inputs and --truth overlap", "Give two folders, neither of them inside the other.")
    ordered = sorted(decisions, key=lambda decision: decision.id)  # a file's own order often follows its answers
    write_lines(inputs / DECISIONS_FILE, map(_without_answer, ordered))
    write_lines(truth / DECISIONS_FILE, map(Decision.to_json, ordered))


def _without_answer(decision: Decision) -> str:
    prompt = Prompt(decision.state, decision.question, decision.options, decision.point)
    return msgspec.json.encode({"id": decision.id, **msgspec.to_builtins(prompt)}).decode()
