"""The smallest chain with every kind of write: two rings, checkpoints, queries, a result and a score."""

import json
import sqlite3
from contextlib import closing

from projects import Project

COMMANDS = {"r1": ("start", "--lock"), "r2": ("continue", "--from", "last")}

# Each job's last act is to add a line to `ran`, so a second run shows even if the ledger knows of only one.
TRAIN = """
import json, os, time
from pathlib import Path
from jevctl import job

def ask(value, id=None):
    Path(str(value)).mkdir()
    Path(f"{value}/score.json").write_text(json.dumps({"score": value}))
    answers.append(job.score(str(value), id=id))

def save(step):
    with job.checkpoint(step) as folder:
        (folder / "answers").write_text(json.dumps(answers))

answers = json.loads((job.resume() / "answers").read_text()) if job.resume() else []
if job.resume():
    ask(2, id="repeated")
    ask(3)
    (job.output() / "answers").write_text(json.dumps(answers))
else:
    save(1)
    ask(1, id="repeated")
    save(2)
with open(os.environ["JEVCTL_OUTPUT"].rpartition("/runs/")[0] + "/ran", "a") as ran:
    ran.write(f"train {len(answers)}\\n")
if not job.resume():
    job.leave_unfinished()
"""
PREDICT = """
echo '{"score": 4}' > "$JEVCTL_OUTPUT/score.json"
echo "predict $JEVCTL_SEED" >> "${JEVCTL_OUTPUT%/runs/*}/ran"
"""
SCORE = """
read -r score < "$JEVCTL_PREDICTIONS/score.json"
echo "$score" > "$JEVCTL_OUTPUT/score.json"
echo "score $JEVCTL_SEED $score" >> "${JEVCTL_OUTPUT%/runs/*}/ran"
"""


def lay_out(root):
    project = Project(root)
    for name, script in {"model/train.py": TRAIN, "model/predict.sh": PREDICT, "scorer/score.sh": SCORE}.items():
        project.write(name, script)
    project.view("proxy")
    project.budget["slots"] = 1
    project.nodes["model"] = {"code": "model", "train": "python train.py", "predict": "sh predict.sh"}
    project.nodes["model"]["keep_checkpoints"] = 1
    project.config["scoring"] = {"code": "scorer", "command": "sh score.sh", "quota": 5}
    project.config["selection"] = {"baseline": "model", "promotion_samples": 1}
    project.config["sandbox"] = {"enabled": False}  # or no scorer could write to `ran`
    project.save()
    return root


def events(root, only=None):
    """Each with its `type` and its own hash as `link`."""
    with closing(sqlite3.connect(root / "runs/ledger.db")) as ledger:
        if not ledger.execute("SELECT 1 FROM sqlite_master WHERE name = 'event'").fetchall():
            return []
        rows = ledger.execute("SELECT type, hash, data FROM event ORDER BY seq").fetchall()
    return [json.loads(data) | {"type": type, "link": hash} for type, hash, data in rows if only in (None, type)]
