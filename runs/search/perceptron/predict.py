"""Chooses a tool for each decision of a view."""

import json

from features import best, features_of, read_decisions

from jevctl import job

weights = json.loads(((job.weights() or job.output()) / "weights.json").read_text())
decisions = read_decisions(job.inputs("../data/proxy"))
choices = [best(weights, features_of(each["state"]), each["options"]) for each in decisions]
(job.output() / "choices.txt").write_text("".join(f"{choice}\n" for choice in choices))
