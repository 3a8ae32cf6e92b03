"""From an engineer's proposal to a node of the project. All that it may not change comes from its parent."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from jevctl.controller.core.lock import Command, Node, Project
from jevctl.controller.core.offspring import Grown, Proposal, number_of

_PLACEHOLDER = re.compile(r"(?<!\$)\{([\w.-]+)\}")


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def filled(word: str, params: Mapping[str, Any]) -> str:
    """Braces around anything but a param's name are left to the program."""
    return _PLACEHOLDER.sub(lambda found: as_text(params[found[1]]) if found[1] in params else found[0], word)


def ancestors(project: Project, name: str) -> Iterator[str]:
    """Nearest first."""
    while parent := project.nodes[name].parent:
        yield (name := parent)


def proposal_of(project: Project, name: str) -> Proposal:
    if (grown := project.grown.get(name)) and grown.proposal:
        return grown.proposal
    node = project.nodes[name]
    train, predict = ((each.template or each.words) if each else () for each in (node.train, node.predict))
    return Proposal(node.code, train, predict, node.params)


def programs_for(project: Project, parent: str) -> dict[str, Command]:
    """By first word, what a child may run: only the lock has resolved and fingerprinted a program."""
    base = project.nodes[parent]
    written = map(project.nodes.__getitem__, takewhile(lambda name: name not in project.grown, project.order))
    nodes = [node for node in written if node.env == base.env]
    return {each.words[0]: each for node in (*nodes, base) for each in (node.predict, node.train) if each}


def with_grown(project: Project, grown: Mapping[str, Grown]) -> Project:
    """One whose parent or program the project no longer has stays out of its nodes, until that comes back."""
    grew = replace(project, nodes=dict(project.nodes), grown=project.grown | dict(grown))
    for name in (names := sorted(grown, key=number_of)):
        if node := _node_of(grew, grown[name]):
            grew.nodes[name] = node
    new = tuple(name for name in names if name in grew.nodes and name not in project.nodes)
    return replace(grew, order=project.order + new)


def _node_of(project: Project, grown: Grown) -> Node | None:
    if grown.parent not in project.nodes:
        return None
    node, proposal = replace(project.nodes[grown.parent], parent=grown.parent, train=None, predict=None), grown.proposal
    if proposal is None:
        return node
    programs, commands = programs_for(project, grown.parent), {}
    for kind, template in (("train", proposal.train), ("predict", proposal.predict)):
        if words := tuple(filled(word, proposal.params) for word in template):
            if words[0] not in programs:
                return None
            commands[kind] = replace(programs[words[0]], words=words, template=template)
    return replace(node, code=proposal.code, params=proposal.params, **commands)
