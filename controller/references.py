"""Every stored object that a ring names: what `verify` checks, and what `gc` starts from."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Literal, NamedTuple

from msgspec.structs import replace

from jevctl.controller.core.events import OutputsReused, Tally
from jevctl.controller.core.lock import Lock
from jevctl.controller.core.offspring import Grown, Proposal
from jevctl.controller.core.policies.training import trainings_of
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Checkpoint, Output, Scoring
from jevctl.controller.scorecard import scores_of

# A data folder's listing is a document. "truth" is such a listing, and "scoring" a tree that may give truth away.
Kind = Literal["document", "truth", "tree", "checkpoint", "weights", "scoring", "imported"]


class Reference(NamedTuple):
    hash: str
    kind: Kind
    what: str
    node: str | None = None

    @property
    def is_tree(self) -> bool:
        return self.kind not in ("document", "truth")


def references(ring: Ring, whole: bool = False) -> Iterator[Reference]:
    """Unless `whole`, it may leave out what the ring that it follows names too."""
    lock, reuses = ring.locked.lock, [each.outputs for each in ring.abridged if isinstance(each, OutputsReused)]
    if whole:
        lock, reuses = replace(ring.lock, project=ring.project), ring.account.reuses
    yield from _described(ring, chain(_of_lock(ring, lock), _of_search(ring, lock), _of_jobs(ring), _of_reuses(reuses)))
    yield from of_tallies(ring.tallies)


def dependencies(ring: Ring) -> Iterator[Reference]:
    """What each node's trainings, reviews and scores rest on. `references` names it all too, but not for whom."""
    return _described(ring, chain(_of_trainings(ring), _of_reviews(ring), _of_scores(ring)))


def of_tallies(tallies: Iterable[Tally]) -> Iterator[Reference]:
    """A query's id may be repeated, which asks for the score of its first predictions."""
    for query in (query for tally in tallies for query in tally.queries if query.id is not None):
        yield Reference(query.task.predictions, "imported", f"a query of {query.node} in {query.ring}", query.node)


_Found = Iterator[tuple[str | None, Kind, str, str | None]]


def _described(ring: Ring, found: _Found) -> Iterator[Reference]:
    for hash, kind, what, node in found:
        if hash:
            yield Reference(hash, kind, f"{what}{f' of {node}' if node else ''} in {ring.name}", node)


def _of_lock(ring: Ring, lock: Lock) -> _Found:
    project = lock.project
    for hash, what in (
        (ring.locked.hash, "the lock"),
        (project.config, "jevctl.toml"),
        (ring.snapshot, "the snapshot"),
    ):
        yield hash, "document", what, None
    for view in project.views:
        for folder in filter(None, (view.train_inputs, view.inputs, view.truth)):
            yield folder.tree, "truth" if folder is view.truth else "document", f"the listing of {folder.path}", None
    if project.scorer:
        yield project.scorer.code, "scoring", "the scorer", None
        yield project.scorer.command.environment, "document", "the scorer's environment", None
    for name, node in project.nodes.items():
        yield node.code, "tree", "code", name
        yield from ((tree, "tree", f"asset {asset}", name) for asset, tree in node.assets.items())
        yield from (
            (each.environment, "document", "the environment", name) for each in (node.train, node.predict) if each
        )
    for name, carried in lock.carried.items():
        for progress in carried.progress.values():
            yield from _of_checkpoints(progress.checkpoints, name)
            yield progress.weights.tree if progress.weights else None, "weights", "inherited weights", name


def held_by(grown: Grown) -> Iterator[tuple[str, Kind, str]]:
    """All that its engineers made, or were told."""
    yield from _of_proposal(grown.proposal)
    for stint in grown.stints:
        yield from _of_proposal(stint.handover.proposal)
        yield stint.prompt, "document", "a prompt"
        trees = {"a transcript": stint.handover.transcript, "files": stint.handover.files, "logs": stint.logs}
        yield from ((tree, "tree", what) for what, tree in trees.items() if tree)


def _of_proposal(proposal: Proposal | None) -> Iterator[tuple[str, Kind, str]]:
    if proposal:
        yield proposal.code, "tree", "code"
    if proposal and proposal.plan:
        yield proposal.plan, "document", "a PLAN"


def _of_search(ring: Ring, lock: Lock) -> _Found:
    for agent in ring.project.agents:
        yield agent.code, "tree", "the code of the engineer or the review", None
        yield agent.prompt, "document", "a prompt", None
        yield agent.command.environment, "document", "the environment of the engineer or the review", None
    grown = ring.project.grown
    for name in dict.fromkeys([*lock.project.grown, *filter(grown.__contains__, ring.jobs_by_node)]):
        yield from ((*each, name) for each in held_by(grown[name]))
    for tried in ring.tries.values():
        yield from ((*each, ring.jobs[tried.asked.job].start.node) for each in _of_proposal(tried.asked.proposal))


def _of_checkpoints(checkpoints: Iterable[Checkpoint], node: str) -> _Found:
    return ((each.hash, "checkpoint", f"checkpoint {each.step}", node) for each in checkpoints)


def _of_reuses(reuses: Iterable[Mapping[str, Output]]) -> _Found:
    for output in (output for outputs in reuses for output in outputs.values()):
        yield output.tree, _kind_of(output), "a reused output", None


def _kind_of(output: Output) -> Kind:
    return "scoring" if output.measure else "weights" if output.is_weights else "tree"


def _of_trainings(ring: Ring) -> _Found:
    for name in ring.project.nodes:
        for _, training in trainings_of(ring, name):
            work = ring.work[training.key]
            yield from (
                (tree, "weights", f"{needed}, an input", name) for needed, tree in training.recipe.needs.items()
            )
            yield from _of_checkpoints(work.stored, name)
            yield work.output.tree if work.output else None, "weights", "weights", name


def _of_reviews(ring: Ring) -> _Found:
    for work in ring.work.values():
        if work.output and work.output.ruling:
            yield work.output.tree, "tree", "a review", work.output.maker.node


def _of_jobs(ring: Ring) -> _Found:
    for number, job in ring.jobs.items():
        if job.end and isinstance(job.start.task, Scoring):
            yield job.end.logs, "scoring", "logs", job.start.node
            yield job.end.output, "scoring", f"the output of job {number}", job.start.node
        elif job.end:
            yield job.end.logs, "tree", "logs", job.start.node
            yield (
                job.end.output,
                "weights" if job.makes_weights else "tree",
                f"the output of job {number}",
                job.start.node,
            )
    for key, node in {job.start.task.key: job.start.node for job in ring.jobs.values()}.items():
        yield from _of_checkpoints(ring.work[key].stored, node)
    for query in ring.queries.values():
        yield query.asked.predictions, "tree", "a query", ring.jobs[query.asked.job].start.node
    yield from ((result.predictions, "tree", "the result", result.node) for result in ring.landed)


def _of_scores(ring: Ring) -> _Found:
    for name in ring.project.nodes:
        for score in scores_of(ring, name):
            what = f"the {score.purpose} score on {score.view} with seed {score.seed}"
            yield score.weights, "weights", what, name
            yield score.predictions, "tree", what, name
            yield from ((tree, "scoring", what, name) for tree in (score.scorer, score.output))
