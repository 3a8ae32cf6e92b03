import json
import re
import subprocess
import sys

from projects import bare_python, states


def test_the_script_template_gives_the_same_weights_in_a_ring_as_outside_one(project):
    project.run("init", "script")
    subprocess.run([sys.executable, "train.py"], cwd=project.root / "mlp", check=True)
    plain = (project.root / "mlp/output").rename(project.root / "plain")
    python, _ = bare_python(project.root.parent / "bare")
    project.env["PATH"] = str(python.parent)
    result = project.start()["result"]
    assert (result["winner"], result["guard"]["passed"], result["guard"]["evidence"]) == ("mlp", True, "held-out items")
    assert (project.output("mlp", "proxy") / "model.json").read_bytes() == (plain / "model.json").read_bytes()


def test_the_decision_model_template_is_sealed_in_mid_training_and_ends_with_the_same_bytes(project):
    project.env["OMP_NUM_THREADS"] = "1"
    project.run("init", "decision-model")
    config = project.root / "jevctl.toml"
    fewer = {"1800": "24", "600": "10", "300": "5", "20": "2"}
    config.write_text(re.sub(r"(?<=--tasks )\d+", lambda tasks: fewer[tasks[0]], config.read_text()))
    project.start("--detach")
    project.await_step("model")
    project.run("seal")
    assert states(project.status())["model"] == "carried_over"
    status = project.go_on()
    assert states(status) == dict.fromkeys(
        ("collect", "model", "shadow", "calibrate", "evaluate", "rules", "ruled", "untrained"), "done"
    )
    assert "always defers" in project.json("logs", "calibrate")["stdout"]  # so few tasks certify nothing
    (verdict,) = json.loads((project.output("evaluate", "search") / "verdict.json").read_text())["verdicts"]
    assert (verdict["tasks"], verdict["non_inferior"], verdict["shared"]["taken"]) == (5, False, 0)
    guard = status["result"]["guard"]
    assert (guard["candidate"], guard["evidence"], guard["items"]["n"]) == ("model", "held-out items", 30)
    assert len(set(guard["differences"])) == 1  # which is why the template takes so few samples
    assert status["result"]["winner"] == ("model" if guard["passed"] else "untrained")
    first, second = project.segments("model")
    ((address, pin),) = first["pins"].items()
    assert address.startswith("hf://") and re.fullmatch("[0-9a-f]{40}", pin["commit"])
    assert second["pins"] == first["pins"] and second["resumed_from"] == first["checkpoint"]["hash"]

    project.env["HF_HUB_OFFLINE"] = "1"  # the chain has pinned the asset, and the store holds it
    assert project.go_on("--restart", "model")["nodes"]["model"]["weights"] == second["weights"]["search"]
    assert project.segments("model")[-1]["resumed_from"] is None


def test_reading_commands_and_wardens_import_nothing_heavy(project):
    project.node("short")
    project.start()
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = project.run("status").stderr + project.run("lineage", "short").stderr
    launcher = [sys.executable, "-m", "jevctl.supervisor.launcher"]
    imported += subprocess.run(launcher, env=project.env, input="", capture_output=True, text=True).stderr
    assert "jevctl.supervisor.warden" in imported
    assert not re.findall(r"\| +(sqlalchemy|alembic|pydantic|torch|numpy|huggingface_hub)$", imported, re.MULTILINE)
