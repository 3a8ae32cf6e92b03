"""The summary of a node's whole history for a fresh engineer. It points to the transcripts, and replaces none."""

import re
from collections.abc import Iterator

from msgspec import Struct

from jevctl.controller.briefs.brief import plan_in, stored_text, transcript_folder
from jevctl.controller.core.lock import Project
from jevctl.controller.core.offspring import Stint
from jevctl.controller.proposals import code_of
from jevctl.ledger import trees
from jevctl.ledger.objects import Store

_EXCERPT, _MOST_CONSTRAINTS, _MOST_CHANGES = 1500, 30, 100
_BINDING = re.compile(
    r"\b(must|never|always|do not|don't|cannot|forbidden|constraint|at most|at least)\b", re.IGNORECASE
)
_SENTENCE_END = re.compile(r'(?<=[.!?])\s|\n|\\n|": ?"')  # in JSON too


class Chapter(Struct):
    ring: str
    outcome: str
    reason: str | None
    models: tuple[str, ...]
    cost: float
    tries: int
    scores: tuple[float, ...]
    changed: list[str]
    prompt: str | None  # if it is not today's
    plan: str
    transcript: str
    opening: str
    closing: str
    constraints: list[str]  # sentences of the transcript that sound binding, and that no earlier chapter has


class Handoff(Struct):
    node: str
    parent: str
    scores_left: int
    original_plan: str
    chapters: list[Chapter]


def handoff_of(store: Store, project: Project, name: str, scores_left: int) -> Handoff:
    grown, chapters, quoted = project.grown[name], [], set[str]()
    today = project.engineer.agent.prompt if project.engineer else None
    before = store.read_tree(project.nodes[grown.parent].code)
    for number, stint in enumerate(grown.stints, start=1):
        files = store.read_tree(stint.handover.files) if stint.handover.files else before
        said = "\n".join(_transcript_texts(store, stint))
        sentences = dict.fromkeys(each.strip()[:300] for each in _SENTENCE_END.split(said) if _BINDING.search(each))
        constraints = [each for each in sentences if each not in quoted][:_MOST_CONSTRAINTS]
        quoted.update(constraints)
        chapters.append(
            Chapter(
                stint.ring,
                stint.outcome,
                stint.reason,
                stint.spend.models,
                stint.spend.cost,
                stint.tries,
                stint.scores,
                changed=[ascii(each)[1:-1] for each in trees.changed_paths(code_of(before), code_of(files))],
                prompt=None if stint.prompt == today else stored_text(store, stint.prompt),
                plan=plan_in(store, files),
                transcript=transcript_folder(number, stint),
                opening=said[:_EXCERPT],
                closing=said[max(_EXCERPT, len(said) - _EXCERPT) :],
                constraints=constraints,
            )
        )
        before = files
    return Handoff(name, grown.parent, scores_left, next((each.plan for each in chapters if each.plan), ""), chapters)


def handoff_text(handoff: Handoff) -> str:
    parts = [f"# The history of {handoff.node}, a child of {handoff.parent}"]
    for number, chapter in enumerate(handoff.chapters, start=1):
        facts = {
            "Ended": chapter.reason or chapter.outcome,
            "Models": ", ".join(chapter.models),
            "Changed": ", ".join(chapter.changed[:_MOST_CHANGES]) or "no code",
            "Tries": chapter.tries,
            "Scores": ", ".join(f"{score:.6g}" for score in chapter.scores),
            "Transcript": chapter.transcript,
        }
        quotes = {
            "Its prompt, which is not yours": chapter.prompt,
            "Its PLAN": chapter.plan,
            "What sounds binding in its transcript": "\n".join(chapter.constraints),
            "Its transcript begins": chapter.opening,
            "Its transcript ends": chapter.closing,
        }
        parts += [f"## Engineer {number}, in {chapter.ring}", "\n".join(f"- {k}: {v}" for k, v in facts.items() if v)]
        parts += [f"{title}:\n\n> " + "\n> ".join(text.splitlines()) for title, text in quotes.items() if text]
    return "\n\n".join(parts) + "\n"


def _transcript_texts(store: Store, stint: Stint) -> Iterator[str]:
    """The files of its output, and what it printed."""
    for tree, only in (stint.handover.transcript, None), (stint.logs, "stdout"):
        for entry in store.read_tree(tree) if tree else ():
            if entry.is_file and 0 < entry.size <= 128 << 20 and only in (None, entry.path):
                yield stored_text(store, entry.content)
