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
TYPES = {"int": cel.Type.INT, "bool": cel.Type.BOOL, "string": cel.Type.STRING}


def rate(work, records):
    start = time.process_time()
    for record in records:
        work(record)
    return len(records) / (time.process_time() - start)


def compare(predicates, names, records):
    fields = {name: FIELDS[name] for name in names}
    records = [{name: record[name] for name in names} for record in records]
    rulebook = compile_rules(Rules(predicates, fields), records[:50])
    assert {each.route for each in rulebook.predicates} == {"code"}
    env = cel.NewEnv(variables={name: TYPES[field.type] for name, field in fields.items()})
    programs, enforcer = [env.compile(each.check) for each in predicates], Enforcer(rulebook)

    def bare(record):
        for program in programs:
            program.eval(data=record).value()

    rounds = [[rate(work, records) for work in (bare, enforcer.verdicts, enforcer.assess)] for _ in range(5)]
    floor, ours, explained = (len(predicates) * median(column) for column in zip(*rounds, strict=True))
    print(f"| {len(predicates)} | {floor:,.0f} | {ours:,.0f} | {ours / floor:.2f} | {explained:,.0f} |")


if __name__ == "__main__":
    draw = random.Random(0)
    sample = [
        {
            "amount": draw.randrange(60_000),
            "approved": draw.random() < 0.5,
            "recipients": draw.randrange(8),
            "currency": draw.choice(["USD", "EUR", "GBP"]),
        }
        for _ in range(20_000)
    ]
    print("| predicates | bare CEL | `verdicts` | ratio | `assess`, with grounds |\n| --- | --- | --- | --- | --- |")
    compare(PREDICATES[:1], ["amount", "approved"], sample)
    compare(PREDICATES, list(FIELDS), sample)
