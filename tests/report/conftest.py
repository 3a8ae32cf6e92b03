import pytest
from projects import Project

# Its loss at step s is 1/s. In the first ring it reports two steps beyond its checkpoint, which are then lost.
LEARNER = """
first = int((job.resume() / "step").read_text()) if job.resume() else 0
if not first:
    Path("asked").mkdir()
    Path("asked/state.json").write_text('{"score": -0.25}')
    job.score("asked")
for step in range(first + 1, 9):
    job.report(step=step, total=8, loss=1 / step if first or step <= 4 else 99, **job.params(said={})["said"])
    if step == 4 and not first:
        with job.checkpoint(step) as folder:
            (folder / "step").write_text("4")
    if step == 6 and not first:
        job.leave_unfinished()
with open(os.environ["JEVCTL_PROGRESS"], "ab") as file:
    file.write(b'[1]\\n\\xff\\n')
    file.write(b'{"step": 8, "wild": NaN, "huge": 1e308, "tiny": -1e308, "\\\\ud800\\\\u0000": 1}\\n{"cut')
(job.output() / "model.bin").write_text("learnt")
(job.output() / "config.json").write_text("{}")
"""
MARKUP = "</title></svg><script>console.error('ran')</script><img src=x.png>"
SCORER = """
said = json.loads((job.predictions() / "state.json").read_text())
items = [said["score"] * (1 + index % 3) / 2 for index in range(12)]
(job.output() / "score.json").write_text(json.dumps({"score": said["score"], "items": items, "pass@1": 0.5}))
"""


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def chain(tmp_path_factory):
    """Two rings. `learner` spans both and wins; `rival` changes between them; `broken` fails. Tests only read it."""
    project = Project(tmp_path_factory.mktemp("chain") / "study")
    project.scored(SCORER)
    project.view("held", "guard")
    project.config["train_inputs"] = "data/train"
    project.write("data/train/rows", "1")
    said = {"note": "=1+1", MARKUP: 1, "$\\frac{$ 损失": 2}
    project.candidate("learner", 0.9, LEARNER, parent="base", params={"said": said, "lr": -0.1, "tag": "@home"})
    same = "(job.output() / 'model.bin').write_text(json.dumps(job.params()))"
    project.candidate("rival", 0.4, same, parent="learner", params={"lr": 1})
    project.node("broken", f"(job.output() / 'file').touch()\nos.symlink('/' + {MARKUP!r}, job.output() / 'link')")
    project.start()
    project.candidate("rival", 0.45, same, parent="learner", params={"lr": 2})
    project.go_on()
    yield project
    project.close()
