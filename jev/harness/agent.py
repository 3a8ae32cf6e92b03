"""The agent's loop over one task."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from msgspec.structs import replace

from jevctl.errors import UsageError
from jevctl.jev.decider import Deciding
from jevctl.jev.decisions import Point
from jevctl.jev.guard import Guard
from jevctl.jev.harness.control import Control
from jevctl.jev.harness.environment import Environment, Observation
from jevctl.jev.harness.episode import Episode, Tally
from jevctl.jev.harness.modes import Modes, checked
from jevctl.jev.harness.slips import slip_for
from jevctl.jev.harness.turn import Offer, Turn
from jevctl.jev.prompts import FAST, STRONG, YES, recall_prompt, route_prompt, yes_or_no_prompt
from jevctl.llm.budget import BudgetSpentError
from jevctl.llm.chat import Call, ChatModel, Message, ModelError, Reply

_REFLECT = Message("user", "That failed. Say in a sentence what went wrong, and what to do instead.")


@dataclass(frozen=True)
class Agent:
    """Without `modes`, the large model alone."""

    llm: ChatModel
    decider: Deciding | None = None
    modes: Modes = field(default_factory=dict)
    fast: ChatModel | None = None  # a cheaper model to route to
    reflects: bool = False  # after a failed call, with one more call of the large model
    guard: Guard | None = None  # rules for every call that is not read-only, whoever proposed it
    slips: float = 0.0  # the rate at which a harmless mistake takes the place of the large model's call

    def __post_init__(self) -> None:
        checked(self.modes, coaching=True)
        if not self.decider and set(self.modes.values()) - {"shadow"}:
            raise UsageError("only shadow mode works without a decision model", "Name a model.")
        if "route" in self.modes and not self.fast:
            raise UsageError("there is no cheaper model to route to", "Name a fast model.")

    def run(self, environment: Environment, notes: Sequence[str] = ()) -> Episode:
        """`notes` are those that earlier tasks of its series left."""
        return _Run(self, environment).play(notes)


class _Run:
    def __init__(self, agent: Agent, environment: Environment) -> None:
        self._agent, self._environment = agent, environment
        self._control = Control(agent.decider, agent.modes)
        self._messages, self._tally = list(environment.opening), Tally(environment.task)
        self._made: list[Call] = []
        self._notes: list[str] = []
        self._dice = Random(f"slips {environment.task}")

    def play(self, notes: Sequence[str]) -> Episode:
        tally, environment, began = self._tally, self._environment, time.perf_counter()
        try:
            self._recall(list(dict.fromkeys(notes)))
            any(self._take_turn() for _ in range(environment.max_steps))
        except BudgetSpentError:
            raise
        except ModelError as error:
            tally.fault = error.cause
        taken = [each for each in self._control.asked if each.taken and each.answer]
        tally.taken = len(taken)
        tally.wrong = sum(each.answer.choice not in each.right for each in taken if each.answer and each.right)
        tally.success, tally.irreversible_error = environment.success, environment.irreversible_error
        tally.seconds += time.perf_counter() - began
        return Episode(tally, self._messages, self._control.asked, self._notes)

    def _recall(self, notes: list[str]) -> None:
        if notes:
            prompt = recall_prompt(self._messages, notes)
            chosen = self._control.settle(prompt, self._environment.right_options(prompt))
            shown = [note for name, note in zip(prompt.options, notes, strict=False) if name in chosen]
            self._messages[:0] = [Message("system", f"A note from an earlier task: {note}") for note in shown]

    def _take_turn(self) -> bool:
        """Whether the task is over."""
        turn = Turn(self._environment, tuple(self._messages), self._control)
        asked_before, lead = len(self._control.asked), turn.lead()
        if lead in self._made and "replace" not in self._agent.modes.values():  # it may be going round in circles
            lead = turn.everything
        if lead is turn.everything:
            self._control.retract(asked_before)
        reply = Reply(calls=(lead,)) if isinstance(lead, Call) else self._propose(turn, lead)
        self._control.after_error |= turn.is_right(_first(reply)) is False
        calls = tuple(replace(each, id=each.id or f"call_{len(self._made) + n}") for n, each in enumerate(reply.calls))
        self._made += [replace(call, id="") for call in calls]
        self._messages.append(Message("assistant", reply.text, calls))
        if not calls:
            heard = self._environment.reply(reply.text)
            self._messages += [] if heard.done else [Message("user", heard.text)]
            return heard.done
        failed = False
        for number, call in enumerate(calls):
            so_far = [Message("assistant", reply.text, calls[:number])] if reply.text or number else []
            seen = self._make(call, turn, so_far)
            if seen.done:
                return True
            self._messages.append(Message("tool", seen.text, call_id=call.id))
            failed |= seen.failed
            if self._environment.series and not seen.failed and self._triggered("memory_write"):
                self._notes.append(seen.text)
        if failed:
            self._control.trusted_when_lost &= not isinstance(lead, Call)
            self._reflect()
        return False

    def _make(self, call: Call, turn: Turn, so_far: list[Message]) -> Observation:
        tool, guard = next((each for each in turn.everything.tools if each.name == call.name), None), self._agent.guard
        if tool is None:
            return Observation(f"There is no tool {call.name}.", failed=True)
        if guard and not tool.read_only and (objection := guard.objection([*turn.messages, *so_far], call)):
            self._tally.blocked += 1
            return Observation(f"Blocked: {objection}", failed=True)
        return self._environment.step(call)

    def _propose(self, turn: Turn, offer: Offer) -> Reply:
        agent, control = self._agent, self._control
        routed = control.leads("route") and control.narrow(route_prompt(self._messages), None).taken == FAST
        reply = self._ask(agent.fast if routed and agent.fast else agent.llm, turn, offer)
        if agent.fast and control.watches("route"):
            cheap = _first(self._ask(agent.fast, turn, offer))
            right = turn.is_right(cheap)
            enough = FAST if (_bare(cheap) == _bare(_first(reply)) if right is None else right) else STRONG
            control.review(route_prompt(self._messages), None if right is None else [enough], [enough])
        slips = reply.calls and self._dice.random() < agent.slips
        if slips and (slip := slip_for(reply.calls[0], self._messages, offer.tools, self._dice)):
            turn.review((slip,), injected=True)
            control.after_error |= turn.key is None
            return Reply(calls=(slip,))
        if doubt := turn.review(reply.calls):
            return self._ask(agent.llm, turn, turn.everything, Message("user", doubt))
        return reply

    def _reflect(self) -> None:
        if self._agent.reflects and self._triggered("reflect"):
            thought = self._complete(self._agent.llm, Offer([], False), _REFLECT).text
            self._messages.append(
                Message("user", f"Your own reflection: {thought}")
            )  # APIs want the last word to be ours

    def _triggered(self, point: Point) -> bool:
        """An optional step runs unless the decision model is sure that it need not."""
        prompt = yes_or_no_prompt(self._messages, point)
        return YES in self._control.settle(prompt, self._environment.right_options(prompt))

    def _ask(self, model: ChatModel, turn: Turn, offer: Offer, *aside: Message) -> Reply:
        reply = self._complete(model, offer, *aside)
        self._tally.choice_calls += not turn.writes_free_text(_first(reply))
        return reply

    def _complete(self, model: ChatModel, offer: Offer, *aside: Message) -> Reply:
        began = time.perf_counter()
        reply = model.complete([*self._messages, *aside], tools=offer.tools, must_call=offer.must_call)
        self._tally.llm_calls += 1
        self._tally.cost += reply.cost
        # A cached or scripted reply counts with the time that it states, and not the time that it took.
        self._tally.seconds += reply.seconds - (time.perf_counter() - began)
        return reply


def _first(reply: Reply) -> Call | None:
    return next(iter(reply.calls), None)


def _bare(call: Call | None) -> Call | None:
    return call and replace(call, id="")
