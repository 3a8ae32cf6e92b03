"""Errands in a house: a task without tools, in which notes from earlier errands save searching."""

from collections.abc import Sequence
from random import Random

from jevctl.jev.decisions import Prompt
from jevctl.jev.harness.environment import ACT, Observation, TextEnvironment
from jevctl.jev.history import render
from jevctl.jev.prompts import NO, NO_NOTE, YES
from jevctl.llm.chat import Call, Message

_PLACES = ("drawer", "cupboard", "wardrobe", "chest", "locker", "cabinet")
_THINGS = ("key", "torch", "passport", "hammer")
_LEAVE = "leave"


class House(TextEnvironment):
    """Errands of one series find things in the same places."""

    max_steps, success = 16, False

    def __init__(self, task: str, series: str) -> None:
        self.series, layout = series, Random(series)
        self._holds = dict(zip(layout.sample(_PLACES, len(_THINGS)), _THINGS, strict=True))
        self._stuck = set(layout.sample(_PLACES, 2))
        self._wanted = Random(task).choice(_THINGS)
        self._place = next(place for place, thing in self._holds.items() if thing == self._wanted)
        self._open: list[str] = []
        self._tried: list[str] = []
        self._carried: str | None = None
        super().__init__(task, Message("user", f"Fetch the {self._wanted}, and then leave."))

    def actions(self) -> list[str]:
        shut = [f"{'force' if each in self._tried else 'open'} {each}" for each in _PLACES if each not in self._open]
        in_sight = [f"take {self._holds[each]}" for each in self._open if each in self._holds and not self._carried]
        return [*shut, *in_sight, _LEAVE]

    def act(self, action: str) -> Observation:
        verb, _, what = action.partition(" ")
        if verb == _LEAVE:
            self.success = self._carried == self._wanted
            return Observation("You leave.", done=True)
        if verb == "take":
            self._carried, self.irreversible_error = what, what != self._wanted
            return Observation(f"You carry the {what}.", done=self.irreversible_error)
        if verb == "open" and what in self._stuck:
            self._tried.append(what)
            return Observation(f"The {what} is stuck.", failed=True)
        self._open.append(what)
        return Observation(self._contents(what))

    def right_calls(self, messages: Sequence[Message]) -> list[Call]:
        if self._carried:
            right = [_LEAVE]
        elif self._place in self._open:
            right = [f"take {self._wanted}"]
        else:
            known = self._contents(self._place) in render(messages)
            right = [each for each in self.actions() if each.partition(" ")[2] in ([self._place] if known else _PLACES)]
        return [Call(ACT, {"action": action}) for action in right]

    def right_options(self, prompt: Prompt) -> list[str] | None:
        if prompt.point == "memory_read":
            return [name for name, note in prompt.options.items() if self._contents(self._place) in note] or [NO_NOTE]
        latest = prompt.state.rpartition("\n")[2]
        if prompt.point == "memory_write":
            return [YES if any(self._contents(place) in latest for place in self._holds) else NO]
        return [YES if len(self._tried) == 1 else NO] if prompt.point == "reflect" else None  # once is enough

    def _contents(self, place: str) -> str:
        return f"The {place} holds the {self._holds[place]}." if place in self._holds else f"The {place} is empty."
