"""What an engineer or a review is given beyond any job's stage: its node, its brief, and the output of its tries."""

import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from jevctl.controller.briefs.brief import PROMPT_FILE, Brief
from jevctl.controller.core.events import Answer, TryAnswered
from jevctl.controller.core.growth import proposal_of
from jevctl.controller.core.lock import Project
from jevctl.controller.patience import patiently
from jevctl.controller.proposals import describe_in, last_handover
from jevctl.controller.stage import Stage
from jevctl.errors import IntegrityError
from jevctl.ledger.objects import Store
from jevctl.ledger.restore import restore
from jevctl.supervisor.progress import encodable

Lend = Callable[[str, Path], Path]  # makes a read-only folder of a tree


def lay_out_node(store: Store, project: Project, name: str, folder: Path) -> None:
    """As its last engineer left it; or if that one was lost, as it was last tried; or else as its parent."""
    grown = project.grown[name]
    if files := last_handover(grown.stints).files:
        restore(store, files, folder)
        return
    proposal = grown.proposal or replace(proposal_of(project, grown.parent), plan=None)
    restore(store, proposal.code, folder)
    describe_in(folder, store, proposal)


def lay_out_brief(brief: Brief, stage: Stage, lend: Lend) -> str:
    """Returns the whole prompt."""
    for path, tree in brief.trees.items():
        lend(tree, stage.brief / path)
    for path, text in brief.texts.items():
        (stage.brief / path).parent.mkdir(parents=True, exist_ok=True)
        (stage.brief / path).write_text(text, encoding="utf-8")
    shutil.copyfile(stage.brief / PROMPT_FILE, stage.logs / PROMPT_FILE)  # so that it is stored, word for word
    return brief.texts[PROMPT_FILE]


def agents_word(word: str, stage: Stage, prompt: str) -> str:
    """An engineer starts among its node's code, so a word that names a file of its own code must say where that is."""
    if word in ("{prompt}", "{brief}"):
        return prompt if word == "{prompt}" else str(stage.brief)
    return str(stage.tools / word) if not os.path.isabs(word) and os.path.isfile(stage.tools / word) else word


def show_try(answered: TryAnswered, stage: Stage, lend: Lend) -> None:
    places = {name: stage.given / "tries" / answered.token / name for name in answered.trees}
    try:
        for name, place in places.items():
            if stage.answers.exists() and not place.exists():
                patiently(partial(lend, answered.trees[name], place))
        folders = {name: str(place) for name, place in places.items()}
        answer = Answer(error=answered.error, exit_code=answered.exit_code, folders=folders)
    except (IntegrityError, OSError) as error:
        answer = Answer(error=encodable(f"its output cannot be shown: {error}"), exit_code=1)
    patiently(partial(stage.answer, answered.token, answer))
