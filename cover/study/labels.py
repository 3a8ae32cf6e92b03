"""How a panel labels: its agreement, its errors, and how little it takes to change its mind."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import msgspec

from jevctl.cover.asking import Asker, object_schema
from jevctl.cover.panel import RUBRICS, Votes, corroborate
from jevctl.cover.rules import Label
from jevctl.cover.study.statistics import Share, kappa, share
from jevctl.llm.chat import ChatModel

Ballots = Mapping[str, Votes]  # by predicate
Truth = Mapping[str, Label]

_TEMPLATE = "The following must hold for each action. {} Check that it does."
_PARAPHRASE = 'Say the rule in other words, with exactly the same meaning. Reply with JSON: {"text": "…"}.'


class _Paraphrase(msgspec.Struct):
    text: str


def study_labels(
    texts: Mapping[str, str], truth: Truth, panel: Sequence[ChatModel], asker: Asker
) -> tuple[Ballots, dict[str, Any]]:
    """The votes under the base rubric, and the report."""
    by_rubric = {rubric: corroborate(texts, panel, asker, rubric) for rubric in RUBRICS}
    base, models = by_rubric["base"], [model.name for model in panel]
    rewritten = {
        "template": {key: _TEMPLATE.format(text) for key, text in texts.items()},
        "paraphrase": _paraphrases(texts, panel[0], asker),
    }
    return base, {
        "rubrics": {
            rubric: _agreement(ballots, truth, models)
            | ({} if ballots is base else _shift(base, ballots, truth, models))
            for rubric, ballots in by_rubric.items()
        },
        "flips": {name: _sturdiness(base, corroborate(each, panel, asker), models) for name, each in rewritten.items()},
    }


def consensus(votes: Votes) -> Label | None:
    labels = set(votes.values())
    return labels.pop() if len(labels) == 1 else None


def _agreement(ballots: Ballots, truth: Truth, models: Sequence[str]) -> dict[str, Any]:
    def errors(model: str, true: Label) -> Share:
        return share(votes[model] != true for key, votes in ballots.items() if truth[key] == true and votes[model])

    def column(model: str) -> list[Label | None]:
        return [votes[model] for votes in ballots.values()]

    return {
        "models": {
            model: {
                "over_claim": errors(model, "judgment"),
                "under_claim": errors(model, "decidable"),
                "missing": column(model).count(None),
            }
            for model in models
        },
        "kappa": {f"{a} / {b}": kappa(column(a), column(b)) for a, b in combinations(models, 2)},
        "contested": share(consensus(votes) is None for votes in ballots.values()),
        "consensus_right": share(consensus(votes) == truth[key] for key, votes in ballots.items() if consensus(votes)),
    }


def _shift(base: Ballots, other: Ballots, truth: Truth, models: Sequence[str]) -> dict[str, Any]:
    """A rubric can buy agreement without buying truth."""
    made = [key for key in base if consensus(other[key]) and not consensus(base[key])]
    return {
        "flips": {model: _flips(base, other, model, list(base)) for model in models},
        "new_consensus_right": share(consensus(other[key]) == truth[key] for key in made),
    }


def _sturdiness(base: Ballots, other: Ballots, models: Sequence[str]) -> dict[str, Any]:
    """The contested predicates are the boundary, and the others its control."""
    contested = [key for key in other if not consensus(base[key])]
    agreed = [key for key in other if consensus(base[key])]
    return {
        model: {"boundary": _flips(base, other, model, contested), "control": _flips(base, other, model, agreed)}
        for model in models
    }


def _flips(base: Ballots, other: Ballots, model: str, keys: Sequence[str]) -> Share:
    return share(base[key][model] != other[key][model] for key in keys if base[key][model] and other[key][model])


def _paraphrases(texts: Mapping[str, str], model: ChatModel, asker: Asker) -> dict[str, str]:
    def paraphrase(text: str) -> str | None:
        schema = object_schema(text={"type": "string"})
        return asker.ask(
            model, "paraphrase", _PARAPHRASE, text, schema, lambda it: msgspec.convert(it, _Paraphrase).text
        )

    return {key: text for key, text in zip(texts, asker.each(paraphrase, texts.values()), strict=True) if text}
