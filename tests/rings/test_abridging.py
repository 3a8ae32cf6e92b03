import csv
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from projects import Project, states

from jevctl.controller.history import Replay
from jevctl.controller.workspace import Workspace
from jevctl.ledger.writer import LedgerWriter

COPY = ["sh", "-c", 'cp "$JEVCTL_PARAMS" "$JEVCTL_OUTPUT/state.json"']


@pytest.fixture
def chain(project):
    """Three rings, of which only the first has work to do."""
    project.write("code/nothing", "")
    project.nodes |= {name: {"code": "code", "train": COPY, "params": {name: 1}} for name in ("early", "quiet", "late")}
    project.start()
    project.go_on()
    project.go_on()
    return project


def recorded(project, ring):
    status, events = project.status(ring), [each["data"] for each in project.events() if each["data"]["ring"] == ring]
    return json.dumps(events) + "".join(project.object(status[each]).read_text() for each in ("lock", "snapshot"))


def test_a_ring_repeats_nothing_of_a_node_that_it_only_hands_on(chain):
    weights = chain.status("r1")["nodes"]["quiet"]["weights"]
    assert weights in recorded(chain, "r1") and weights not in recorded(chain, "r3")
    assert '"quiet"' not in recorded(chain, "r3")
    assert chain.status()["nodes"]["quiet"] == chain.status("r2")["nodes"]["quiet"]
    assert [each["weights"] for each in chain.segments("quiet")] == [{"default": weights}] * 3


def test_edits_removals_and_forks_come_out_whole(chain):
    early = chain.nodes.pop("early")
    chain.nodes["quiet"]["params"]["quiet"] = True  # which Python takes for equal to 1
    assert list(chain.go_on()["nodes"]) == ["quiet", "late"]
    assert chain.state("quiet")["quiet"] is True
    chain.nodes["early"] = early
    chain.go_on()
    chain.go_on(snapshot="r2")
    assert [list(chain.status(ring)["nodes"]) for ring in ("r3", "r5", "r6")] == [
        ["early", "quiet", "late"],
        *[["quiet", "late", "early"]] * 2,
    ]
    assert [each["ring"] for each in chain.segments("early", "--ring", "r5")] == ["r1", "r2", "r3", "r5"]
    assert [repr(each["params"]["quiet"]) for each in chain.segments("quiet")] == ["1", "1", "True"]
    chain.run("export", "--format", "csv", "--ring", "r4", "--out", table := chain.root.parent / "table.csv")
    assert {row["node"] for row in csv.DictReader(table.open())} == {"early", "quiet", "late"}
    chain.run("verify")


def test_gc_keeps_what_a_kept_ring_only_inherits(chain):
    lost = chain.segments("late")[-1]["weights"]["default"]
    chain.nodes["late"]["params"]["late"] = 2
    chain.go_on()
    chain.go_on()
    chain.run("gc", "--keep-rings", 1, "--weights")
    assert chain.state("quiet") == {"quiet": 1} and not chain.object(lost).exists()
    chain.run("verify")


def test_weights_that_another_chain_made_travel_with_a_snapshot(chain, tmp_path):
    chain.start()
    chain.go_on()
    chain.run("export", "--format", "snapshot", "--out", file := tmp_path / "chain.tar")
    shutil.copytree(chain.root, tmp_path / "elsewhere", ignore=shutil.ignore_patterns("runs"))
    elsewhere = Project(tmp_path / "elsewhere")
    elsewhere.go_on(snapshot=file)
    assert elsewhere.state("quiet") == {"quiet": 1} and not elsewhere.events("job_started")


def test_a_history_that_came_in_pieces_can_be_handed_on(chain, tmp_path):
    chain.start()
    chain.go_on()
    second, third = (
        Project(shutil.copytree(chain.root, tmp_path / name, ignore=shutil.ignore_patterns("runs"))) for name in "bc"
    )
    for ring in "r4", "r1", "r5":  # so the maker of the weights is known first from afar, and then by its own name
        chain.run("export", "--format", "snapshot", "--ring", ring, "--out", file := tmp_path / f"{ring}.tar")
        second.go_on(snapshot=file)
    second.run("export", "--format", "snapshot", "--out", file := tmp_path / "all.tar")
    assert states(third.go_on(snapshot=file))["quiet"] == "done"


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM event WHERE seq = (SELECT min(seq) FROM event WHERE type = 'outputs_reused')",
        "UPDATE event SET type = 'cost_reported' WHERE seq = (SELECT min(seq) FROM event WHERE type = 'ring_settled')",
        "UPDATE event SET data = replace(data, 'quiet', 'loud') WHERE seq = 1",
    ],
)
def test_no_status_is_built_on_a_damaged_earlier_ring(chain, harm):
    with closing(sqlite3.connect(chain.runs / "ledger.db")) as ledger:
        ledger.executescript(f"DROP TRIGGER event_no_update; DROP TRIGGER event_no_delete; {harm}")
    assert "the ledger is damaged" in chain.run("status", code=3).stderr


def test_an_event_of_another_version_is_refused_by_name(chain):
    (replay := Replay(workspace := Workspace(chain.runs))).catch_up()
    with closing(LedgerWriter(workspace.ledger.path, replay.head)) as writer:
        writer.append([("ring_settled", '{"ring": "r3"}')])
    for command in "status", "verify":
        assert "(ring_settled) is in a form" in chain.run(command, code=2).stderr
