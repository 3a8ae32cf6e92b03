"""The whole pipeline with real models, on the `cover` template with its written checks taken away.

python benchmarks/cover_models.py NEW_FOLDER SPEC SPEC…

The first model also decomposes and judges. Every prompt and reply is kept in NEW_FOLDER.
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from jevctl.cover import read_records, read_rules
from jevctl.jsonl import write_lines

JUDGMENTS = {"refund-manner"}
RECORDS = 8  # of two chats, so that the smallest models on one core are done in minutes


def jevctl(*words):
    done = subprocess.run(
        [sys.executable, "-m", "jevctl", *words, "--json"], cwd=folder, stdout=subprocess.PIPE, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def of(share):
    return f"{share['count']} of {share['of']}"


folder, specs = Path(sys.argv[1]), sys.argv[2:]
folder.mkdir()
jevctl("init", "cover")
rules = read_rules(folder / "data/train/rules.toml")
unwritten = (replace(p, check=None, label="judgment" if p.id in JUDGMENTS else "decidable") for p in rules.predicates)
(folder / "rules.toml").write_text(replace(rules, predicates=tuple(unwritten)).to_toml())
for name, view, count in ("samples", "train", 4 * RECORDS), ("records", "search", RECORDS):
    records = read_records(folder / f"data/{view}/chats.jsonl", rules.fields)[:count]
    write_lines(folder / f"{name}.jsonl", map(json.dumps, records))
shared = ["--cache", "cache", "--workers", "1"]
panel = [word for spec in specs for word in ("--model", spec)]

(found,) = jevctl(
    "cover", "decompose", "data/train/policy.md", "--out", "decomposed.toml", "--model", specs[0], *shared
)
print(f"decompose: {len(found['predicates'])} predicates, {len(found['uncovered'])} sentences uncovered")
print(*(f"  {each['text']}" for each in found["predicates"]), sep="\n")

(found,) = jevctl("cover", "compile", "rules.toml", "--records", "samples.jsonl", "--out", "rulebook", *panel, *shared)
for each in found["predicates"]:
    print(f"compile: {each['id']}: {list(each['votes'].values())}, {each['route']}, {each['gate']}, {each['check']!r}")

lines = jevctl("cover", "enforce", "rulebook", "records.jsonl", "--judge", specs[0], "--out", "verdicts", *shared)
truth = map(json.loads, (folder / "truth/search/verdicts.jsonl").read_text().splitlines())
tally = Counter(
    (line["grounds"][key].get("by") or "nobody", "right" if verdict == true["verdicts"][key] else "not right")
    for line, true in zip(lines, truth, strict=False)
    for key, verdict in line["verdicts"].items()
)
print("enforce:", dict(tally))

evidence = ["--records", "records.jsonl", "--judge", specs[0]]
(report,) = jevctl("cover", "study", "rules.toml", "--out", "study", *evidence, *panel, *shared)
for rubric, figures in report["rubrics"].items():
    for model, errors in figures["models"].items():
        print(
            f"study, {rubric}: {model} over-claims {of(errors['over_claim'])}, under-claims {of(errors['under_claim'])}"
        )
for router, figures in report["routers"].items():
    print(f"study: {router} sends {of(figures['calls_eliminated'])} to code, {figures['false_decidables']} falsely")
print("study: self-consistency of the slots:", report["self_consistency"])
