"""What the exports and `lineage` make of a node that its engineer changes."""

import pytest
from projects import eventually
from searches import searching

from jevctl.controller.workspace import Workspace
from jevctl.report.chronicle import read_chronicle
from jevctl.report.runs import runs_of

pytestmark = pytest.mark.usefixtures("quick_start")


def qualities(project):
    return {run.name: run.params.get("quality") for run in runs_of(read_chronicle(Workspace(project.runs), None))}


def test_a_try_does_not_pass_for_the_node_that_was_handed_in(project, tmp_path):
    (gate := tmp_path / "gate").mkdir()
    script = f"""
        edit(quality=0.3)
        job.try_node()
        while not os.listdir({str(gate)!r}):
            time.sleep(0.05)
        edit(quality=0.4)
    """
    searching(project, script, max_nodes=2, trains=True)
    project.config |= {"train_inputs": "data/proxy", "sandbox": {"read": [str(gate)]}}
    controller = project.spawn()
    eventually(project.processes)
    (tried,) = eventually(lambda: project.events("try_answered"))
    assert qualities(project) == {"r1": None, "base@r1": "0.5"}  # MLflow never lets a param change
    (gate / "open").touch()
    controller.wait()
    assert qualities(project)["n1@r1"] == "0.4"

    said = project.run("lineage", tried["data"]["trees"]["weights"]).stdout
    assert "made in r1 by an engineer's try" in said and "n1@r1` compares" in said
    assert "compares" not in project.run("lineage", project.status()["nodes"]["n1"]["weights"]).stdout
