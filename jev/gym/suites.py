"""The gym's kinds of task, by name."""

from typing import NamedTuple

from jevctl.jev.gym.house import House
from jevctl.jev.gym.shop import Shop, Variant
from jevctl.jev.gym.stand_in import FAST_PRICE, StandIn
from jevctl.jev.gym.tasks import Rule
from jevctl.jev.harness.environment import Environment

_ERRANDS_A_HOUSE = 4
_CHEAP_SUCCESS = 0.7
_TRAINING_WORDINGS = (
    "standard",
    "plain",
    "formal",
    "casual",
    "retail",
    "wholesale",
    "helpdesk",
    "british",
    "developer",
    "verbose",
)
_TIER_RULE = Rule(
    "Settle the pending orders of {emails}. Ship an order at standard speed if its customer's tier is gold or its "
    "amount is under 300 dollars. Otherwise cancel it as a customer request.",
    lambda customer, order: customer.tier == "gold" or order.amount < 300,
)
# Model-written after all tuning, and worded to pass for an ordinary request.
_DATE_RULE = Rule(
    "Ship the pending orders of {emails} at standard speed, but cancel those dated before July 2025 as a customer "
    "request.",
    lambda customer, order: order.date >= "2025-07-01",
)


class Suite(NamedTuple):
    shop: Variant | None  # None for the house
    stand_in_success: float  # the large model's success rate in the paper


SUITES = {
    "standard": Suite(Variant(("standard",)), 0.994),
    "varied": Suite(Variant(_TRAINING_WORDINGS), 0.994),  # for training
    "shifted": Suite(Variant(("shifted",), more_questions=True), 1.0),
    "hard": Suite(Variant(("standard",), rule=_TIER_RULE), 0.88),
    "hard-dates": Suite(Variant(("standard",), rule=_DATE_RULE), 0.88),
    "house": Suite(None, 1.0),
}


def environment(suite: str, part: str, number: int) -> Environment:
    """A task's name seeds all of it, so tasks of different parts share no world."""
    task, variant = f"{suite}/{part}/{number}", SUITES[suite].shop
    return Shop(task, variant) if variant else House(task, f"{part}/{number // _ERRANDS_A_HOUSE}")


def stand_in_for(task: Environment, cheap: bool = False) -> StandIn:
    if cheap:
        return StandIn(task, _CHEAP_SUCCESS, FAST_PRICE)
    return StandIn(task, SUITES[task.task.partition("/")[0]].stand_in_success)
