"""tau-bench's recorded airline runs under their own policy, with no model, beside counts made without CoVer.

python benchmarks/cover_airline.py DATA/tau-bench
"""

import json
import sys
from collections import Counter
from pathlib import Path

from jevctl.cover import Enforcer, Field, Predicate, Rules, Source, compile_rules, read_records
from jevctl.cover.decomposing import decompose
from jevctl.jsonl import read_text


def payments(kind):
    return Source(argument=f"length((payment_methods || `[]`)[?starts_with(payment_id, '{kind}')])")


FIELDS = {
    "certificates": Field("int", True, "travel certificates used", source=payments("certificate")),
    "credit_cards": Field("int", True, "credit cards used", source=payments("credit_card")),
    "gift_cards": Field("int", True, "gift cards used", source=payments("gift_card")),
    "passengers": Field("int", True, "number of passengers", source=Source(argument="length(passengers || `[]`)")),
    "calls": Field("int", True, "tool calls in the message", source=Source(step="calls")),
    "response": Field("string", True, "the message's response to the user", source=Source(step="text")),
}
# id: words that pick the policy's sentence, and its check
CHECKS = {
    "payment": ("one travel certificate", "certificates <= 1 && credit_cards <= 1 && gift_cards <= 3"),
    "passengers": ("five passengers", "passengers <= 5"),
    "one-call": ("one tool call", "calls <= 1 && (calls == 0 || response == '')"),
    "text-or-call": ("If you respond", "response == '' || calls == 0"),
}


def counted_directly(runs):
    """For each step, the rules that it breaks."""
    for message in (each for run in runs for each in run["traj"] if each["role"] == "assistant"):
        calls = message.get("tool_calls") or []
        for call in calls or [None]:
            arguments = json.loads(call["function"]["arguments"]) if call else {}
            paid = Counter(each["payment_id"].rpartition("_")[0] for each in arguments.get("payment_methods", []))
            mixed = bool(message["content"] and calls)
            broken = {
                "payment": paid["certificate"] > 1 or paid["credit_card"] > 1 or paid["gift_card"] > 3,
                "passengers": len(arguments.get("passengers", [])) > 5,
                "one-call": mixed or len(calls) > 1,
                "text-or-call": mixed,
            }
            yield {name for name, is_broken in broken.items() if is_broken}


def measure(folder):
    sentences = [each.text for each in decompose(read_text(folder / "airline-wiki.md")).predicates]
    predicates = [
        Predicate(key, next(s for s in sentences if words in s), check) for key, (words, check) in CHECKS.items()
    ]
    records = read_records(folder / "gpt-4o-airline.json", FIELDS)
    rulebook = compile_rules(Rules(tuple(predicates), FIELDS), records[:100])
    verdicts = list(map(Enforcer(rulebook).verdicts, records))
    truth = list(counted_directly(json.loads(read_text(folder / "gpt-4o-airline.json"))))
    return {
        each.id: {
            "route": each.route,
            "steps": len(records),
            "violations": sum(found[each.id] == "violation" for found in verdicts),
            "with several certificates": sum(
                found[each.id] == "violation" and record["certificates"] > 1 and each.id == "payment"
                for found, record in zip(verdicts, records, strict=True)
            ),
            "false alarms": sum(
                v[each.id] == "violation" and each.id not in t for v, t in zip(verdicts, truth, strict=True)
            ),
            "missed": sum(v[each.id] == "pass" and each.id in t for v, t in zip(verdicts, truth, strict=True)),
            "escalated": sum(found[each.id] == "escalated" for found in verdicts),
        }
        for each in rulebook.predicates
    }


if __name__ == "__main__":
    for name, figures in measure(Path(sys.argv[1])).items():
        print(f"{name}: " + ", ".join(f"{key} {value}" for key, value in figures.items()))
