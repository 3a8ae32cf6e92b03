"""A fault at each durable write of a chain. A seeded sample runs by default, and all with CRASH_POINTS=all."""

import json
import os
import random
import shutil
import signal
from itertools import count

import pytest
from durability.chain import COMMANDS, events, lay_out
from projects import Project

EVERY_POINT = os.environ.get("CRASH_POINTS") == "all"
SAMPLE = 4
EXIT_CODES = {"kill": {-signal.SIGKILL}, "full": {0, 1}, "brief": {0, 1}}


def outcome(rig, root):
    rig.succeed(root, "verify")
    lineage = json.loads(rig.succeed(root, "lineage", "model", "--json").stdout)
    return {
        "weights": lineage["segments"][-1]["weights"],
        "spent": lineage["quota"]["spent"],
        "ran": sorted((root / "ran").read_text().splitlines()),
        "result": (root / "runs/r2/results/model/score.json").read_text(),
        "states": [event["nodes"]["model"]["state"] for event in events(root, "ring_settled")],
    }


def finish(rig, root):
    """As a person would."""
    locked = (root / "runs/ledger.db").exists() and events(root, "ring_locked")
    if locked:
        rig.succeed(root, "verify")  # valid even before it is recovered
        rig.succeed(root, "recover")
    for command in list(COMMANDS.values())[len(locked or ()) :]:
        rig.succeed(root, *command)


@pytest.fixture(scope="module")
def undisturbed(rig, tmp_path_factory):
    """The project before each ring, each ring's number of durable writes, and what the chain comes to."""
    folder = tmp_path_factory.mktemp("undisturbed")
    root, before, writes = lay_out(folder / "project"), {}, {}
    for ring, command in COMMANDS.items():
        before[ring] = shutil.copytree(root, folder / ring, symlinks=True)
        writes[ring] = rig.succeed(root, *command, fault="none").durable_writes
    expected = outcome(rig, root)
    assert (expected["spent"], expected["states"]) == (2, ["carried_over", "done"])
    assert len(set(expected["ran"])) == len(expected["ran"]) == 8
    return before, writes, expected


@pytest.mark.parametrize("ring", COMMANDS)
@pytest.mark.parametrize("fault", EXIT_CODES)
def test_the_chain_comes_to_the_same_end_after_a_fault_at_any_write(rig, undisturbed, tmp_path, fault, ring):
    before, writes, expected = undisturbed
    # Commits are grouped as the threads happen to meet, so a ring's number of writes varies a little.
    points = count(1) if EVERY_POINT else random.Random(fault + ring).sample(range(1, 100), SAMPLE)
    struck, failures = 0, []
    for point in points:
        point = point if EVERY_POINT else 1 + point * writes[ring] // 100
        root = shutil.copytree(before[ring], tmp_path / str(point), symlinks=True)
        run = rig.run(root, *COMMANDS[ring], fault=fault, point=point)
        if EVERY_POINT and not run.was_struck and point > writes[ring]:
            break
        struck += run.was_struck
        try:
            assert run.code in (EXIT_CODES[fault] if run.was_struck else {0}), run.stderr
            assert "Traceback" not in run.stderr and "damaged" not in run.stderr, run.stderr
            finish(rig, root)
            assert outcome(rig, root) == expected
        except AssertionError as error:
            failures.append(f"at write {point}, in {root}: {error}")
            print(failures[-1], flush=True)
            Project(root).close()
        else:
            shutil.rmtree(root, ignore_errors=True)
    print(f"{fault} in {ring}: {struck} points, {len(failures)} failed")
    assert struck and not failures
