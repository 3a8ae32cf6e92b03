"""A node's scores in one ring, each with all that it names."""

from collections.abc import Iterator

from msgspec import Struct

from jevctl.controller.core.events import GuardBegun, Purpose
from jevctl.controller.core.keys import key_of
from jevctl.controller.core.policies.checks import trials_of
from jevctl.controller.core.policies.samples import Sample, samples_of
from jevctl.controller.core.policies.screening import assess
from jevctl.controller.core.policies.training import variants
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Output, Prediction, Recipe, Scoring


class Score(Struct, frozen=True):
    ring: str
    purpose: Purpose
    view: str
    value: float
    seed: int
    scorer_seed: int
    train_seed: int | None
    code: str
    command: tuple[str, ...]
    environment: str
    ablate: tuple[str, ...]
    inputs: str | None
    params: str
    weights: str | None
    predictions: str
    truth: str
    scorer: str
    scorer_command: tuple[str, ...]
    scorer_environment: str
    output: str  # the tree with its score.json
    items: int | None
    metrics: dict[str, float] | None
    call: str | None = None  # tells one query from another


def scores_of(ring: Ring, name: str) -> Iterator[Score]:
    project, node = ring.project, ring.project.nodes[name]
    selection, train_seed = project.selection, node.train_seed if node.train else None
    for query in ring.queries.values():
        asked = query.admitted
        if asked and asked.node == name and query.answer and (output := ring.work[asked.task.key].output):
            tried, call = _tried(ring, asked.job, asked.task.predictions), asked.id or asked.token
            recipe, weights = (tried.recipe, tried.weights) if tried else (ring.jobs[asked.job].start.task.recipe, None)
            yield _score(ring, "query", asked.view, recipe, weights, asked.task, output, train_seed, call)
    if not project.is_ranked(name):
        return
    views = project.views_for["search"]
    screened = samples_of(ring, name, views, (selection.screen_seed,), "screen")
    taken: list[tuple[Purpose, int | None, Sample]] = [("screen", train_seed, each) for each in screened.taken]
    for sample in samples_of(ring, name, views, selection.promotion_seeds, "promotion").taken:
        predicted = ring.work[sample.prediction.key].output
        if (predicted and predicted.maker.node == name) or assess(ring)[name].promotion:  # else they are its twin's
            taken.append(("promotion", train_seed, sample))
    if isinstance(ring.guard, GuardBegun) and name in (ring.candidate, selection.baseline):
        guarded = samples_of(ring, name, project.views_for["guard"], ring.lock.guard_seeds, "guard")
        taken += [("guard", train_seed, each) for each in guarded.taken]
    for trial in trials_of(ring) if name == ring.candidate else ():
        for variant, repeat in zip(variants(trial.check.train_seeds), trial.repeats, strict=True):
            seed = train_seed if variant.train_seed is None else variant.train_seed
            taken += [("check", seed, each) for each in repeat.taken]
    for purpose, seed, (view, prediction, scoring, output, _) in taken:
        yield _score(ring, purpose, view, prediction.recipe, prediction.weights, scoring, output, seed)


def _tried(ring: Ring, job: int, predictions: str) -> Prediction | None:
    """What made these predictions, if they come from one of that engineer's tries."""
    answers = (each.answered for each in ring.tries.values() if each.answered and each.asked.job == job)
    return next((each.prediction for each in answers if each.trees.get("predictions") == predictions), None)


def _score(
    ring: Ring,
    purpose: Purpose,
    view: str,
    recipe: Recipe,
    weights: str | None,
    scoring: Scoring,
    output: Output,
    train_seed: int | None,
    call: str | None = None,
) -> Score:
    assert output.measure
    return Score(
        ring=ring.name,
        purpose=purpose,
        view=view,
        value=output.measure.score,
        seed=ring.project.selection.screen_seed if call else recipe.seed,
        scorer_seed=scoring.recipe.seed,
        train_seed=train_seed,
        code=recipe.code,
        command=recipe.command,
        environment=recipe.environment,
        ablate=recipe.ablate,
        inputs=scoring.recipe.inputs,
        params=key_of(recipe.params),
        weights=weights,
        predictions=scoring.predictions,
        truth=scoring.truth,
        scorer=scoring.recipe.code,
        scorer_command=scoring.recipe.command,
        scorer_environment=scoring.recipe.environment,
        output=output.tree,
        items=output.measure.items,
        metrics=output.measure.metrics,
        call=call,
    )
