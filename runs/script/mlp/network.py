"""A network with one hidden layer."""

import csv
import math


def read_rows(folder):
    with open(folder / "points.csv", encoding="utf-8-sig", newline="") as file:
        return [((float(row["x"]), float(row["y"]), 1.0), row.get("label")) for row in csv.DictReader(file)]


def forward(model, point):
    """The hidden units, and the chance that the point's label is 1."""
    units = [math.tanh(sum(w * x for w, x in zip(weights, point))) for weights in model["hidden"]]
    return units, (1 + math.tanh(sum(w * unit for w, unit in zip(model["out"], units)) / 2)) / 2
