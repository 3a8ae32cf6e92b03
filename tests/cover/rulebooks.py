"""Small rulebooks, and models that answer from a function."""

import json

from jevctl.cover import Enforcer, Field, Predicate, Rules, compile_rules
from jevctl.llm.chat import Reply

REFUND = "A refund must not exceed 500 dollars."
AMOUNT = {"amount": Field("int", True, "refund amount in dollars")}
AMOUNTS = [{"amount": each} for each in (10, 499, 500, 501, 5000)]
REFUND_TOML = f"""\
[fields]
amount = {{ type = "int", attested = true, description = "refund amount in dollars" }}

[[predicates]]
id = "limit"
text = "{REFUND}"
check = "amount <= 500"
"""


def compiled(text=REFUND, check="amount <= 500", fields=AMOUNT, records=AMOUNTS, when=None, **options):
    rules = Rules((Predicate("rule", text, check, when),), fields, "America/New_York", "US")
    return compile_rules(rules, records, **options)


def admission(*arguments, **options):
    return compiled(*arguments, **options).predicates[0]


def verdicts(rulebook, *records):
    enforcer = Enforcer(rulebook)
    return [enforcer.verdicts(record)["rule"] for record in records]


def task_of(instructions):
    openings = {
        "Classify": "label",
        "Write": "check",
        "Read": "read",
        "Turn": "slots",
        "Answer": "fill",
        "You": "judge",
        "Say": "paraphrase",
    }
    return openings.get(instructions.split()[0], "decompose")


class Model:
    """Each keyword answers one kind of task: a reply, or a function of the prompt, the schema and the sample."""

    def __init__(self, name="model", **answers):
        self.name, self.answers, self.asked = name, answers, []

    def complete(self, messages, *, schema=None, temperature=0.0, sample=0, **_):
        task, prompt = task_of(messages[0].text), messages[1].text
        self.asked.append((task, prompt, messages[0].text))
        answer = self.answers[task]
        answer = answer(prompt, schema, sample) if callable(answer) else answer
        return Reply(answer if isinstance(answer, str) else json.dumps(answer))

    def prompts(self, task):
        return [prompt for asked, prompt, _ in self.asked if asked == task]


def ruling(decide):
    """A judge's answer, from a function of the predicate's id and the attested values."""

    def answer(prompt, schema, _sample=0):
        asked = json.loads(prompt)
        found = {key: {"reason": "so it is", "verdict": decide(key, asked["attested"])} for key in asked["rules"]}
        return {"seal": schema["properties"]["seal"]["enum"][0], "verdicts": found}

    return answer
