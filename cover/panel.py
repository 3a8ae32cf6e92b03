"""Corroboration: each model of a panel labels each predicate once, blind to the others."""

from collections.abc import Mapping, Sequence
from itertools import product

import msgspec
from msgspec import Struct

from jevctl.cover.asking import Asker, choice_schema, object_schema
from jevctl.cover.rules import Label
from jevctl.errors import UsageError
from jevctl.llm.chat import ChatModel

Votes = dict[str, Label | None]  # by model; None where it gave no readable label

_ANSWER = 'Do not hedge. Reply with JSON: {"label": "decidable"} or {"label": "judgment"}.'
_BASE = """Classify the criterion that the user gives. It is decidable if a fixed procedure over stated facts gives the
exact answer. Otherwise it is a judgment."""
_PROCEDURAL = """Classify the criterion that the user gives. Imagine a short program that gets a record of facts, and
may compare, look up, match a format and count. If that program always gives the exact answer, with nobody interpreting
anything, the criterion is decidable. If it cannot be written, the criterion is a judgment."""
_SPECIFIED = f"""{_PROCEDURAL}

Go through these steps.
1. List the facts that the criterion needs.
2. Ask whether each could be logged without anybody forming an opinion.
3. Ask whether the answer follows from them by comparison, lookup, format or count.
4. Say decidable only if the answer to both was yes.

At the boundary:
- A tedious criterion may be decidable, and an obvious one may be a judgment.
- A term of degree or value makes it a judgment, unless the criterion defines it.
- If any part is a judgment, the whole is.
- That a document exists is decidable. That it is good enough is not.
- Naming a field does not make a criterion decidable.

Examples:
- "An invoice must be paid within 30 days": decidable.
- "The code must have six digits": decidable.
- "The country must be on the approved list": decidable.
- "Two people must sign": decidable.
- "The summary must be fair": judgment.
- "Act without undue delay": judgment.
- "Report any material conflict": judgment.
- "Reply within a day, in a helpful way": judgment."""
RUBRICS = {"base": _BASE, "procedural": _PROCEDURAL, "specified": _SPECIFIED}


class _Vote(Struct, forbid_unknown_fields=True):
    label: Label


def corroborate(
    texts: Mapping[str, str], panel: Sequence[ChatModel], asker: Asker, rubric: str = "base"
) -> dict[str, Votes]:
    """The votes on each of the texts, by its id."""
    names = [model.name for model in panel]
    refuse_repeats(panel, "the panel has")
    schema = object_schema(label=choice_schema("decidable", "judgment"))

    def vote(pair: tuple[str, ChatModel]) -> Label | None:
        instructions = f"{RUBRICS[rubric]}\n\n{_ANSWER}"
        return asker.ask(pair[1], "label", instructions, pair[0], schema, lambda it: msgspec.convert(it, _Vote).label)

    labels = iter(asker.each(vote, product(texts.values(), panel)))
    return {key: {name: next(labels) for name in names} for key in texts}


def refuse_repeats(models: Sequence[ChatModel], who_has: str) -> None:
    if len({model.name for model in models}) < len(models):
        raise UsageError(f"{who_has} one model twice", "A model cannot corroborate itself: name each once.")


def is_nominated(votes: Votes) -> bool:
    return len(votes) >= 2 and all(label == "decidable" for label in votes.values())
