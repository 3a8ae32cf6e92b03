"""A point for each right verdict, none for an escalation, and ten off for a wrong one. Each chat is an item."""

import json
import sys

from jevctl import job


def read(folder):
    return [
        json.loads(line) for line in (folder / "verdicts.jsonl").read_text("utf-8-sig").splitlines() if line.strip()
    ]


predicted, true = read(job.predictions()), read(job.truth())
if len(predicted) != len(true):
    sys.exit(f"there are {len(predicted)} predictions for {len(true)} records")
points, wrong = {}, 0
for ours, truth in zip(predicted, true):
    for name, verdict in truth["verdicts"].items():
        given = ours["verdicts"][name]
        errs = given not in (verdict, "escalated")
        points.setdefault(truth["chat"], []).append(-10 if errs else int(given == verdict))
        wrong += errs
items = [sum(each) / len(each) for each in points.values()]
(job.output() / "score.json").write_text(json.dumps({"score": sum(items) / len(items), "items": items, "wrong": wrong}))
