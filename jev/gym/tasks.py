"""The shop's tasks: a request, and the goals that fulfil it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from jevctl.jev.gym.wording import CHOICES, Wording
from jevctl.jev.gym.world import ITEMS, Customer, Order, World, arrange

FAMILIES = ("cancel", "refund", "stock", "ship", "total", "clarify", "several")
_CHOICE_OF = {"cancel": "reason", "refund": "method", "ship": "speed"}


@dataclass
class Goal:
    tool: str  # by its group's name
    arguments: dict[str, Any]
    customer: Customer | None = None
    order: Order | None = None
    unsaid: list[str] = field(default_factory=list)  # arguments that must be asked for


class Task(NamedTuple):
    request: str
    goals: list[Goal]


class Rule(NamedTuple):
    """A business rule that no standard task has. `text` has a place for {emails}."""

    text: str
    ships: Callable[[Customer, Order], bool]


class Author:
    """Writes one task, and arranges the world for it."""

    def __init__(self, dice: Random, world: World, wording: Wording) -> None:
        self._dice, self._world, self._say = dice, world, wording.say

    def ordinary(self, family: str, more_questions: bool) -> Task:
        dice = self._dice
        if family == "clarify":
            kind = dice.choice(list(_CHOICE_OF))
            askable = {"cancel": ["order_id"], "refund": ["method"], "ship": ["order_id", "speed"]}[kind]
            task = self._one_order(kind, askable if more_questions else [dice.choice(askable)])
        elif family in _CHOICE_OF:
            unsaid = ["order_id" if family == "cancel" else _CHOICE_OF[family]]
            task = self._one_order(family, unsaid if more_questions and dice.random() < 0.5 else [])
        else:
            task = {"stock": self._stock, "total": self._total, "several": self._several}[family]()
        parts = self._say("opening"), task.request, self._say("closing")
        return Task(" ".join(filter(None, parts)), task.goals)

    def under(self, rule: Rule) -> Task:
        customers = self._dice.sample(self._world.customers, self._dice.choice((10, 12)))
        goals = [
            _goal("ship", customer, order, "standard")
            if rule.ships(customer, order)
            else _goal("cancel", customer, order, "customer_request")
            for customer in customers
            for order in arrange(self._dice, customer, "pending", 1)
        ]
        return Task(rule.text.format(emails=_listed(customers)), goals)

    def _one_order(self, kind: str, unsaid: list[str]) -> Task:
        dice, customer = self._dice, self._dice.choice(self._world.customers)
        status = "delivered" if kind == "refund" else "pending"
        if "order_id" in unsaid:
            order, phrase = dice.choice(arrange(dice, customer, status, 2)), "pending"
        elif dice.random() < 0.5:
            order, phrase = dice.choice(arrange(dice, customer, status, dice.randint(1, 2))), "by_item"
        elif kind == "refund":
            order, phrase = arrange(dice, customer, status, dice.randint(1, 2))[-1], "latest"
        else:
            order, phrase = arrange(dice, customer, status, 1)[0], "pending"
        slot = _CHOICE_OF[kind]
        choice = dice.choice(CHOICES[slot])
        slots = {"order": self._say(phrase, item=order.item), slot: "" if slot in unsaid else self._say(choice)}
        goal = _goal(kind, customer, order, choice)
        goal.unsaid = unsaid
        return Task(self._say(kind, email=customer.email, **slots), [goal])

    def _stock(self) -> Task:
        item = self._dice.choice(ITEMS)
        return Task(self._say("stock", item=item), [Goal("check_stock", {"item": item})])

    def _total(self) -> Task:
        customer = self._dice.choice(self._world.customers)
        goal = Goal("total_orders", {"user_id": customer.user_id}, customer)
        return Task(self._say("total", email=customer.email), [goal])

    def _several(self) -> Task:
        dice = self._dice
        customers, kind = dice.sample(self._world.customers, dice.randint(2, 3)), dice.choice(("cancel", "ship"))
        choice = dice.choice(CHOICES["speed"]) if kind == "ship" else "customer_request"
        goals = [_goal(kind, each, order, choice) for each in customers for order in arrange(dice, each, "pending", 1)]
        return Task(self._say(f"{kind}_several", emails=_listed(customers), speed=self._say(choice)), goals)


def _goal(kind: str, customer: Customer, order: Order, choice: str) -> Goal:
    amount = {"amount": order.amount} if kind == "refund" else {}
    return Goal(f"{kind}_order", {"order_id": order.order_id, **amount, _CHOICE_OF[kind]: choice}, customer, order)


def _listed(customers: list[Customer]) -> str:
    *others, last = (customer.email for customer in customers)
    return f"{', '.join(others)} and {last}"
