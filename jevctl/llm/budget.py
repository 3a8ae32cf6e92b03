"""A limit on calls and dollars, which any number of models and threads can share."""

import math
import threading
from typing import NoReturn

from jevctl.errors import UsageError
from jevctl.llm.chat import ModelError


class BudgetSpentError(ModelError):
    """No further call may be paid for."""

    exit_code = 4


class Budget:
    """Without limits it only counts.

    A call's cost is known only afterwards, so `dollars` can be passed by the last call: by that one alone, however
    many threads there are.
    """

    def __init__(self, *, calls: int | None = None, dollars: float | None = None) -> None:
        if not all(limit is None or limit >= 0 for limit in (calls, dollars)):
            raise UsageError("a budget must be a number, 0 or more", "Leave it out to have no limit.")
        self.calls, self.dollars = calls, dollars
        self.spent_calls = 0
        self.spent_dollars = 0.0  # NaN once a model without prices has answered
        self.refusal: BudgetSpentError | None = None  # once a call has been turned away
        self._ceilings: list[float] = []  # of the calls under way
        self._settled = threading.Condition()

    def reserve(self, ceiling: float) -> None:
        """Admit a call that costs at most `ceiling`. It waits while those under way might spend all that is left."""
        with self._settled:
            self._settled.wait_for(lambda: not (self._ceilings and self._is_spent_with(math.fsum(self._ceilings))))
            if self.calls is not None and self.spent_calls >= self.calls:
                self._refuse(f"{self.calls} calls")
            if self._is_spent_with(0):
                self._refuse(f"${self.dollars:g}")
            self.spent_calls += 1
            self._ceilings.append(ceiling)

    def settle(self, ceiling: float, cost: float) -> None:
        """End a reserved call. An unknown cost, NaN, is charged at the ceiling."""
        with self._settled:
            self._ceilings.remove(ceiling)
            self.spent_dollars += ceiling if math.isnan(cost) else cost
            self._settled.notify_all()

    def _refuse(self, limit: str) -> NoReturn:
        self.refusal = BudgetSpentError(f"the budget of {limit} is spent", "Raise it to go on.")
        raise self.refusal

    def _is_spent_with(self, more: float) -> bool:
        return self.dollars is not None and self.spent_dollars + more >= self.dollars
