"""The baseline: a straight line between the two arcs, with nothing learnt."""

import csv

from jevctl import job

with open(job.inputs("../data/proxy") / "points.csv", encoding="utf-8-sig", newline="") as file:
    labels = [int(float(row["y"]) < 0.25) for row in csv.DictReader(file)]
(job.output() / "labels.txt").write_text("".join(f"{label}\n" for label in labels))
