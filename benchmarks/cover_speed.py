"""Verdicts a second, beside the same check in bare CEL. Rounds are interleaved, and the medians compared.

python benchmarks/cover_speed.py
"""

import random
import time
from statistics import median

from cel_expr_python import cel

from jevctl.cover import Enforcer, Field, Predicate, Rules, compile_rules

FIELDS = {
    "amount": Field("int", True, "transfer amount in dollars"),
    "approved": Field("bool", True, "a manager approved it"),
    "recipients": Field("int", True, "number of recipients"),
    "currency": Field("string", True, "currency of the transfer"),
}
PREDICATES = (
    Predicate(
        "approval", "If a transfer is over $10,000, a manager must have approved it.", "amount <= 10000 || approved"
    ),
    Predicate("limit", "A transfer must not exceed 50,000 dollars.", "amount <= 50000"),
    Predicate("recipients", "A transfer can have at most five recipients.", "recipients <= 5"),
    Predicate("currency", "The currency must be USD or EUR.", "currency in ['USD', 'EUR']"),
)
CURRENCIES = ("USD", "EUR", "GBP")
TYPES = {"int": cel.Type.INT, "bool": cel.Type.BOOL, "string": cel.Type.STRING}


def rate(work, records):
    start = time.process_time()
    for record in records:
        work(record)
    return len(records) / (time.process_time() - start)


def contenders(predicates):
    """Bare CEL, an enforcer, and records of the fields that the checks read."""
    fields = {name: field for name, field in FIELDS.items() if any(name in each.check for each in predicates)}
    draw = random.Random(0)
    values = {"amount": range(60_000), "approved": (False, True), "recipients": range(8), "currency": CURRENCIES}
    records = [{name: draw.choice(values[name]) for name in fields} for _ in range(20_000)]
    rulebook = compile_rules(Rules(predicates, fields), records[:50])
    assert {each.route for each in rulebook.predicates} == {"code"}
    env = cel.NewEnv(variables={name: TYPES[field.type] for name, field in fields.items()})
    programs = [env.compile(each.check) for each in predicates]

    def bare(record):
        for program in programs:
            program.eval(data=record).value()

    return bare, Enforcer(rulebook), records


def compare(predicates):
    bare, enforcer, records = contenders(predicates)
    rounds = [[rate(work, records) for work in (bare, enforcer.verdicts, enforcer.assess)] for _ in range(5)]
    floor, ours, explained = (len(predicates) * median(column) for column in zip(*rounds, strict=True))
    print(f"| {len(predicates)} | {floor:,.0f} | {ours:,.0f} | {ours / floor:.2f} | {explained:,.0f} |")


if __name__ == "__main__":
    print("| predicates | bare CEL | `verdicts` | ratio | `assess`, with grounds |\n| --- | --- | --- | --- | --- |")
    compare(PREDICATES[:1])
    compare(PREDICATES)
