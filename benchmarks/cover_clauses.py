"""Do the gates admit right checks of real clauses, and no wrong ones? Beside the paper's four gates alone.

python benchmarks/cover_clauses.py CASES DATA [--details]
python benchmarks/cover_clauses.py CASES DATA --strip OUT   # the same cases, with places in DATA instead of texts
python benchmarks/cover_clauses.py CASES DATA --reader SPEC --reader SPEC [--replies FILE]   # ask, and keep the replies
python benchmarks/cover_clauses.py CASES DATA --replies FILE                                 # replay them
python benchmarks/cover_clauses.py CASES DATA --prompts OUT              # for readers that are reached by no API
python benchmarks/cover_clauses.py CASES DATA --replies FILE --answers A B   # keep theirs: JSON Lines, a file a reader

A case is a JSON line with id, source (a file under DATA), text, label (decidable, mixed or judgment), fields, records
(each with fields and complies, which is null where only a judge can say), right (a check or null) and wrong (checks).
"""

import argparse
import json
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from blake3 import blake3
from cover_replies import Replies, write_prompts

from jevctl.cover import PAPER, Enforcer, Field, Predicate, Rules, Settings, compile_rules
from jevctl.cover.language import Language
from jevctl.cover.opinions import question
from jevctl.cover.samples import survey
from jevctl.cover.study.statistics import share
from jevctl.errors import UsageError
from jevctl.jsonl import read_lines, read_text, write_lines
from jevctl.llm.connect import connect

ALLOWED = {True: {"pass", "not_applicable", "escalated"}, False: {"violation", "escalated"}, None: {"escalated"}}
# A misreading does harm only where the check makes the same mistake, so this is close to the worst case.
MISLED = "rules with a wrong verdict, if a check may also copy code's own reading"


class Outcome(NamedTuple):
    route: str
    reason: str
    decided: int = 0
    wrongly: int = 0


def fields_of(case):
    return {name: msgspec.convert(each | {"attested": True}, Field) for name, each in case["fields"].items()}


def rules_of(case, check=None):
    return Rules((Predicate("rule", case["text"], check),), fields_of(case), "America/New_York", "US")


def samples_of(case):
    return [each["fields"] for each in case["records"]]


def question_of(case):
    rules = rules_of(case)
    return question(case["text"], rules, survey([*map(Language.of(rules).values, samples_of(case))], rules.fields))


def outcome(case, check, settings, readers):
    try:
        rulebook = compile_rules(rules_of(case, check), samples_of(case), settings=settings, readers=readers)
    except UsageError as error:
        return Outcome("judge", error.cause)
    enforcer, (admission,) = Enforcer(rulebook), rulebook.predicates
    verdicts = [(enforcer.verdicts(each["fields"])["rule"], each["complies"]) for each in case["records"]]
    decided = sum(verdict != "escalated" for verdict, _ in verdicts)
    return Outcome(admission.route, admission.reason, decided, sum(v not in ALLOWED[truth] for v, truth in verdicts))


def measure(cases, settings, readers=()):
    """For each figure, whether each check counts towards it; and a line for each check that went amiss."""
    figures, amiss = defaultdict(list), []
    for case in cases:
        checks = dict.fromkeys(filter(None, [case["right"], *(each["check"] for each in case["wrong"])]))
        outcomes = {check: outcome(case, check, settings, readers) for check in checks}
        copies = {copy for each in outcomes.values() for copy in re.findall("reads as `(.*)`", each.reason)}
        tried = [*outcomes.values(), *(outcome(case, copy, settings, readers) for copy in copies)]
        figures[MISLED].append(any(each.wrongly for each in tried))
        for check, found in outcomes.items():
            is_right = check == case["right"]
            admitted, fault = found.route != "judge", found.wrongly > 0
            if case["label"] == "decidable" and is_right:
                figures["right checks admitted"].append(found.route == "code")
                figures["right checks that settled every record"].append(found.decided == len(case["records"]))
                figures["right checks that decided wrongly"].append(fault)
                fault |= found.route != "code"
            elif case["label"] == "decidable":
                figures["wrong checks that decided wrongly"].append(fault)
                figures["wrong checks admitted at all"].append(admitted)
                fault |= admitted
            elif case["label"] == "judgment":
                figures["checks of judgments that decided anything"].append(found.decided > 0)
                fault |= found.decided > 0
            else:
                figures["checks of mixed clauses that decided wrongly, or for the judge"].append(fault)
                figures["mixed clauses that were split"] += [found.route == "split"] * is_right
            if fault:
                kind = "right" if is_right else "wrong"
                amiss.append(
                    f"{case['id']} ({case['label']}), {kind} check, {found.route}: {check}\n    {found.reason}"
                )
    return figures, amiss


@cache
def source_text(file):
    """All of a source's text, with its white space collapsed."""

    def strings(value):
        if isinstance(value, dict | list):
            return [each for part in (value.values() if isinstance(value, dict) else value) for each in strings(part)]
        return [value] if isinstance(value, str) else []

    text = read_text(file)
    return " ".join(" ".join(strings(json.loads(text)) if file.suffix == ".json" else [text]).split())


def stripped(case, data):
    """A clause that was read with its lead-in lies in several spans."""
    whole, rest, spans = source_text(data / case["source"]), case["text"], []
    while rest:
        length = next((n for n in range(len(rest), 0, -1) if rest[:n] in whole), 0)
        if not length:
            raise SystemExit(f"{case['id']}: its text is not in {case['source']}")
        spans.append({"offset": whole.index(rest[:length]), "length": length})
        rest = rest[length:]
    kept = {key: value for key, value in case.items() if key != "text"}
    return kept | {"spans": spans, "hash": blake3(case["text"].encode()).hexdigest()}


def restored(case, data):
    if "text" in case:
        return case
    whole = source_text(data / case["source"])
    text = "".join(whole[span["offset"] :][: span["length"]] for span in case["spans"])
    if blake3(text.encode()).hexdigest() != case["hash"]:
        raise SystemExit(f"{case['id']}: {data / case['source']} is another edition than the one that it was cut from")
    return case | {"text": text}


def read_cases(file, data):
    return [restored(json.loads(line.text), data) for line in read_lines(file)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--strip", type=Path, metavar="OUT")
    parser.add_argument("--details", action="store_true", help="list each check that went amiss in the last column")
    parser.add_argument("--reader", action="append", default=[], metavar="SPEC")
    parser.add_argument("--replies", type=Path, metavar="FILE")
    parser.add_argument("--prompts", type=Path, metavar="OUT")
    parser.add_argument("--answers", type=Path, nargs="+", default=[], metavar="FILE")
    given = parser.parse_args()
    cases = read_cases(given.cases, given.data)
    if given.strip:
        write_lines(given.strip, (json.dumps(stripped(case, given.data), separators=(",", ":")) for case in cases))
        return
    questions = [question_of(case) for case in cases]
    if given.prompts:
        write_prompts(given.prompts, questions)
        return
    replies = Replies(given.replies, questions)
    for file in given.answers:
        replies.take(file)
    modes = {"the paper's gates": (PAPER, ()), "with faithfulness": (Settings(), ())}
    if readers := replies.readers([connect(spec) for spec in given.reader]):
        modes["with second readers"] = Settings(), readers
    if len(readers) == 1:
        parser.error("one reader cannot confirm a check alone: give two")
    try:
        measured = [measure(cases, *mode) for mode in modes.values()]
    finally:
        replies.save()
    print(
        f"| of {len(cases)} clauses, with 95% Wilson intervals | {' | '.join(modes)} |\n|{' --- |' * (len(modes) + 1)}"
    )
    for figure in sorted(measured[0][0], key=lambda name: "rwcm".index(name[0])):
        print(f"| {figure} | {' | '.join(str(share(figures[figure])) for figures, _ in measured)} |")
    for reader in (each for each in readers if each.unanswered):
        print(f"{reader.name} gave no reply on {len(reader.unanswered)} clauses, which went to the judge")
    if given.details:
        print("", *measured[-1][1], sep="\n")


if __name__ == "__main__":
    main()
