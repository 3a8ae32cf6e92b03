"""A sample: a node's predictions on one view with one seed, and their score."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jevctl.controller.core.events import Purpose
from jevctl.controller.core.lock import Project
from jevctl.controller.core.policies.training import Variant, needed_weights, recipe_of, trainings_wanted, weights_of
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Measure, Output, Prediction, Recipe, Scoring
from jevctl.controller.core.wants import Want


class Sample(NamedTuple):
    view: str
    prediction: Prediction
    scoring: Scoring
    output: Output
    measure: Measure

    @property
    def seed(self) -> int:
        return self.prediction.recipe.seed


class Samples(NamedTuple):
    taken: list[Sample]
    wants: list[Want]
    mean: float | None = None  # once none is wanted


def mean_score(samples: Sequence[Sample]) -> float:
    return math.fsum(sample.measure.score for sample in samples) / len(samples)


def prediction_of(ring: Ring, name: str, view: str, seed: int, variant: Variant | None = None) -> Prediction | None:
    """None while the weights that it would read are unknown."""
    prediction: Prediction | None = ring.notes[name].get(note := ("prediction", view, seed, variant))
    if prediction is None:
        node, weights = ring.project.nodes[name], weights_of(ring, name, view, variant)
        if (
            node.predict
            and (weights or not node.train)
            and (needs := needed_weights(ring, name, view, variant)) is not None
        ):
            recipe = recipe_of(node, node.predict, ring.project.view[view].inputs, seed, node.predict_ablate, needs)
            prediction = ring.notes[name][note] = Prediction(recipe, weights.tree if weights else None)
    return prediction


def prediction_wanted(
    ring: Ring, name: str, view: str, seed: int, purpose: Purpose, variant: Variant | None = None
) -> list[Want]:
    if prediction := prediction_of(ring, name, view, seed, variant):
        return [] if ring.work[prediction.key].output else [Want(name, view, purpose, prediction)]
    return trainings_wanted(ring, name, view, purpose, variant)


def scoring_of(project: Project, view: str, predictions: str, sample_seed: int) -> Scoring:
    scorer, inputs, truth = project.scorer, project.view[view].inputs, project.view[view].truth
    assert scorer and inputs and truth
    seed = sample_seed if scorer.seed is None else scorer.seed
    recipe = Recipe(scorer.code, scorer.command.words, scorer.command.environment, scorer.env, inputs.tree, seed)
    return Scoring(recipe, predictions, truth.tree)


def samples_of(
    ring: Ring,
    name: str,
    views: tuple[str, ...],
    seeds: tuple[int, ...],
    purpose: Purpose,
    variant: Variant | None = None,
) -> Samples:
    """Seed by seed, and within a seed view by view."""
    notes = ring.notes[name]
    found: Samples | None = notes.get(note := ("samples", views, seeds, variant))
    if found:
        return found
    found = Samples([], [])
    for seed in seeds:
        for view in views:
            prediction = prediction_of(ring, name, view, seed, variant)
            if prediction is None or (predicted := ring.work[prediction.key].output) is None:
                found.wants.extend(prediction_wanted(ring, name, view, seed, purpose, variant))
                continue
            if (known := ("scoring", view, predicted.tree, seed)) not in notes:
                notes[known] = scoring_of(ring.project, view, predicted.tree, seed)
            scoring = notes[known]
            if (output := ring.work[scoring.key].output) and output.measure:
                found.taken.append(Sample(view, prediction, scoring, output, output.measure))
            else:
                found.wants.append(Want(name, view, purpose, scoring))
    if not found.wants:
        notes[note] = found = found._replace(mean=mean_score(found.taken) if found.taken else None)
    return found


def items_fault(reference: Iterable[Sample], samples: Iterable[Sample]) -> str | None:
    """Items are paired by their place, so every score on a view must have as many as its first one."""
    counts: dict[object, int | None] = {}
    for sample in reference:
        counts.setdefault(_data(sample), sample.measure.items)
    for sample in samples:
        if (count := sample.measure.items) != (expected := counts.setdefault(_data(sample), count)):
            lengths = f"{count or 'no'} items, where the first score there has {expected or 'none'}"
            return f"its scoring on {sample.view} with seed {sample.seed} gave `items` of differing length: {lengths}"
    return None


def _data(sample: Sample) -> object:
    return sample.scoring.recipe.inputs, sample.scoring.truth
