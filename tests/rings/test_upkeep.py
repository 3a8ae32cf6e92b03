import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from projects import COUNTER, states


def test_gc_takes_what_nothing_names_and_records_it(project):
    project.node("long", params={"steps": 4, "per_ring": 2})
    project.node("broken", "sys.exit(1)")
    project.start()
    stray = project.write(project.object("ab" * 32), "left by a crash")
    assert "Would drop 1 object and 1 job folder" in project.run("gc", "--dry-run").stdout and stray.exists()
    project.run("gc")
    assert project.events("collected")[0]["data"]["objects"] == ["ab" * 32]
    assert not stray.exists() and not list(project.runs.glob("r1/jobs/*"))
    project.run("verify")
    assert states(project.go_on())["long"] == "done"


def test_keep_rings_drops_older_checkpoints_and_keeps_their_lineage(project):
    project.node("long", params={"steps": 9, "per_ring": 2}, keep_checkpoints=1)
    project.start("--rings", 3)
    before = project.segments("long")
    assert len(project.json("gc", "--keep-rings", 1)["trees"]) == 1  # the last ring resumed from the second
    project.run("verify")
    assert project.segments("long") == before
    assert "gc has dropped" in project.run("get", before[0]["checkpoint"]["hash"], "new", code=2).stderr
    assert "no longer be continued" in project.run("continue", "--from", "r1", code=4).stderr
    project.go_on("--rings", 3)
    assert project.state("long")["taken"] == list(range(9))


def test_work_that_only_an_older_chain_carries_is_kept(project):
    project.node("first")
    project.node("second", needs=["first"])
    project.node("long", params={"steps": 4, "per_ring": 2}, needs=["second"])
    project.start()
    pipeline = {name: project.nodes.pop(name) for name in list(project.nodes)}
    project.node("other", train_seed=1)
    project.start()
    assert project.json("gc", "--keep-rings", 1, "--weights")["trees"] == []
    project.nodes.update(pipeline)
    assert states(project.go_on(snapshot="r1"))["long"] == "done"


def test_dropped_weights_are_trained_again_and_a_winners_ancestry_is_never_dropped(project):
    project.scored()
    project.candidate("parent", 0.6, COUNTER, code="1")
    project.candidate("winner", 0.9, COUNTER, code="2", parent="parent")
    project.candidate("loser", 0.1, COUNTER, code="3")
    first, everyone = project.start()["nodes"], dict(project.nodes)
    for name in ("parent", "winner", "loser"):
        del project.nodes[name]
    project.start()
    assert project.json("gc", "--keep-rings", 1, "--weights")["trees"] == [first["loser"]["weights"]]
    project.nodes.update(everyone)
    again = project.go_on(snapshot="r1")["nodes"]
    assert [name for name in first if first[name]["weights"] != again[name]["weights"]] == ["loser"]
    project.run("verify")


def test_gc_is_refused_while_a_ring_is_unsealed(project):
    project.node("long", params={"steps": 10**6, "pause": 0.05})
    controller = project.spawn()
    project.await_step("long")
    project.run("gc", code=4)
    controller.kill()
    controller.wait()
    project.run("gc", code=4)
    project.run("seal")


def test_retries_resume_from_the_last_checkpoint_and_then_run_out(project):
    script = """
    count = int((job.resume() / "count").read_text()) + 1 if job.resume() else 1
    with job.checkpoint(count) as folder:
        (folder / "count").write_text(str(count))
    assert count == 3
    (job.output() / "w").touch()
    """
    project.node("enough", script, retries=2, train_seed=1)
    project.node("short", script, retries=1)
    assert states(project.start()) == {"enough": "done", "short": "failed"}
    assert [len(project.segments(node)[0]["jobs"]) for node in ("enough", "short")] == [3, 2]


def test_notifications_go_to_a_command_and_a_webhook(project):
    posted = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        project.env |= {"HOOK": f"http://127.0.0.1:{server.server_port}/private-path", "no_proxy": "127.0.0.1"}
        project.config["notify"] = {"command": "sh -c 'cat > told'", "webhook_secret": "HOOK", "on": ["failed"]}
        project.node("broken", "sys.exit(1)")
        project.start(code=1)
        del project.config["notify"]["on"], project.config["notify"]["command"]
        project.nodes.clear()
        project.node("fine")
        snapshot = project.start()["snapshot"]
        server.shutdown()
    assert json.loads((project.root / "told").read_text()) == posted[0]
    assert [(each["event"], each.get("node") or each["snapshot"]) for each in posted] == [
        ("failed", "broken"),
        ("sealed", snapshot),
    ]
    assert b"private-path" not in (project.runs / "ledger.db").read_bytes()


def test_a_notification_that_fails_or_hangs_does_not_touch_the_ring(project):
    project.config["notify"] = {"command": [sys.executable, "-c", "import time; time.sleep(300)"], "on": ["locked"]}
    project.node("fine")
    done = project.run("start", "--lock")
    assert "notification command failed (TimeoutExpired)" in done.stderr
    assert project.events("ring_settled")[0]["data"]["at_s"] < 9


def test_doctor_needs_no_project_and_agrees_with_what_a_ring_then_does(project):
    findings = {each["name"]: each for each in project.json("doctor")["findings"]}
    project.node("fine")
    assert project.start()["confined"] == findings["confine files"]["ok"]
    assert project.segments("fine")[0]["jobs"][0]["usage"]["measured_by"] in findings["measure CPU"]["detail"]


def test_dropped_weights_that_come_back_as_an_asset_are_kept(project):
    project.node("old")
    weights = project.start()["nodes"]["old"]["weights"]
    copy = project.fetch(weights)
    project.nodes.clear()
    project.node("new", train_seed=1)
    project.start()
    assert project.json("gc", "--keep-rings", 1, "--weights")["trees"] == [weights]
    project.nodes["new"]["assets"] = {"old": str(copy)}
    project.start()
    assert project.json("gc")["objects"] == [] and project.fetch(weights).exists()
