import csv
import math

import pytest


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_table_has_every_state_score_and_reported_value(chain, tmp_path):
    file = tmp_path / "new" / "all.csv"
    said = chain.json("export", "--format", "csv", "--out", file)
    rows = rows_of(file)
    assert (said["rows"], said["rings"]) == (len(rows), ["r1", "r2"])
    own = [row for row in rows if row["node"] == "learner"]
    assert [row["metric"] for row in own if row["source"] == "state"] == ["carried_over", "done"]
    losses = [(row["ring"], int(row["step"]), float(row["value"])) for row in own if row["metric"] == "loss"]
    lost = [("r1", 5, 99), ("r1", 6, 99)]
    assert losses == [*(("r1", s, 1 / s) for s in range(1, 5)), *lost, *(("r2", s, 1 / s) for s in range(5, 9))]
    scores = [(row["purpose"], int(row["seed"]), float(row["value"])) for row in own if row["metric"] == "score"]
    assert scores == [(each["purpose"], each["seed"], each["value"]) for each in chain.scores("learner")]
    assert {(row["ring"], row["params.lr"]) for row in rows if row["node"] == "rival"} == {("r1", "1"), ("r2", "2")}


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(chain, tmp_path):
    chain.run("export", "--format", "csv", "--out", tmp_path / "all.csv")
    rows = rows_of(tmp_path / "all.csv")
    note = next(row for row in rows if row["metric"] == "note")
    assert (note["text"], note["params.tag"], note["params.lr"]) == ("'=1+1", "'@home", "-0.1")
    assert {cell for row in rows for cell in row.values() if cell.startswith(("=", "+", "@", "-"))} == {
        "-0.1",
        "-0.25",
        "-1e+308",
    }


def test_an_export_replaces_only_an_earlier_one(chain, tmp_path):
    file = tmp_path / "all.csv"
    chain.run("export", "--format", "csv", "--out", file)
    chain.run("export", "--format", "csv", "--out", file, "--ring", "r1")
    assert {row["ring"] for row in rows_of(file)} == {"r1"}
    file.write_text("my own notes")
    for place in file, tmp_path, file / "below.csv":
        assert "--out" in chain.run("export", "--format", "csv", "--out", place, code=2).stderr
    assert [each.read_text() for each in tmp_path.iterdir()] == ["my own notes"]


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """One for all tests, since MLflow takes seconds to make a store."""
    return tmp_path_factory.mktemp("mlflow")


@pytest.fixture
def store(monkeypatch, place):
    """Gives the client of the store in place, and its runs by name."""
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.chdir(place)

    def read(experiment):
        from mlflow import MlflowClient

        client = MlflowClient(f"sqlite:///{place}/mlflow.db")
        runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
        assert len(runs) == len({run.info.run_name for run in runs})
        return client, {run.info.run_name: run for run in runs}

    return read


def curve(client, run, key):
    return sorted((each.step, each.value) for each in client.get_metric_history(run.info.run_id, key))


def test_mlflow_reads_the_export_back_and_a_second_one_adds_only_what_is_new(chain, store, place):
    before = sorted(chain.root.iterdir())
    first = chain.json("export", "--format", "mlflow", "--out", place, "--ring", "r1")
    assert first["runs"] == {"created": 5, "updated": 0, "unchanged": 0}
    second = chain.json("export", "--format", "mlflow", "--out", first["out"])
    client, runs = store("study")
    assert second["runs"] == {"created": len(runs) - 5, "updated": 0, "unchanged": 5}
    assert sorted(chain.root.iterdir()) == before

    ring, learner, status = runs["r2"], runs["learner@r2"], chain.status()
    assert (ring.data.tags["jevctl.winner"], ring.data.tags["jevctl.snapshot"]) == ("learner", status["snapshot"])
    assert ring.data.metrics["guard/items/lcb"] == status["result"]["guard"]["items"]["lcb"]
    assert learner.data.tags["mlflow.parentRunId"] == ring.info.run_id
    assert learner.data.tags["jevctl.weights"] == status["nodes"]["learner"]["weights"]
    assert curve(client, learner, "loss") == [(step, 1 / step) for step in range(5, 9)]
    assert curve(client, learner, "guard/held/score") == [(0, 0.9), (1, 0.9)]
    assert learner.data.metrics["search/score"] == 0.9
    assert math.isnan(learner.data.metrics["wild"])
    assert [runs[f"rival@{each}"].data.params["lr"] for each in ("r1", "r2")] == ["1", "2"]
    endings = [runs[name].info.status for name in ("learner@r1", "learner@r2", "broken@r2")]
    assert endings == ["KILLED", "FINISHED", "FAILED"]


def test_a_run_exported_while_it_is_live_grows_without_doubling(project, store, place):
    script = """
        job.report(step=1, loss=0.5, wild=float("nan"))
        while not job.wrap_up_requested():
            time.sleep(0.05)
        job.report(step=2, loss=0.25)
        (job.output() / "model").touch()
    """
    project.node("slow", script)
    controller = project.spawn()
    project.await_step("slow")
    project.run("export", "--format", "mlflow", "--out", place, "--experiment", "live")
    assert store("live")[1]["slow@r1"].info.status == "RUNNING"
    project.run("seal")
    controller.wait()
    again = project.json("export", "--format", "mlflow", "--out", place, "--experiment", "live")
    assert again["runs"] == {"created": 0, "updated": 2, "unchanged": 0}
    client, runs = store("live")
    assert curve(client, runs["slow@r1"], "loss") == [(1, 0.5), (2, 0.25)]
    assert len(curve(client, runs["slow@r1"], "wild")) == 1


def test_mlflow_is_kept_out_of_a_database_that_is_not_its_own(chain):
    ledger = chain.runs / "ledger.db"
    before = ledger.read_bytes()
    assert "not an MLflow store" in chain.run("export", "--format", "mlflow", "--out", ledger, code=2).stderr
    assert ledger.read_bytes() == before


def test_a_ring_that_only_hands_a_node_on_has_no_row_for_it(project, tmp_path):
    saver = "(job.output() / 'weights').write_text(json.dumps(job.params()))"
    for name in "kept", "changed", "gone":
        project.node(name, saver, params={"name": name})
    project.start()
    project.go_on()
    project.nodes["changed"]["params"]["name"] = "anew"
    project.go_on()
    del project.nodes["gone"]
    project.go_on()
    project.go_on()
    project.run("export", "--format", "csv", "--out", tmp_path / "table.csv")
    rows = [row for row in rows_of(tmp_path / "table.csv") if row["source"] == "state"]
    rings = {name: [row["ring"] for row in rows if row["node"] == name] for name in ("kept", "changed", "gone")}
    assert rings == {"kept": ["r1", "r5"], "changed": ["r1", "r3", "r5"], "gone": ["r1", "r3"]}
    assert [segment["ring"] for segment in project.segments("kept")] == ["r1", "r2", "r3", "r4", "r5"]
    project.run("report", "--out", str(tmp_path / "page.html"))
    assert "last in r3" in (tmp_path / "page.html").read_text()
