"""Accuracy, with an item for each point, which lets the guard speak of new data."""

import json
import sys

from jevctl import job

predicted, true = ((each / "labels.txt").read_text("utf-8-sig").split() for each in (job.predictions(), job.truth()))
if len(predicted) != len(true):
    sys.exit(f"there are {len(predicted)} predictions for {len(true)} points")
items = [int(one == other) for one, other in zip(predicted, true)]
(job.output() / "score.json").write_text(json.dumps({"score": sum(items) / len(items), "items": items}))
