"""What a check asks about. Its constants, comparators, negations and connectives are left behind."""

from collections.abc import Iterator, Mapping

from jevctl.cover.flips import CYCLES
from jevctl.cover.reading.glosses import Gloss
from jevctl.cover.rules import Field
from jevctl.cover.samples import Samples
from jevctl.cover.syntax import COMPARISONS, MACROS, Node, conditions


class Terms:
    def __init__(self, check: Node, fields: Mapping[str, Field], samples: Samples, timezone: str | None) -> None:
        self.glosses = {name: Gloss(name, field, samples.strings.get(name, ())) for name, field in fields.items()}
        self.precedes, self.timezone = samples.precedes, timezone
        self.takes_hour_or_day = any(part.op in CYCLES for part in check.walk())
        self.names = check.names()
        self.flags: dict[str, str] = {}  # with what may be zero or empty; the test of each
        self.choices: dict[str, set[str]] = {}  # strings and lists, and the values that are tried on each
        self.texts: set[str] = set()  # strings whose form is tested
        self.alone: set[str] = set()  # fields that some condition holds alone
        self.groups: dict[frozenset[str], Node] = {}  # fields that one holds together
        for atom in self._atoms(check):
            if len(names := atom.names()) > 1:
                self.groups[frozenset(names)] = atom
            elif names:
                self._add(self.glosses[names.pop()], atom)

    @property
    def read(self) -> list[Gloss]:
        return [self.glosses[name] for name in sorted(self.names)]

    @property
    def tools(self) -> set[str]:
        return {tool for name, tried in self.choices.items() if self.glosses[name].is_tool for tool in tried}

    @property
    def sums(self) -> list[frozenset[str]]:
        groups = self.groups.items()
        return [names for names, atom in groups if any(arg.op == "+" and arg.names() == names for arg in atom.args)]

    def _add(self, gloss: Gloss, atom: Node) -> None:
        name, constants = gloss.name, [part.value for part in atom.walk() if part.op == "literal"]
        strings = {each for each in constants if isinstance(each, str)}
        is_plain = atom.op in (*COMPARISONS, "in", *MACROS) and any(arg.op == "name" for arg in atom.args)
        self.alone.add(name)
        if gloss.type == "bool":
            self.flags[name] = name
        elif gloss.type == "string" and constants == [""]:
            self.flags[name] = f'{name} != ""'
            self.texts.add(name)
        elif gloss.type == "string" and not is_plain:
            self.texts.add(name)
        elif strings and gloss.kind != "moment":
            self.choices.setdefault(name, set()).update(strings)
        elif gloss.kind == "amount" and constants in ([0], [1]) and atom.op in COMPARISONS:
            self.flags[name] = f"{gloss.source} > 0"

    def _atoms(self, node: Node) -> Iterator[Node]:
        for atom in conditions(node):
            choice = next((part for part in atom.walk() if part.op == "?:"), None)
            if atom.op in ("==", "!=") and any(map(self._is_condition, atom.args)):
                parts = list(atom.args)
            elif atom.op == ".all" and atom.args[1].op == "&&":
                parts = [_with(atom, atom.args[1], each) for each in atom.args[1].args]
            elif choice and atom.op not in MACROS:
                parts = [choice.args[0], *(_with(atom, choice, branch) for branch in choice.args[1:])]
            else:
                parts = []
                yield atom
            for part in parts:
                yield from self._atoms(part)

    def _is_condition(self, node: Node) -> bool:
        is_flag = node.op == "name" and self.glosses[node.text].type == "bool"
        return is_flag or node.op in ("&&", "||", "!", *COMPARISONS)


def _with(node: Node, old: Node, new: Node) -> Node:
    return new if node == old else node.rebuilt(lambda arg: _with(arg, old, new))
