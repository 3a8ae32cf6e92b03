"""Where an agent is recorded, trained and tried: a source of tasks, and the large models that work on them."""

import inspect
import os
import pkgutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from jevctl.errors import UsageError, suggest
from jevctl.jev.decider import Deciding
from jevctl.jev.decisions import Prompt
from jevctl.jev.guard import Guard
from jevctl.jev.gym import stand_in, suites
from jevctl.jev.harness.agent import Agent
from jevctl.jev.harness.environment import Environment
from jevctl.jev.harness.episode import Episode
from jevctl.jev.harness.modes import Modes
from jevctl.llm.budget import Budget
from jevctl.llm.chat import ChatModel
from jevctl.llm.connect import connect, connect_chooser
from jevctl.llm.spec import parse_spec

Tasks = Callable[[str, int], Environment]  # from a part's name and a number; always the same task for the same two
Hire = Callable[[Environment], ChatModel]
Teacher = Callable[[Prompt, list[str] | None], dict[str, float]]  # only the stand-in reads the right options


@dataclass(frozen=True)
class Arena:
    tasks: Tasks
    llm: Hire
    fast: Hire | None = None
    teacher: Teacher | None = None
    reflects: bool = False
    guard: Guard | None = None
    llm_name: str = ""
    budget: Budget = field(default_factory=Budget)

    def play(
        self,
        environment: Environment,
        decider: Deciding | None = None,
        modes: Modes | None = None,
        notes: Sequence[str] = (),
        slips: float = 0.0,
    ) -> Episode:
        llm, fast = self.llm(environment), self.fast(environment) if self.fast else None
        episode = Agent(llm, decider, modes or {}, fast, self.reflects, self.guard, slips).run(environment, notes)
        if self.budget.refusal:  # a guard blocks a call that its judge could not be paid for, which spoils the task
            raise self.budget.refusal
        return episode

    def required_teacher(self) -> Teacher:
        if not self.teacher:
            raise UsageError("OPD needs a teacher", "Name one with --teacher.")
        return self.teacher


def open_arena(
    source: str,
    llm: str | None = None,
    fast: str | None = None,
    teacher: str | None = None,
    *,
    reflects: bool = False,
    guard: Guard | None = None,
    budget: Budget | None = None,
    cache: Path | None = None,
) -> Arena:
    """`source` is `module:function`, or suites of the gym, which then take turns: `standard,varied`."""
    own = ":" in source
    if own and stand_in.STAND_IN in (llm or stand_in.STAND_IN, fast, teacher):
        raise UsageError("the scripted stand-in knows only the gym", "Name a model, such as --llm openai:MODEL.")

    def hire(spec: str, cheap: bool) -> Hire:
        if spec == stand_in.STAND_IN:
            return partial(suites.stand_in_for, cheap=cheap)
        model = connect(spec, budget=budget, cache=cache)
        return lambda _: model

    llm = llm or stand_in.STAND_IN
    return Arena(
        _own_tasks(source) if own else _gym_tasks(source.split(",")),
        hire(llm, cheap=False),
        hire(fast, cheap=True) if fast else None,
        _teacher(teacher, budget, cache) if teacher else None,
        reflects,
        guard,
        stand_in.StandIn.name if llm == stand_in.STAND_IN else parse_spec(llm).name,
        budget or Budget(),
    )


def _teacher(spec: str, budget: Budget | None, cache: Path | None) -> Teacher:
    if spec == stand_in.STAND_IN:
        return stand_in.teach
    chooser = connect_chooser(spec, budget=budget, cache=cache)
    return lambda prompt, _: chooser.probabilities(prompt.state, prompt.question, prompt.options)


def _gym_tasks(names: list[str]) -> Tasks:
    for name in names:
        if name not in suites.SUITES:
            raise UsageError(
                f"the gym has no suite {name!r}", f"{suggest(name, suites.SUITES)} Or give module:function."
            )
    return lambda part, number: suites.environment(names[number % len(names)], part, number)


def _own_tasks(source: str) -> Tasks:
    hint = "Give module:function, for a function that makes an Environment from a part's name and a number."
    sys.path.append(os.getcwd())
    try:
        make = pkgutil.resolve_name(source)
        inspect.signature(make).bind("part", 0)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise UsageError(f"cannot use {source}: {error}", hint) from None

    def task(part: str, number: int) -> Environment:
        if not isinstance(made := make(part, number), Environment):
            raise UsageError(f"{source} gave a {type(made).__name__}", hint)
        return made

    return task
