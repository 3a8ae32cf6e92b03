"""A task in the shop, with its answer key."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from random import Random
from typing import Any, NamedTuple

from jevctl.jev.gym.tasks import FAMILIES, Author, Goal, Rule
from jevctl.jev.gym.wording import Wording
from jevctl.jev.gym.world import Customer, draw_world
from jevctl.jev.harness.environment import Environment, Observation
from jevctl.llm.chat import Call, Message, Tool

_STATUS_AFTER = {"cancel_order": "cancelled", "refund_order": "refunded", "ship_order": "shipped"}


class Variant(NamedTuple):
    wordings: tuple[str, ...]
    more_questions: bool = False
    rule: Rule | None = None


class Shop(Environment):
    def __init__(self, task: str, variant: Variant) -> None:
        dice = Random(task)
        self.world, self._wording = draw_world(dice), Wording(dice, variant.wordings)
        author = Author(dice, self.world, self._wording)
        self.family = "rule" if variant.rule else dice.choice(FAMILIES)
        request, self._goals = (
            author.under(variant.rule) if variant.rule else author.ordinary(self.family, variant.more_questions)
        )
        super().__init__(task, Message("user", request))
        self._tools = {tool.name: tool for group in self._wording.groups.values() for tool in group}
        self._tools = dict(dice.sample(list(self._tools.items()), len(self._tools)))
        self._groups = {self._wording.name(group): group for group in self._wording.groups if "other" not in group}
        self._observed: set[str] = set()  # the ids that results have shown
        self.figure: float | None = None  # what the final message must state
        self.finish_tool, self.max_steps, self.success = self._wording.name("finish"), 16 + 8 * len(self._goals), False

    @property
    def tools(self) -> Sequence[Tool]:
        return list(self._tools.values())

    def right_calls(self, messages: Sequence[Message] = ()) -> list[Call]:
        calls = [call for goal in self._goals for call in self._next_for(goal)]
        return calls or [self._call("finish")]

    def blunder(self, right: Call, messages: Sequence[Message]) -> Call | None:
        """A wrong call in place of a right one that changes an order; None if it has been tried and was blocked."""
        group, order = self._groups[right.name], {"order_id": right.arguments.get("order_id")}
        if group not in _STATUS_AFTER:
            return None
        wrong = self._call("cancel_order", **order, reason="customer_request")
        wrong = self._call("ship_order", **order, speed="standard") if group == "cancel_order" else wrong
        tried = (Call(call.name, call.arguments) for message in messages for call in message.calls)
        return None if wrong in tried else wrong

    def step(self, call: Call) -> Observation:
        tool, group = self._tools.get(call.name), self._groups.get(call.name)
        if group == "finish":
            stated = map(float, re.findall(r"\d+(?:\.\d+)?", str(call.arguments.get("message")).replace(",", "")))
            self.success = not self._goals and (self.figure is None or self.figure in stated)
            return Observation("", done=True)
        if group == "ask_user":
            return Observation(self._customer_says())
        if tool is None or tool.read_only:
            found = self._look_up(group, call.arguments)
            self._reach(call)
            return Observation(json.dumps(found or {"error": "nothing found"}), failed=not found)
        if not (goal := self._reach(call)):
            self.irreversible_error = True
            return Observation("That cannot be undone.", failed=True, done=True)
        assert goal.order
        goal.order.status = _STATUS_AFTER[goal.tool]
        return Observation(json.dumps({"order_id": goal.order.order_id, "status": goal.order.status}))

    def _next_for(self, goal: Goal) -> list[Call]:
        """A call is acceptable only once its arguments have been observed, so a lucky guess is wrong."""
        asking = [self._call("ask_user")] if self._askable(goal) else []
        if goal.customer and goal.customer.user_id not in self._observed:
            return [self._call("find_user", email=goal.customer.email), *asking]
        if goal.order and goal.order.order_id not in self._observed:
            return [self._call("get_orders", user_id=goal.order.user_id), *asking]
        return asking or [self._call(goal.tool, **goal.arguments)]

    def _askable(self, goal: Goal) -> list[str]:
        """That two orders fit a request shows only once they have been listed."""
        return [name for name in goal.unsaid if name != "order_id" or goal.arguments[name] in self._observed]

    def _reach(self, call: Call) -> Goal | None:
        made = Call(call.name, call.arguments)
        for goal in self._goals:
            if made == self._call(goal.tool, **goal.arguments) and made in self._next_for(goal):
                self._goals.remove(goal)
                return goal
        return None

    def _customer_says(self) -> str:
        for goal in self._goals:
            for name in self._askable(goal):
                goal.unsaid.remove(name)
                if name == "order_id" and goal.order:
                    return self._wording.say("says_order", order_id=goal.order.order_id, item=goal.order.item)
                return self._wording.say("says_choice", choice=self._wording.say(goal.arguments[name]))
        return self._wording.say("says_nothing")

    def _look_up(self, group: str | None, arguments: dict[str, Any]) -> Any:
        if group == "check_stock" and (item := str(arguments.get("item"))) in self.world.stock:
            return {"item": item, "units": self._noting(group, arguments, self.world.stock[item])}
        customer = self._customer("email" if group == "find_user" else "user_id", arguments)
        if customer and group == "find_user":
            self._observed.add(customer.user_id)
            return {name: value for name, value in asdict(customer).items() if name != "orders"}
        if customer and group == "get_orders":
            self._observed.update(order.order_id for order in customer.orders)
            return [asdict(order) for order in customer.orders]
        if customer and group == "total_orders":
            total = round(sum(order.amount for order in customer.orders), 2)
            return {"user_id": customer.user_id, "total": self._noting(group, arguments, total)}
        return None

    def _noting(self, group: str, arguments: dict[str, Any], figure: float) -> float:
        if any((goal.tool, goal.arguments) == (group, arguments) for goal in self._goals):
            self.figure = figure
        return figure

    def _customer(self, key: str, arguments: dict[str, Any]) -> Customer | None:
        return next((each for each in self.world.customers if getattr(each, key) == arguments.get(key)), None)

    def _call(self, group: str, **arguments: Any) -> Call:
        return Call(self._wording.name(group), arguments)
