"""Labels the points of a view with the trained network."""

import json

from network import forward, read_rows

from jevctl import job

model = json.loads(((job.weights() or job.output()) / "model.json").read_text())
labels = [round(forward(model, point)[1]) for point, _ in read_rows(job.inputs("../data/proxy"))]
(job.output() / "labels.txt").write_text("".join(f"{label}\n" for label in labels))
