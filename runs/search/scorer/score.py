"""The share of right choices. An item is a task, since the decisions within one are not independent."""

import json
import sys
from statistics import fmean

from jevctl import job

choices = (job.predictions() / "choices.txt").read_text("utf-8-sig").split()
truth = [json.loads(line) for line in (job.truth() / "decisions.jsonl").read_text("utf-8-sig").splitlines()]
if len(choices) != len(truth):
    sys.exit(f"there are {len(choices)} choices for {len(truth)} decisions")
by_task = {}
for choice, decision in zip(choices, truth):
    by_task.setdefault(decision["task"], []).append(choice in decision["answer"])
items = [fmean(right) for right in by_task.values()]
(job.output() / "score.json").write_text(json.dumps({"score": fmean(items), "items": items}))
