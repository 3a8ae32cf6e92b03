"""Projects with an engineer. A node's quality is a param, which the scorer repeats."""

import textwrap

from projects import COUNTER, PRELUDE

PREDICT = """
said = {"score": job.params()["quality"], "view": (job.inputs() / "name").read_text()}
(job.output() / "state.json").write_text(json.dumps(said))
"""
ENGINEER = """
name, brief = os.environ["JEVCTL_NODE"], job.brief()
node = json.loads(Path("jevctl-node.json").read_text())

def edit(**params):
    node["params"].update(params)
    Path("jevctl-node.json").write_text(json.dumps(node))

def improve():
    edit(quality=round(node["params"]["quality"] + 0.01 * int(name[1:]), 3))

"""


def searching(project, script="improve()", max_nodes=2, trains=False, **settings):
    project.scored()
    project.view("heldout", "guard")
    project.write("base/predict.py", PRELUDE + PREDICT)
    project.write("base/train.py", PRELUDE + COUNTER)
    project.nodes["base"] |= {"params": {"quality": 0.5}} | ({"train": "python train.py"} if trains else {})
    project.write("prompt.md", "Make it better.")
    project.write("engineer/engineer.py", PRELUDE + ENGINEER + textwrap.dedent(script))
    project.config["engineer"] = {
        "code": "engineer",
        "command": "python engineer.py",
        "prompt": "prompt.md",
        **settings,
    }
    project.budget["max_nodes"] = max_nodes


def reviewing(project, script):
    facts = (
        "brief, name = job.brief(), os.environ['JEVCTL_NODE']\nfacts = json.loads((brief / 'facts.json').read_text())\n"
    )
    project.write("review/review.py", PRELUDE + facts + textwrap.dedent(script))
    project.config["review"] = {"code": "review", "command": "python review.py"}


def reasons(status):
    return {name: node["reason"] for name, node in status["nodes"].items()}


def occasions(project, node):
    return [review["occasion"] for segment in project.segments(node) for review in segment["reviews"]]
