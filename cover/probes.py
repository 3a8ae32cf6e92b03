"""Records just below, at and above each bound of some conditions, with the other conditions set so that it decides."""

import math
import random
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import pairwise
from typing import Any

from jevctl.cover.flips import CLOCK, CYCLES, flip, round_the_cycles
from jevctl.cover.language import Language
from jevctl.cover.syntax import COMPARISONS, MACROS, Node, conditions, literal
from jevctl.cover.values import MOMENTS, element_of

Probe = dict[str, Any]

UNSEEN = "(another value)"
_ROUNDS = 12
_PLAIN_USES = (*COMPARISONS, "in", "[]", "?:", "list")
_CASE_AND_SPACE = (".lowerAscii", ".upperAscii", ".trim")


class Prober:
    """Whatever is computed from a string is probed as a quantity of its own: no search could write such strings."""

    def __init__(self, language: Language, nodes: Sequence[Node], seen: Mapping[str, Collection[str]]) -> None:
        self._typed = language
        self._stand_ins: dict[str, Node] = {}
        self.nodes = [self._abstracted(node) for node in nodes]
        self.language = language.extended({name: language.type_of(node) for name, node in self._stand_ins.items()})
        self._program = cache(self.language.program)
        self._random = random.Random(0)
        self._names = sorted(set().union(*(node.names() for node in self.nodes)))
        parts = [part for node in self.nodes for part in node.walk()]
        written = [part.value for part in parts if part.op == "literal"]
        self._numbers = sorted({0, 1, 2, 7, 1000} | {value for value in written if type(value) in (int, float)})
        signs = [
            part for part in parts if part.op in ("<", ">=") and part.args[0].op == "name" and part.args[1].value == 0
        ]
        self._signed = self._numbers[0] < 0 or bool(signs)
        self._comparisons = [each for node in self.nodes for each in conditions(node) if each.op in COMPARISONS]
        self._strings = {name: self._strings_of(name, parts, seen) for name in self._names}
        self.by_clock = any(part.op in ("duration", *CLOCK) for part in parts)

    def value(self, node: Node, probe: Probe) -> Any:
        return self._program(node)(probe)

    def is_rounding(self, probe: Probe) -> bool:
        """Whether only the rounding of floats keeps some comparison from a tie."""
        sides = ([self.value(side, probe) for side in each.args] for each in self._comparisons)
        return any(type(a) is type(b) is float and a != b and math.isclose(a, b, rel_tol=1e-12) for a, b in sides)

    def shown(self, probe: Probe) -> Probe:
        return {str(self._stand_ins.get(name, name)): value for name, value in probe.items()}

    def concrete(self, node: Node) -> Node:
        return self._stand_ins.get(node.text, node) if node.op == "name" else node.rebuilt(self.concrete)

    def probes(self) -> Iterator[Probe]:
        for _ in range(_ROUNDS):
            for root in self.nodes:
                for target in dict.fromkeys(conditions(root)):
                    yield from self.around(root, target)

    def around(self, root: Node, target: Node) -> Iterator[Probe]:
        probe = {name: self._any(name) for name in self._names}
        self._expose(root, target, probe)
        yield probe
        for test in _tests(target):
            for name in sorted(test.names()):
                yield from ({**probe, name: value} for value in self._edges(test, name, probe))

    def _expose(self, node: Node, target: Node, probe: Probe) -> None:
        """Sets the conditions beside the target so that they leave the verdict to it."""
        if node == target:
            return
        inner = self._random.choice([arg for arg in node.args if target in conditions(arg)])
        if node.op == "?:" and inner is not node.args[0]:
            self._steer(node.args[0], inner is node.args[1], probe)
        for other in node.args if node.op in ("&&", "||") else ():
            if other is not inner:
                self._steer(other, node.op == "&&", probe)
        self._expose(inner, target, probe)

    def _steer(self, node: Node, wanted: bool, probe: Probe) -> None:
        if node.op == "!":
            self._steer(node.args[0], not wanted, probe)
        elif node.op in ("&&", "||"):
            for arg in node.args if wanted == (node.op == "&&") else [self._random.choice(node.args)]:
                self._steer(arg, wanted, probe)
        elif self.value(node, probe) is not wanted:
            moves = [(name, test) for test in _tests(node) for name in sorted(test.names())]
            for name, test in self._random.sample(moves, len(moves)):
                fitting = [
                    each for each in self._edges(test, name, probe) if self.value(node, {**probe, name: each}) is wanted
                ]
                if fitting:
                    probe[name] = self._random.choice(fitting)
                    return

    def _any(self, name: str, kind: str | None = None) -> Any:
        kind, pick = kind or self.language.types[name], self._random.choice
        if element := element_of(kind):
            return [self._any(name, element) for _ in range(pick((1, 1, 2, 3)))]
        if kind in MOMENTS:  # over more than a year, to meet weekends, holidays and both changes of the clock
            first = datetime(2024, 1, 1, 12 if kind == "timestamp" else 0, tzinfo=self.language.calendar.zone)
            return first + timedelta(days=self._random.randrange(500))
        if kind in ("bool", "string"):
            return pick([True, False] if kind == "bool" else self._strings[name])
        number = pick(self._numbers) * pick((1, 1, 1, 3, 100)) + pick((0, 0, 1))
        return int(number) if kind == "int" else float(number)

    def _edges(self, test: Node, name: str, probe: Probe) -> list[Any]:
        kind = self.language.types[name]
        if kind in ("bool", "string"):
            return [True, False] if kind == "bool" else list(self._strings[name])
        if element := element_of(kind):
            return self._lists(test, name, element, probe)
        return self._near_bounds(test, kind, probe[name], lambda value: {**probe, name: value})

    def _lists(self, test: Node, name: str, element: str, probe: Probe) -> list[Any]:
        """Of each size that may matter, and with elements on either side of each bound, alone and together."""
        sizes = {max(0, int(number) + step) for number in self._numbers if number <= 200 for step in (-1, 0, 1)}
        lists = [[self._any(name, element) for _ in range(size)] for size in sorted(sizes)]
        if element == "bool":
            return lists
        if element == "string":
            known = [each for each in self._strings[name] if each != UNSEEN]
            return [*lists, known, *([each] for each in known), *([x for x in known if x != each] for each in known)]
        start = self._any(name, element)
        values = sorted({start, *self._near_bounds(test, element, start, lambda value: {**probe, name: [value]})})
        alike = (probe[name][:1] * size for size in sorted(sizes))
        return [*lists, *alike, *([each] for each in values), *map(list, pairwise(values))]

    def _near_bounds(self, test: Node, kind: str, start: Any, probe_with: Callable[[Any], Probe]) -> list[Any]:
        at, low, high = self._scale(kind, start)
        is_tie = test.op in ("==", "!=") and self.language.type_of(test.args[0]) in ("int", "float", "timestamp")
        sides = [Node(op, test.args) for op in ("<", "<=")] if is_tie else [test]
        found = [flip(partial(self._at_step, side, probe_with, at), low, high) for side in sides]
        steps = {each + step for each in found if each is not None for step in (-2, -1, 0, 1)}
        written = [int(each) if kind == "int" else float(each) for each in self._numbers] if kind not in MOMENTS else []
        beyond = [2 * each for each in written if each >= at(high)]
        values = [*(at(step) for step in sorted(steps) if step >= low), *written, *beyond]
        if kind in MOMENTS and (getters := {part.op for part in test.walk() if part.op in CYCLES}):
            step = timedelta(minutes=1) if kind == "timestamp" else timedelta(days=1)
            for side in sides:
                values += round_the_cycles(getters, start, step, partial(self._at_value, side, probe_with))
        return values

    def _at_step(self, test: Node, probe_with: Callable[[Any], Probe], at: Callable[[int], Any], step: int) -> Any:
        return self._at_value(test, probe_with, at(step))

    def _at_value(self, test: Node, probe_with: Callable[[Any], Probe], value: Any) -> Any:
        return self.value(test, probe_with(value))

    def _scale(self, kind: str, start: Any) -> tuple[Callable[[int], Any], int, int]:
        """A field's values as whole steps, and their range."""
        if kind in MOMENTS:
            step = timedelta(minutes=1) if self.by_clock else timedelta(days=1)
            reach = timedelta(days=30 * 365) // step
            return lambda count: start + count * step, -reach, reach
        lowest = -(2**40) if self._signed else 0
        return (int if kind == "int" else lambda count: count / 1000), lowest, 2**46

    def _strings_of(self, name: str, parts: list[Node], seen: Mapping[str, Collection[str]]) -> list[str]:
        tests = [
            part for part in parts if part.op in (*_PLAIN_USES, *MACROS) and part.op != "?:" and name in part.names()
        ]
        written = {each.value for test in tests for each in test.walk() if isinstance(each.value, str)}
        partners = {other for test in tests for other in test.names()}
        known = {value for other in partners | {name} for value in sorted(seen.get(other, ()))[:20]}
        return sorted({*written, *known, UNSEEN} | ({"(one more)"} if not written | known else set()))

    def _abstracted(self, node: Node) -> Node:
        node = _normalized(node)
        reads_string = any(self._is_string_field(arg) for arg in node.args)
        if (
            not reads_string
            or node.op in _PLAIN_USES
            or node.op in MACROS
            or not node.names() <= set(self._typed.types)
        ):
            return node.rebuilt(self._abstracted)
        name = next((name for name, known in self._stand_ins.items() if known == node), f"_{len(self._stand_ins)}")
        self._stand_ins[name] = node
        return Node("name", text=name)

    def _is_string_field(self, node: Node) -> bool:
        return node.op == "name" and self._typed.types.get(node.text) == "string"


def _normalized(node: Node) -> Node:
    """One spelling for tests that differ only in case or outer space. Enforcement escalates where that matters."""
    node = node.args[0] if node.op in _CASE_AND_SPACE else node
    node = node.rebuilt(_normalized)
    if node.op in ("==", "!=") and node.args[1] == literal(""):
        return Node(node.op, (Node("size", node.args[:1]), literal(0)))
    if node.op == ".contains":
        return Node(">", (_normalized(Node("occurrences", node.args)), literal(0)))
    if node.op in ("occurrences", "mentions") and isinstance(node.args[1].value, str):
        return Node("occurrences", (node.args[0], literal(node.args[1].value.casefold())))
    return node


def _tests(condition: Node) -> list[Node]:
    """Itself, and the comparisons within it, as in `limit(business ? 12 : 25)`."""
    inner = [each for part in condition.walk() if part.op == "?:" for each in conditions(part.args[0])]
    return [condition, *(each for each in inner if each.names() <= condition.names())]
