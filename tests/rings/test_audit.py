import re
import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import pytest
from projects import spoil

from jevctl.cli.watch import follow
from jevctl.controller.history import History
from jevctl.controller.workspace import Workspace
from jevctl.ledger import fingerprint


@pytest.fixture
def chain(project):
    project.node("long", params={"steps": 4, "per_ring": 2})
    project.node("user", needs=["long"])
    project.node("other")
    project.start("--rings", 2)
    return project


def tamper(project, statement):
    with closing(sqlite3.connect(project.runs / "ledger.db")) as ledger:
        ledger.executescript(f"DROP TRIGGER event_no_update; DROP TRIGGER event_no_delete; {statement}")


def test_a_change_to_any_stored_object_is_found_and_named(chain):
    objects = list(chain.runs.glob("objects/*/*"))
    for file in objects:
        file.chmod(0o644)
        file.write_bytes(file.read_bytes() + b"!")
    assert {fault["object"] for fault in chain.json("verify", code=3)["faults"]} == {file.name for file in objects}


@pytest.mark.parametrize("harm", [spoil, Path.unlink])
def test_verify_says_which_nodes_depend_on_a_damaged_byte(chain, harm):
    harm(chain.file_of(chain.status()["nodes"]["long"]["weights"]))
    (fault,) = chain.json("verify", code=3)["faults"]
    assert fault["nodes"] == ["long", "user"] and "state.json in weights of long in r2" in fault["needed_for"]
    chain.run("verify", "r1")


def test_a_changed_event_is_named_and_nothing_is_built_on_it(chain):
    tamper(chain, "UPDATE event SET data = replace(data, 'long', 'lung') WHERE seq = 2")
    assert "event 2 (job_started) was changed" in chain.run("verify", code=3).stdout
    chain.run("continue", "--from", "last", code=3)
    chain.run("lineage", "long", code=3)


@pytest.mark.parametrize(
    "kept", ["< (SELECT max(seq) FROM event)", "<= (SELECT min(seq) FROM event WHERE type = 'ring_settled')", "< 0"]
)
def test_a_ledger_cut_short_is_found(chain, kept):
    tamper(chain, f"DELETE FROM event WHERE NOT seq {kept}")
    assert "cut short" in chain.run("verify", code=3).stdout
    for command in ("start --lock", "status", "seal", "lineage long"):
        chain.run(*command.split(), code=3)


def test_a_lost_or_altered_stop_manifest_is_found(chain):
    manifest = chain.runs / "r1/stop.json"
    manifest.write_text(manifest.read_text().replace('"snapshot":"', '"snapshot":"0'))
    assert "another lock or snapshot" in chain.run("verify", code=3).stdout
    manifest.unlink()
    assert "is missing" in chain.run("verify", code=3).stdout


def test_only_the_ledger_the_objects_and_the_manifests_matter(chain):
    before = chain.status(), chain.segments("long")
    for path in [*chain.runs.iterdir(), *chain.runs.glob("r*/*")]:
        if not re.fullmatch(r"ledger.db|objects|r\d|stop.json", path.name):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert (chain.status(), chain.segments("long")) == before
    chain.go_on()
    chain.run("verify")


def test_the_format_page_is_enough_to_audit_a_workspace(chain):
    page = (Path(__file__).parents[2] / "docs/format.md").read_text()
    script = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    assert "jevctl" not in script

    def audit():
        return subprocess.run(["python", "-c", script], cwd=chain.runs, env=chain.env, capture_output=True).returncode

    assert audit() == 0
    tamper(chain, "DELETE FROM event WHERE seq = (SELECT max(seq) FROM event)")
    assert audit() == 1


def test_readers_name_a_ledger_that_lacks_its_first_event_or_holds_no_json(chain):
    tamper(chain, "DELETE FROM event WHERE seq = 1; UPDATE event SET data = '{' WHERE seq = 2")
    for command in ("status r1", "lineage long", "verify"):
        chain.run(*command.split(), code=3)
    assert chain.events()[0]["data"] == {"damaged": "{"}


def test_nothing_is_exported_past_a_damaged_fork(project, tmp_path):
    project.nodes["quick"] = {"train": ["sh", "-c", "echo > $JEVCTL_OUTPUT/out"]}
    project.start()
    project.go_on()
    project.go_on(snapshot="r1")
    (in_r2,) = (event["seq"] for event in project.events("search_ended") if event["data"]["ring"] == "r2")
    tamper(project, f"DELETE FROM event WHERE seq = {in_r2}")
    assert "is missing" in project.run("export", "--format=csv", "--out", tmp_path / "table.csv", code=3).stderr


def test_a_reader_sees_nothing_of_a_ring_that_was_locked_while_it_looked(project, monkeypatch, capsys):
    for name in ("early", "late"):
        before = History(Workspace(project.runs))  # in the end, as it was just before r2
        project.nodes[name] = {"train": ["sh", "-c", f"echo {name} > $JEVCTL_OUTPUT/out"]}
        project.start()
    assert before.ring().name == "r1"
    monkeypatch.setattr("jevctl.cli.watch.History", lambda _: before)
    (over := threading.Event()).set()
    follow(Workspace(project.runs), "r1", over)
    assert "early" in (told := capsys.readouterr().err) and "late" not in told


def test_a_damaged_cache_of_hashes_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "_SETTLED_NS", -(10**9))
    (data := tmp_path / "data").mkdir()
    (data / "file").write_text("content")
    hashes = fingerprint.FileHashes(cache := tmp_path / "cache")
    scanned, listing = hashes.scan_data(str(data))
    hashes.save()
    assert fingerprint.FileHashes(cache).unchanged(str(data)) == scanned
    whole = cache.read_bytes()
    for place, byte in enumerate(whole):
        cache.write_bytes(whole[:place] + bytes([byte ^ 1]) + whole[place + 1 :])
        hashes = fingerprint.FileHashes(cache)
        assert hashes.unchanged(str(data)) is None and hashes.scan_data(str(data))[1] == listing
