"""Reviews: what a node must pass before work on it goes on, before its promotion, and before it faces the guard."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from jevctl.controller.core.growth import proposal_of
from jevctl.controller.core.policies.samples import Sample
from jevctl.controller.core.policies.training import training_of
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import NOTHING, Occasion, Recipe, Review, Task, Training
from jevctl.controller.core.wants import Want


class Clearance(NamedTuple):
    """With neither, the node has passed."""

    wants: tuple[Want, ...] = ()
    objection: str | None = None
    occasion: Occasion | None = None  # of the objection

    @property
    def passed(self) -> bool:
        return not self.wants and not self.objection


def to_go_on(ring: Ring, name: str, tainted: bool) -> Clearance:
    """`tainted` says that an ancestor was rejected."""
    project = ring.project
    if (grown := project.grown.get(name)) is None or not any(
        each.handover.files or each.tries for each in grown.stints
    ):
        return Clearance()
    due: dict[Occasion, object] = {
        "inherited": tainted,
        "unfinished": grown.is_candidate and grown.stints[-1].outcome == "unfinished",
        "goal": grown.phase == "open" and grown.stints[-1].goal != project.goal,
    }
    return _first_holdup(reviewed(ring, name, occasion) for occasion, is_due in due.items() if is_due)


def to_promote(ring: Ring, name: str, screened: Sample) -> Clearance:
    if name == ring.project.selection.baseline:
        return Clearance()
    probed = _probed(ring, name, screened) if name in ring.project.grown else Clearance()
    return reviewed(ring, name, "promotion", screened) if probed.passed else probed


def reviewed(ring: Ring, name: str, occasion: Occasion, screened: Sample | None = None) -> Clearance:
    if ring.project.reviewer is None:
        return Clearance()
    if (note := ("review", occasion)) not in ring.notes[name]:
        ring.notes[name][note] = _review(ring, name, occasion, screened)
    task: Review = ring.notes[name][note]
    output = ring.work[task.key].output
    if output is None or output.ruling is None:
        return Clearance((Want(name, ring.project.views_for["search"][0], "review", task),))
    if output.ruling.accept:
        return Clearance()
    reasons = "; ".join(output.ruling.reasons) or "no reason given"
    return Clearance((), f"by its {occasion} review: {reasons}", occasion)


def _review(ring: Ring, name: str, occasion: Occasion, screened: Sample | None) -> Review:
    project, parent = ring.project, ring.project.nodes[name].parent
    reviewer, inputs = project.reviewer, project.view[project.views_for["search"][0]].inputs
    assert reviewer and inputs
    stints = project.grown[name].stints if name in project.grown else ()
    inherited = (
        training_of(ring, parent, project.views_for["search"][0]) if occasion == "inherited" and parent else None
    )
    theirs = ring.work[inherited.key].output if inherited else None
    return Review(
        Recipe(reviewer.code, reviewer.command.words, reviewer.command.environment, reviewer.env, inputs.tree, 0),
        occasion,
        goal=project.goal,
        prompts=(reviewer.prompt, project.engineer.agent.prompt if project.engineer else None),
        proposal=proposal_of(project, name),
        parent=proposal_of(project, parent) if parent else None,
        stints=stints,
        weights=screened.prediction.weights if screened else theirs.tree if theirs else None,
        predictions=screened.scoring.predictions if screened else None,
    )


def _probed(ring: Ring, name: str, screened: Sample) -> Clearance:
    """What comes out the same with no inputs at all cannot have been worked out from them."""
    project, view = ring.project, ring.project.view[screened.view]
    if not (project.engineer and project.engineer.probes):
        return Clearance()
    if (note := "probes") not in ring.notes[name]:
        prediction, training = screened.prediction, training_of(ring, name, view.name)
        blind: list[tuple[Task, str | None]] = [
            (replace(prediction, recipe=replace(prediction.recipe, inputs=NOTHING)), screened.scoring.predictions)
        ]
        if training and view.train_inputs == view.inputs:  # then the weights may be the answers, rightly
            blind.append((Training(replace(training.recipe, inputs=NOTHING)), prediction.weights))
        ring.notes[name][note] = blind
    for task, sighted in ring.notes[name][note]:
        if (output := ring.work[task.key].output) is None:
            return Clearance((Want(name, view.name, "probe", task),))
        if output.tree != sighted:
            return Clearance()
    return Clearance(objection=f"its predictions on {view.name} are the same without any inputs")


def _first_holdup(clearances: Iterable[Clearance]) -> Clearance:
    return next((each for each in clearances if not each.passed), Clearance())
