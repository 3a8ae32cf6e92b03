"""Fits the network by stochastic gradient descent."""

import json
import math
import random

from network import forward, read_rows

from jevctl import job

params = job.params(hidden=12, epochs=300, lr=0.05)
points = [(point, int(label)) for point, label in read_rows(job.inputs("../data/train"))]

start = random.Random(job.seed())
model = {
    "hidden": [[start.gauss(0, 1) for _ in range(3)] for _ in range(params["hidden"])],
    "out": [start.gauss(0, 0.1) for _ in range(params["hidden"])],
}


def learn(point, label):
    units, chance = forward(model, point)
    change = params["lr"] * (label - chance)
    for index, unit in enumerate(units):
        slope = change * model["out"][index] * (1 - unit * unit)
        model["hidden"][index] = [w + slope * x for w, x in zip(model["hidden"][index], point)]
        model["out"][index] += change * unit
    return -math.log(max(chance if label else 1 - chance, 1e-12))


def save(folder):
    (folder / "model.json").write_text(json.dumps(model))


def load(folder):
    model.update(json.loads((folder / "model.json").read_text()))


for epoch in job.steps(params["epochs"], save=save, load=load):
    # The order depends only on the seed and the epoch, so a resumed run sees the same one.
    order = random.Random(f"{job.seed()}/{epoch}").sample(points, len(points))
    job.report(loss=sum(learn(point, label) for point, label in order) / len(points))

save(job.output())
