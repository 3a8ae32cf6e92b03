"""A review's brief. It holds only what the review's key names."""

from collections.abc import Iterator
from difflib import unified_diff

from jevctl.controller.briefs.brief import PROMPT_FILE, Brief, Briefing, instructions, plan_in, stored_text
from jevctl.controller.core.tasks import Occasion, Review
from jevctl.controller.proposals import code_of, last_handover, node_text
from jevctl.job import FACTS_FILE, NODE_FILE, PLAN_FILE
from jevctl.ledger import trees
from jevctl.ledger.objects import Store
from jevctl.supervisor.progress import encodable

_LARGEST_DIFFED_BYTES = 1 << 20
_OCCASIONS: dict[Occasion, str] = {
    "promotion": "which has improved on its parent and is about to be promoted",
    "guard": "which is the best one, and is about to be tested against the baseline",
    "unfinished": "which its engineer left unfinished. Accept it only if it is fit to be tried as it stands",
    "inherited": "whose ancestor was rejected. Accept it only if what it inherits is sound: code, weights and PLAN",
    "goal": "which was begun for another goal, other data or other tools. Accept it only if its PLAN still holds",
}


def review_briefing(task: Review, folder: str) -> Briefing:
    def write(store: Store) -> Brief:
        proposal, brief = task.proposal, Brief()
        prompt, goal = (stored_text(store, each).strip() for each in task.prompts)
        # Of a node that is still open, the files may be far ahead of what was last tried.
        last = last_handover(task.stints)
        files = None if last.proposal else last.files
        plan = plan_in(store, store.read_tree(files)) if files else stored_text(store, proposal.plan)
        occasion = _OCCASIONS[task.occasion]
        held = {"code": files or proposal.code, "parent": task.parent and task.parent.code}
        held |= {"weights": task.weights, "predictions": task.predictions}
        brief.trees = {name: tree for name, tree in held.items() if tree}
        brief.add_transcripts(task.stints)
        listed = {name: store.read_tree(tree) if tree else [] for name, tree in held.items()}
        old, new = ({e.path: e for e in code_of(listed[side]) if e.kind != "dir"} for side in ("parent", "code"))
        changed = trees.changed_paths(list(old.values()), list(new.values()))
        names = list(map(encodable, changed))
        pairs = zip(names, map(old.get, changed), map(new.get, changed), strict=True)
        diff = "".join(line for pair in pairs for line in _diff(store, *pair))
        brief.texts = {
            PROMPT_FILE: instructions("review.md", prompt=prompt, occasion=occasion, brief=folder, goal=goal).lstrip(),
            NODE_FILE: node_text(proposal),
            PLAN_FILE: plan,
            "changes.diff": diff,
        }
        facts = {
            "occasion": task.occasion,
            "train": proposal.train,
            "predict": proposal.predict,
            "plan": plan,
            "changed_files": names,
            "changed_file_count": len(names),
            "diff": diff,
            **{f"{name}_bytes": sum(each.size for each in listed[name]) for name in ("code", "weights", "predictions")},
            **{f"param_{name}": each for name, each in proposal.params.items()},
        }
        brief.add_json(FACTS_FILE, facts)
        return brief

    return write


def _diff(store: Store, name: str, *sides: trees.Entry | None) -> Iterator[str]:
    if any(side and (not side.is_file or side.size > _LARGEST_DIFFED_BYTES) for side in sides):
        yield f"Files a/{name} and b/{name} differ\n"
        return
    old, new = (stored_text(store, side and side.content).splitlines() for side in sides)
    yield from (f"{line}\n" for line in unified_diff(old, new, f"a/{name}", f"b/{name}", lineterm=""))
