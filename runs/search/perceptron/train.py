"""Fits a perceptron to the recorded decisions."""

import json
import random
from collections import Counter

from features import best, features_of, read_decisions

from jevctl import job

AVERAGE = False  # one of: False | True

params = job.params(epochs=3, least_count=2)
decisions = [(features_of(each["state"]), each) for each in read_decisions(job.inputs("../data/train"))]
counts = Counter(feature for features, _ in decisions for feature in features)
model = {"weights": {}, "summed": {}}  # summed over all steps, which ranks options as the average does


def learn(features, decision, steps_left):
    chosen = best(model["weights"], features, decision["options"])
    if chosen in decision["answer"]:
        return 0
    for feature in (each for each in features if counts[each] >= params["least_count"]):
        for table, size in ("weights", 1), ("summed", steps_left):
            row = model[table].setdefault(feature, {})
            for option, sign in (decision["answer"][0], 1), (chosen, -1):
                row[option] = row.get(option, 0) + sign * size
    return 1


def save(folder):
    (folder / "model.json").write_text(json.dumps(model))


def load(folder):
    model.update(json.loads((folder / "model.json").read_text()))


for epoch in job.steps(params["epochs"], save=save, load=load):
    order = random.Random(f"{job.seed()}/{epoch}").sample(decisions, len(decisions))
    steps_left = (params["epochs"] - epoch) * len(order)
    job.report(errors=sum(learn(*each, steps_left - place) for place, each in enumerate(order)) / len(order))

(job.output() / "weights.json").write_text(json.dumps(model["summed" if AVERAGE else "weights"]))
