"""A brief: texts, and stored trees, by their path in its folder."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib.resources import files
from string import Template

import msgspec

from jevctl.controller.core.offspring import Stint
from jevctl.job import PLAN_FILE
from jevctl.ledger.objects import Store
from jevctl.ledger.trees import Tree

PROMPT_FILE = "prompt.md"


@dataclass
class Brief:
    texts: dict[str, str] = field(default_factory=dict)
    trees: dict[str, str] = field(default_factory=dict)

    def add_json(self, path: str, value: object) -> None:
        self.texts[path] = msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"

    def add_transcripts(self, stints: Iterable[Stint]) -> None:
        for number, stint in enumerate(stints, start=1):
            parts = {"output": stint.handover.transcript, "logs": stint.logs}
            self.trees |= {f"{transcript_folder(number, stint)}/{name}": tree for name, tree in parts.items() if tree}


# The state is read when one is made, on the loop's thread; the store only when it is called.
Briefing = Callable[[Store], Brief]


def transcript_folder(number: int, stint: Stint) -> str:
    return f"transcripts/{number}-{stint.ring}"


def stored_text(store: Store, hash: str | None) -> str:
    return store.read(hash).decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\0", "") if hash else ""


def plan_in(store: Store, files: Tree) -> str:
    return stored_text(store, next((each.content for each in files if each.path == PLAN_FILE and each.is_file), None))


def instructions(name: str, **values: object) -> str:
    return Template(files(__package__).joinpath(name).read_text("utf-8")).substitute(values)
