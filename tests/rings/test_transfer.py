"""A snapshot as one file, continued in another workspace."""

import io
import json
import shutil
import tarfile
from random import Random

import pytest
from projects import COUNTER, PRELUDE, SCORER, Project, eventually, spoil, states
from searches import reviewing, searching

from jevctl.controller.core.succession import next_lock
from jevctl.controller.history import Replay
from jevctl.controller.snapshot_file import SnapshotFile
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError
from jevctl.ledger.bundle import Bundle, write_bundle
from jevctl.ledger.hashing import digest
from jevctl.ledger.intake import intake

pytestmark = pytest.mark.usefixtures("quick_start")

# Before it trains, it pays for a score in each ring, and repeats the call that its params name.
ASKER = """
Path("ask").mkdir()
Path("ask/state.json").write_text(json.dumps({"score": 0.1, "nonce": os.urandom(8).hex()}))
for id in job.params(ids=[None])["ids"]:
    try:
        print(job.score("ask", id=id))
    except job.ScoreError as error:
        print("refused", error.exit_code)
"""
INDISCREET = f"""
# the scorer's own source
print(answer := (job.truth() / "answer").read_text())
job.report(expected=answer)
{SCORER}
"""


@pytest.fixture
def elsewhere(tmp_path):
    """Makes a copy of a project in another folder, without its workspace."""
    made = []

    def copy(project):
        root = tmp_path / f"elsewhere-{len(made)}"
        shutil.copytree(project.root, root, ignore=shutil.ignore_patterns("runs"))
        made.append(other := Project(root))
        other.config = json.loads(json.dumps(project.config))
        other.nodes, other.budget = other.config["nodes"], other.config["budget"]
        return other

    yield copy
    for other in made:
        other.close()


@pytest.fixture(scope="module")
def plain(tmp_path_factory, quick_start):
    """A project whose first ring stopped at step 2 of 7, and that ring's file."""
    project = Project(tmp_path_factory.mktemp("plain") / "project")
    project.node("model", params={"steps": 7, "per_ring": 2})
    project.start()
    return project, export(project)


def export(project, *flags):
    file = project.root.parent / f"{project.root.name}-{len(list(project.root.parent.iterdir()))}.snapshot"
    project.run("export", "--format", "snapshot", "--out", file, *flags)
    return file


def state_of(project):
    replay = Replay(Workspace(project.runs))
    replay.catch_up()
    return replay.state


def rings_of(project, node):
    return [(each["ring"], each["imported"]) for each in project.segments(node)]


def assert_sound(project):
    project.run("gc")
    project.run("verify")


def test_after_the_workspace_is_deleted_the_chain_goes_on_with_its_lineage_quota_and_seeds(project, elsewhere):
    project.scored(INDISCREET)
    project.view("heldout", "guard")
    project.config |= {"train_inputs": "data/proxy"}
    project.config["scoring"]["quota"] = 2
    project.candidate("good", 0.7)
    project.candidate("slow", 0.9, ASKER + COUNTER, params={"steps": 5, "per_ring": 2})
    project.nodes["slow"]["secrets"], project.env["TOKEN"] = ["TOKEN"], "a-secret-of-the-node"
    project.start()
    before = project.go_on(), project.json("lineage", "slow")
    file, other, table = export(project), elsewhere(project), project.root.parent / "scores.csv"
    project.run("export", "--format", "csv", "--out", table)
    other.env = project.env
    shutil.rmtree(project.root)

    for hidden in b"the truth of", b"the scorer's own source", b"a-secret-of-the-node":
        assert hidden not in file.read_bytes() + table.read_bytes()
    assert "r3 would be locked, from r2" in other.run("continue", "--from", file, "--dry-run").stdout
    assert not other.runs.exists()

    status, lineage = other.go_on(snapshot=file), other.json("lineage", "slow")
    assert (status["ring"], status["result"]["winner"], status["result"]["guard"]["k"]) == ("r3", "slow", 3)
    state = other.state("slow", "proxy")
    assert (state["taken"], state["resumed_at"]) == ([0, 1, 2, 3, 4], [2, 4])
    assert lineage["quota"] == before[1]["quota"] == {"limit": 2, "spent": 2}
    assert other.run("logs", "slow").stdout.count("refused 4") == 1
    assert lineage["scores"][:2] == before[1]["scores"]
    for old, new in zip(before[1]["segments"], lineage["segments"][:2], strict=True):
        for job in (job for job in old["jobs"] if job["kind"] == "score"):
            job.update(logs=None, progress={})
        assert new == old | {"imported": old["ring"]}
    assert lineage["segments"][2]["snapshot_in"] == before[0]["snapshot"]
    assert not set(status["result"]["guard"]["seeds"]) & set(before[1]["exposed_seeds"])
    assert other.status("r2")["result"]["guard"] == before[0]["result"]["guard"]
    assert (other.runs / "r2/results/good/state.json").exists()
    other.run("export", "--format", "csv", "--out", table)
    assert_sound(other)


def test_no_fork_or_other_chain_is_escaped_and_none_of_their_content_travels(project, elsewhere):
    project.scored(margin=0.9, guard_samples=2)
    project.start()  # r1, which is exported
    project.view("second")
    project.config["train_inputs"] = "data/proxy"
    project.candidate("asker", 0.8, ASKER + COUNTER + "# only the fork has this", params={"ids": ["a", "b"]})
    failed = project.go_on("--restart", "asker")["result"]["guard"]  # r2, a fork
    assert (failed["passed"], failed["k"]) == (False, 1)
    first, second, other = export(project, "--ring", "r1"), export(project), elsewhere(project)
    assert b"only the fork has this" not in first.read_bytes() and b"only the fork has this" in second.read_bytes()

    other.nodes["asker"]["params"] = {"ids": ["a"]}
    second_view = other.config["views"].pop("second")
    assert other.go_on(snapshot=first)["result"]["guard"]["k"] == 2
    assert "'score': 0.1, 'remaining': 3" in other.run("logs", "asker").stdout  # the fork's id, answered free
    assert other.json("lineage", "asker")["quota"]["spent"] == 2
    assert_sound(other)

    # Dice that would draw the fork's seeds first.
    state, dice = state_of(other), Random()
    draws = iter([*failed["seeds"], 1 << 21, 1 << 22])
    dice.randrange = lambda *_: next(draws)
    assert next_lock(state, state.latest.project, None, None, {}, None, dice).guard_seeds == (1 << 21, 1 << 22)
    assert state.latest.lock.searched == state_of(project).latest.lock.searched
    (pair,) = state_of(project).failed_pairs
    assert state.failed_pairs[pair].startswith("r2@")

    # The fork itself arrives, and counts once.
    other.nodes["asker"]["params"] = project.nodes["asker"]["params"]
    other.config["views"]["second"], other.config["selection"]["margin"] = second_view, 0.0
    result = other.go_on(snapshot=second)["result"]
    assert (result["guard"], "failed the guard in r3" in result["reason"]) == (None, True)
    assert other.json("lineage", "asker")["quota"]["spent"] == 2
    assert not state_of(other).elsewhere
    assert_sound(other)


def test_it_joins_rings_of_the_same_names_comes_twice_and_goes_on_to_a_third_workspace_and_back(plain, elsewhere):
    source, file = plain
    other = elsewhere(source)
    other.node("own", "(job.output() / 'weights').write_text('of an unrelated chain')")
    other.start()
    del other.nodes["own"]
    assert "Imported r1 as r2." in other.run("continue", "--from", file).stderr
    assert "here already, as r2" in other.run("continue", "--from", file).stderr
    assert rings_of(other, "model") == [("r2", "r1"), ("r4", None)]
    assert len(other.events("snapshot_imported")) == 1
    assert_sound(other)

    second, third = export(other), elsewhere(other)
    assert b"of an unrelated chain" not in second.read_bytes()
    third.run("continue", "--from", second, "--detach")
    eventually(lambda: third.status()["state"] == "sealed")
    assert rings_of(third, "model") == [("r1", "r1"), ("r2", "r4"), ("r3", None)]

    other.run("gc", "--keep-rings", 1)
    assert states(other.go_on(snapshot=export(third))) == {"model": "done"}
    assert rings_of(other, "model") == [("r2", "r1"), ("r4", None), ("r5", "r3"), ("r6", None)]
    state = other.state("model")
    assert (state["taken"], state["resumed_at"]) == (list(range(7)), [2, 4, 6])
    assert_sound(other)


ENGINEER = """
Path("PLAN.md").write_text("my plan")
source = Path("predict.py").read_text()
Path("predict.py").write_text(source.replace("'score': 0.", "'score': 0.9"))
(job.output() / "transcript").write_text(f"the words of an engineer in {os.environ['JEVCTL_NODE']}")
job.report(cost=1.5)
"""
REVIEW = "(job.output() / 'review.json').write_text(json.dumps({'accept': True, 'reasons': ['sound']}))"


def test_a_search_goes_on_under_other_ring_names_with_its_nodes_reviews_and_cost(project, elsewhere):
    project.scored()
    project.view("heldout", "guard")
    project.write("prompt.md", "Do better.")
    project.budget["max_nodes"] = 1
    other = elsewhere(project)
    other.start()
    project.config["engineer"] = {"prompt": "prompt.md", "command": ["python", "-c", PRELUDE + ENGINEER]}
    project.config["review"] = {"command": ["python", "-c", PRELUDE + REVIEW]}
    before = project.start()
    project.go_on()  # stays behind, but what it cost counts
    other.config, other.nodes = project.config, project.nodes

    made = before["result"]["winner"]
    assert made != "base" and made in other.go_on(snapshot=export(project, "--ring", "r1"))["nodes"]
    assert other.status("r2")["result"]["guard"] == before["result"]["guard"]
    (old,), (new, _) = project.segments(made, "--ring", "r1"), other.segments(made)
    assert (new["ring"], new["engineers"], new["reviews"]) == ("r2", old["engineers"], old["reviews"])
    assert old["reviews"] and other.status("r2")["leaderboard"] == before["leaderboard"]
    assert state_of(other).latest.lock.cost == 3.0
    assert list(state_of(other).latest.project.grown) == ["n1", "n3"]  # n2, and its quota, belong to the fork
    assert_sound(other)
    assert made in (other.fetch(new["engineers"][0]["transcript"]) / "transcript").read_text()
    assert [ring.name for ring in SnapshotFile(export(other)).history] == ["r2", "r3"]


def test_a_review_that_a_fork_gave_still_holds(plain, project, elsewhere):
    searching(project, max_nodes=1)
    project.start()
    del project.config["engineer"]
    reviewing(project, "job.rule(False, os.urandom(8).hex())")
    rejected = project.go_on()["nodes"]["n1"]["reason"]
    project.go_on(snapshot="r1")  # reuses the review of r2, which stays behind
    other = elsewhere(project)
    shutil.copytree(plain[0].runs, other.runs)  # so that the rings are renamed
    assert other.go_on(snapshot=export(project))["nodes"]["n1"]["reason"] == rejected


def test_a_refused_lock_imports_nothing_and_a_crash_amid_an_import_is_recovered(plain, elsewhere):
    source, file = plain
    other = elsewhere(source)
    other.nodes["model"]["train_seed"] = 1
    assert "train_seed: from 0 to 1" in other.run("continue", "--from", file, code=4).stderr
    assert not (other.runs / "ledger.db").exists() and not list(other.runs.glob("objects/*"))

    other.nodes["model"]["train_seed"] = 0
    (other.runs / "r2").mkdir()  # stops it after the import
    other.run("continue", "--from", file, code=3)
    (other.runs / "r2").rmdir()
    shutil.rmtree(other.runs / "r1")  # as before the stop manifests were written
    assert other.status()["state"] == "crashed"
    assert other.json("recover")["snapshot"] == source.status()["snapshot"]
    other.run("verify")


def test_a_sealed_ring_is_exported_while_the_next_runs(plain, elsewhere):
    other = elsewhere(plain[0])
    shutil.copytree(plain[0].runs, other.runs)
    other.node("endless", params={"steps": 10**6, "pause": 0.1})
    other.spawn("continue", "--from", "last")
    other.await_step("endless")
    written = SnapshotFile(export(other))
    assert [ring.name for ring in written.history] == ["r1"]
    assert [tally.ring for tally in written.contents.tallies] == ["r2"]


def test_a_webhook_address_travels_only_when_asked_to_and_is_shown_nowhere(plain, elsewhere, tmp_path):
    other = elsewhere(plain[0])
    other.config["notify"] = {"webhook": "http://127.0.0.1/a-credential", "on": []}
    other.go_on(snapshot=plain[1])
    writing = "export", "--format", "snapshot", "--out", tmp_path / "file"
    refusal = other.run(*writing, code=2).stderr
    assert "the [notify] address of r2" in refusal and "--with-addresses" in refusal and "a-credential" not in refusal
    assert not (tmp_path / "file").exists()
    assert "holds the [notify] address of r2" in other.run(*writing, "--with-addresses").stderr
    assert "only for --format snapshot" in other.run(*writing, "--with-addresses", "--format", "csv", code=2).stderr
    assert not other.run(*writing, "--ring", "r1").stderr
    compared = other.run("diff", "r1", "r2").stdout
    assert "notify.webhook" in compared and "a-credential" not in compared


def test_a_damaged_workspace_or_a_wrong_place_leaves_no_file(plain, elsewhere, tmp_path):
    other = elsewhere(plain[0])
    shutil.copytree(plain[0].runs, other.runs)
    assert "there is no file" in other.run("continue", "--from", "missing.snapshot", code=2).stderr
    for taken in "runs/file", "jevctl.toml", "model":
        other.run("export", "--format", "snapshot", "--out", taken, code=2)
    spoil(other.file_of(other.segments("model")[0]["checkpoint"]["hash"]))
    (out := tmp_path / "out").mkdir()
    other.run("export", "--format", "snapshot", "--out", out / "file", code=3)
    assert not list(out.iterdir())


def test_a_cut_or_a_changed_byte_is_found_wherever_it_is(plain, tmp_path):
    whole, file = plain[1].read_bytes(), tmp_path / "file"
    places = {*range(0, len(whole), 211), *range(0, len(whole), 512), len(whole) - 1}
    changed = (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places)
    for damaged in (*(whole[:at] for at in places), *changed, whole + b"\0"):
        file.write_bytes(damaged)
        with pytest.raises(IntegrityError):
            SnapshotFile(file)


def remade(file, folder, old=b"", new=b"", without=None):
    """The file with some text replaced in an object or its events, and with its own hashes made good again."""
    bundle, workspace = Bundle(file), Workspace(folder / "scratch-workspace")
    workspace.create()
    objects, about, changes = [bundle.read(hash) for hash in bundle.places], bundle.about, [(old, new)] * bool(old)
    for old, new in changes:
        changes += [(digest(o).encode(), digest(o.replace(old, new)).encode()) for o in objects if old in o]
        objects, about = [each.replace(old, new) for each in objects], about.replace(old, new)
    with intake(workspace.store) as batch:
        hashes = {batch.add_bytes(each) for each in objects if not (without and without in each)}
    write_bundle(folder / "remade", about, workspace.store, hashes)
    return folder / "remade"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"old": b" state.json\n", "new": b" ../state.json\n"}, "leaves the tree"),
        ({"old": b" state.json\n", "new": b" /state.json\n"}, "leaves the tree"),
        ({"old": b" state.json\n", "new": b" state.json\nlink ../x 0 up\n"}, "link that leaves"),
        ({"old": b" state.json\n", "new": b" state.json\ndir - 0 t\nlink .. 0 t/u\nlink t/u/.. 0 v\n"}, "that leaves"),
        ({"old": b" state.json\n", "new": b" state.json\nlink . 0 t\ndir - 0 t\n"}, "a path twice"),
        ({"old": b'"model"', "new": b'"../model"'}, "would leave its folder"),
        ({"old": b'"job":1,"checkpoint":{"step":2', "new": b'"job":1,"checkpoint":{"step":3'}, "do not agree"),
        ({"old": b'null}},"visits"', "new": b'"x"}},"visits"'}, "do not agree"),
        ({"old": b'"job":1,"checkpoint"', "new": b'"job":9,"checkpoint"'}, "do not fit together"),
        ({"without": b'"resumed_at": [], "nonce": "'}, "lacks 'state.json'"),
    ],
)
def test_a_file_whose_hashes_hold_is_still_refused_for_what_it_says(plain, tmp_path, change, said):
    with pytest.raises(IntegrityError, match=said):
        SnapshotFile(remade(plain[1], tmp_path, **change))


def test_a_bad_file_exits_3_and_writes_nothing(plain, elsewhere, tmp_path):
    source, file = plain
    assert remade(file, tmp_path).read_bytes() == file.read_bytes()
    cut, added = tmp_path / "cut", tmp_path / "added"
    cut.write_bytes(file.read_bytes()[:-2000])
    shutil.copy(file, added)
    with tarfile.open(added, "a") as archive:
        archive.addfile(tarfile.TarInfo("../escaped"), io.BytesIO())
    leaving = remade(file, tmp_path, b" state.json\n", b" ../escaped\n")

    other = elsewhere(source)
    before = sorted(tmp_path.rglob("*"))
    for bad, said in (cut, "cut short"), (added, "more than its index lists"), (leaving, "leaves the tree"):
        assert said in other.run("continue", "--from", bad, code=3).stderr
    assert sorted(tmp_path.rglob("*")) == before
