import pytest

GOOD = '[budget]\nduration = "1m"\n[nodes.a]\ncode = "code"\ntrain = "python train.py"\n'
SCORED = GOOD + 'predict = "true"\n[scoring]\ncode = "scorer"\ncommand = "true"\n'
SCORED += '[views.v]\ninputs = "data"\ntruth = "truth"\n'


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (GOOD.replace("duration", "durration"), ["budget.durration", "Did you mean duration?"]),
        (GOOD.replace('"1m"', "60"), ["budget.duration", "90s"]),
        (GOOD.replace('"1m"', "1m"), ["line 2", "quotes"]),
        (GOOD.replace('"1m"', '"1m"\nnode_tail = "1m"'), ["budget.duration", "node_tail"]),
        (GOOD.replace('"1m"', '"1m"\nslots = 0'), ["budget.slots", "greater than or equal to 1"]),
        (GOOD.split("[nodes")[0], ["nodes: is required"]),
        (GOOD.replace('"code"', '"nowhere"'), ["nodes.a.code", "no folder nowhere"]),
        (GOOD.replace('"code"', '"linked"'), ["nodes.a.code", "out is a link that leaves", "exclude"]),
        (GOOD.replace("python", "pyhton"), ["nodes.a.train", "cannot find the program pyhton"]),
        (GOOD.replace("train.py", "train.py > log"), ["nodes.a.train", "sh -c"]),
        (GOOD.replace("train.py", "train.py >log 2>&1"), ["nodes.a.train", "sh -c"]),
        (GOOD.replace('"1m"', '"99999999h"'), ["budget.duration", "a year"]),
        ('train_inputs = "~nobody-at-all/x"\n' + GOOD, ["train_inputs", "no folder"]),
        (GOOD.replace("train.py", "'train.py"), ["nodes.a.train", "quot"]),
        (GOOD.replace("nodes.a", 'nodes."../a"'), ["cannot be a name"]),
        (GOOD + 'exclude = ["*.py"]', ["train.py is not in the frozen code"]),
        (GOOD + 'needs = ["b"]', ["nodes.a.needs", "no node b"]),
        (GOOD + 'needs = ["a"]', ["nodes.a.needs", "circle"]),
        (GOOD + 'output = "../x"', ["nodes.a.output", "relative path"]),
        (GOOD + "params = { clip = inf }", ["nodes.a.params", "inf"]),
        (GOOD + "sweep = { lr = [1, 1] }", ["nodes.a.sweep", "repeated"]),
        (GOOD + f"sweep = {{ a = {[*range(200)]}, b = {[*range(200)]} }}", ["more than 10,000 nodes"]),
        (GOOD + 'assets = ["hf://a/b/c/d"]', ["nodes.a.assets", "ORG/NAME"]),
        (GOOD + 'env = { JEVCTL_SEED = "1" }', ["nodes.a.env", "JEVCTL_SEED"]),
        ('train_inputs = "."\n' + GOOD, ["train_inputs", "holds the workspace"]),
        (GOOD.replace("train =", "predict ="), ["nodes.a", "no [scoring]"]),
        (SCORED.replace('"truth"', '"data/inner"'), ["views.v.truth", "overlaps views.v.inputs"]),
        (SCORED.replace('"scorer"', '"."'), ["scoring.code", "folder of its own"]),
        (SCORED.replace('truth = "truth"', ""), ["views.v.truth", "is required"]),
        (SCORED + 'role = "guard"', ["no search view"]),
        (SCORED + 'rol = "guard"', ["views.v.rol", "Did you mean role?"]),
        (SCORED + '[selection]\nbaseline = "b"', ["selection.baseline", "no node b"]),
        (SCORED + "[selection]\nguard_samples = 1", ["selection.guard_samples", "2"]),
        (SCORED + "[selection.cold_start]\ntolerence = 1", ["Did you mean tolerance?"]),
        ('workspace = "."\n' + GOOD, ["workspace", "folder of its own"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_wrong_setting_is_named_with_its_fix_and_nothing_is_recorded(project, config, words):
    project.write("code/train.py", "")
    for folder in ("scorer", "truth", "data/inner"):
        project.write(f"{folder}/x", "")
    project.write("linked/train.py", "").with_name("out").symlink_to("/tmp")
    project.write("jevctl.toml", config)
    said = project.run("start", "--lock", code=2).stderr
    assert all(word in said for word in words), said
    assert not list(project.runs.glob("objects/*")) and not (project.runs / "ledger.db").exists()


def test_a_file_saved_on_windows_locks_the_same_nodes(project):
    project.write("code/train.py", "")
    project.write("jevctl.toml", GOOD)
    clean = project.json("start")["would_lock"]["project"]
    project.write("jevctl.toml", "\ufeff" + GOOD.replace("\n", "\r\n"))
    assert project.json("start")["would_lock"]["project"] | {"config": clean["config"]} == clean


def test_code_past_the_limit_is_refused_before_it_is_read(project):
    project.node("a")
    with project.write("a/huge.bin", "").open("wb") as file:
        file.truncate(1 << 40)
    assert "huge.bin it is over the limit" in project.run("start", code=2).stderr


def test_commands_name_what_they_cannot_find(project):
    assert "jevctl init" in project.run("status", code=2).stderr
    project.write("data/x", "only here")
    project.config["train_inputs"] = "data"
    project.node("short")
    for command in ("status", "seal", "verify", "log", "recover", "continue --from last"):
        assert "jevctl start --lock" in project.run(*command.split(), code=2).stderr
    status = project.start()
    (segment,) = project.segments("short")
    for command, cause in {
        "lineage shrot": "Did you mean short?",
        "logs shrot": "Did you mean short?",
        "status r7": "no ring r7",
        "verify r7": "no snapshot r7",
        "continue --from r7": "no snapshot r7",
        "continue --from last --restart shrot": "Did you mean short?",
        "get xyz new": "not a hash",
        f"get {'0' * 64} new": "nothing is stored",
        f"get {status['snapshot']} new": "not a tree",
        f"get {segment['inputs']} new": "hashed in place",
        f"get {segment['code']} data": "exists already",
        "init scirpt new": "Did you mean script?",
        "init script": "exists already",
        "-C nowhere status": "no folder nowhere",
    }.items():
        assert cause in project.run(*command.split(), code=2).stderr
    assert project.status()["ring"] == "r1" and not (project.root / "new").exists()


def test_a_workspace_can_move_and_commands_work_from_below_the_project(project):
    project.config["workspace"] = "../else where"
    project.node("short")
    project.start()
    assert project.json("-C", "short", "status")["state"] == "sealed"
    assert (project.root.parent / "else where/ledger.db").exists() and not project.runs.exists()
