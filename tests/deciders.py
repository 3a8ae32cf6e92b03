"""A decision model and a guard whose answers a test sets."""

from jevctl.jev.decider import Answer


class Favouring:
    """Gives `favourite`, or else the last option, four times the weight of each other one."""

    def __init__(self, favourite=None, reason="confident", points=("tool",), before=lambda: None):
        self.favourite, self.reason, self.points, self.before = favourite, reason, frozenset(points), before
        self.prompts = []

    def decide(self, prompt):
        self.before()
        self.prompts.append(prompt)
        choice = self.favourite if self.favourite in prompt.options else list(prompt.options)[-1]
        total = len(prompt.options) + 3
        return Answer(choice, {name: (4 if name == choice else 1) / total for name in prompt.options}, self.reason)


class RefundRules:
    def objection(self, messages, call):
        if call.name == "crash":
            raise RuntimeError("a bug")
        if call.name != "refund":
            return None
        if any(earlier.name == "refund" for message in messages for earlier in message.calls):
            return "only one refund"
        return None if call.arguments.get("amount", 501) <= 500 else "at most 500"
