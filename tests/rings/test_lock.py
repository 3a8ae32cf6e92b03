import json
import os
import subprocess

import pytest
from projects import bare_python, eventually, states

SHOW = """
seen = {"files": sorted(str(path) for path in Path().rglob("*")), "env": dict(os.environ), "argv": sys.argv[1:]}
seen |= {"params": job.params(), "python": sys.executable}
for kind, folders in ("needs", job.needs()), ("assets", job.assets()):
    seen[kind] = {name: sorted(os.listdir(folder)) for name, folder in folders.items()}
(job.output() / "state.json").write_text(json.dumps(seen))
"""


def held_up(project, then):
    """A script that stores a checkpoint and waits for the file `go`."""
    return f"""
with job.checkpoint(1):
    pass
while not os.path.exists({str(project.root / "go")!r}):
    time.sleep(0.02)
{then}
(job.output() / "state.json").write_text("1")
"""


def change_under_the_ring(project, change, code):
    controller = project.spawn()
    eventually(lambda: project.processes() and project.events("checkpoint_stored"))
    change()
    project.write("go", "")
    assert controller.wait(60) == code
    return project.status()["nodes"]["node"]


def test_start_without_lock_changes_nothing_and_says_what_is_left_out(project):
    project.write(".env", "TOKEN=1")
    project.node("node", code=".")
    shown = project.run("start").stdout
    assert "1 training" in shown and "left out (may hold secrets): .env" in shown
    assert not project.runs.exists()


def test_an_ordinary_repository_is_frozen_as_git_sees_it(project):
    subprocess.run(["git", "init", "-q", project.root], check=True)
    files = "a.log keep.log wandb/x src/a.py src/a.tmp src/deep/b.tmp src/__pycache__/a.pyc logs/b.log notes/n private"
    for name in [*files.split(), ".env", ".env.local", "venv/pyvenv.cfg", "data/x", "words/x", "out/old"]:
        project.write(name, "")
    project.write(".gitignore", "\ufeff*.log\r\n!keep.log\r\nwandb/\r\n")
    project.write("src/.gitignore", "/*.tmp\n")
    project.write(".git/info/exclude", "private\n")
    project.config["train_inputs"] = "data"
    script = SHOW + "os.rename(job.output(), 'out')"
    project.node("node", script, code=".", exclude=["notes"], assets=["words"], output="out")
    project.start()
    expected = ".gitignore keep.log out src src/.gitignore src/a.py src/deep src/deep/b.tmp train.py"
    assert project.state("node")["files"] == expected.split()


def test_ignore_files_above_the_code_count_unless_they_ignore_all_of_it(project):
    subprocess.run(["git", "init", "-q", project.root.parent], check=True)
    project.write("../.gitignore", "project/\n")
    project.write(".gitignore", "*.log\n")
    project.write("node/run.log", "")
    project.node("node", SHOW)
    project.start()
    assert project.state("node")["files"] == ["train.py"]


def test_a_job_gets_the_protocol_and_no_credential(project):
    project.env |= {"AWS_SECRET_ACCESS_KEY": "hush", "HF_TOKEN": "hush", "https_proxy": "http://me:hush@127.0.0.1:9"}
    project.node("node", SHOW, env={"MODE": "fast", "WORKERS": 2}, train_seed=5, ablate=["b", "a"])
    project.start()
    env = project.state("node")["env"]
    assert [env[name] for name in ("MODE", "WORKERS", "JEVCTL_SEED", "JEVCTL_ABLATE")] == ["fast", "2", "5", "a,b"]
    assert not {"JEVCTL_INPUTS", "JEVCTL_RESUME"} & env.keys()
    assert env["HOME"].startswith(str(project.runs)) and not os.path.exists(env["TMPDIR"])
    assert not [file for file in project.runs.rglob("*") if file.is_file() and b"hush" in file.read_bytes()]


def test_a_sweep_makes_a_node_for_each_combination_and_can_be_needed_whole(project):
    project.node("all", SHOW, needs=["mlp"])
    project.node("mlp", SHOW, sweep={"lr": [0.1, 1], "act": ["a b"]}, params={"lr": 9, "wide": True})
    project.nodes["mlp"]["train"] = "python train.py --lr={lr} {act} {wide} {other} ${lr}"
    project.start()
    assert list(project.state("all")["needs"]) == ["mlp-lr=0.1,act=a_b", "mlp-lr=1,act=a_b"]
    seen = project.state("mlp-lr=0.1,act=a_b")
    assert seen["argv"] == ["--lr=0.1", "a b", "true", "{other}", "${lr}"]
    assert seen["params"] == {"lr": 0.1, "act": "a b", "wide": True}


def test_a_node_that_needs_a_failed_one_fails_and_the_failure_is_shown(project):
    project.node("first", "print('\\x1b[2Jthe [bold]cause', file=sys.stderr)\nsys.exit(3)")
    project.node("second", needs=["first"])
    done = project.run("start", "--lock", code=1)
    assert "| \\x1b[2Jthe [bold]cause" in done.stderr and "jevctl logs first" in done.stderr
    assert "needs first, which is failed" in done.stdout
    assert "\\x1b[2Jthe [bold]cause" in project.run("logs", "first").stdout


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("Path('weights').touch()", "left no file in JEVCTL_OUTPUT"),
        ("Path('weights').touch(); (job.output() / 'w').symlink_to('/etc/passwd')", "w is a link that leaves"),
        ("Path('weights').touch(); os.mkfifo(job.output() / 'w')", "w is a device, pipe or socket"),
        ("Path('weights').touch(); Path(os.environ['JEVCTL_CHECKPOINTS'], '1').touch(); time.sleep(300)", "a folder"),
    ],
)
def test_what_cannot_be_stored_fails_the_job_and_its_working_copy_is_kept(project, script, reason):
    project.node("node", script)
    node = project.start(code=1)["nodes"]["node"]
    assert node["state"] == "failed" and reason in node["reason"]
    assert (project.runs / "r1/jobs/1/own/work/weights").exists()


def test_edits_after_the_lock_reach_no_job(project):
    project.write("words/old", "")
    project.node("node", held_up(project, ""))
    project.node("later", SHOW, needs=["node"], assets=["words"])

    def edit():
        for name in ("later/train.py", "words/new", "jevctl.toml"):
            project.write(name, "broken [")

    change_under_the_ring(project, edit, code=0)
    assert project.state("later")["assets"] == {"words": ["old"]}


def test_data_that_changes_under_a_ring_voids_the_job_and_its_later_checkpoints(project):
    project.write("data/x", "first")
    project.config["train_inputs"] = "data"
    project.node("node", held_up(project, "with job.checkpoint(2):\n    pass"))
    node = change_under_the_ring(project, lambda: project.write("data/x", "other"), code=1)
    assert (node["state"], node["checkpoint"]["step"], node["weights"]) == ("interrupted", 1, None)
    assert "data changed under the ring: x" in node["reason"]


def test_touching_data_voids_nothing(project):
    project.write("data/x", "first")
    project.config["train_inputs"] = "data"
    project.node("node", held_up(project, ""))
    assert change_under_the_ring(project, lambda: project.write("data/x", "first"), code=0)["state"] == "done"


@pytest.mark.parametrize(("changed", "named"), [("library/lib/__init__.py", "editable lib"), ("RECORD", "package lib")])
def test_the_jobs_own_environment_is_fingerprinted_with_its_editable_sources(project, changed, named):
    python, site = bare_python(project.root / ".venv")
    project.write("library/lib/__init__.py", "")
    project.write(site / "lib.pth", str(project.root / "library"))
    project.write(site / "lib-1.dist-info/direct_url.json", json.dumps({"dir_info": {"editable": True}}))
    record = project.write(site / "lib-1.dist-info/RECORD", "lib.pth,sha256=a,1\n")
    project.node("node", held_up(project, "import lib"), train=f"{python.relative_to(project.root)} train.py")
    file = record if changed == "RECORD" else changed
    node = change_under_the_ring(project, lambda: project.write(file, "# data,sha256=b,1\n"), code=1)
    assert node["state"] == "interrupted" and named in node["reason"]


def test_a_command_is_resolved_through_a_shim_at_the_lock(project):
    python, _ = bare_python(project.root.parent / "real")
    project.write("../.pyenv/shims/python", f'#!/bin/sh\n[ -z "$JEVCTL_NODE" ] && exec {python} "$@"').chmod(0o755)
    project.env["PATH"] = f"{project.root.parent}/.pyenv/shims:/usr/bin:/bin"
    project.node("node", "subprocess.run(['jevctl', '--version'], check=True)\n" + SHOW)
    project.start()
    assert project.state("node")["python"] == project.segments("node")[0]["program"] == str(python)


def test_a_program_in_the_code_runs_from_the_frozen_copy(project):
    project.write("tool/run", '#!/bin/sh\necho "\\"$0\\"" > "$JEVCTL_OUTPUT/state.json"').chmod(0o755)
    project.nodes["node"] = {"code": "tool", "train": "./run"}
    assert states(project.start()) == {"node": "done"}
    assert project.state("node") == "./run"


def test_a_script_outside_the_code_is_refused_in_the_project_and_fingerprinted_elsewhere(project):
    writes = "import os; open(os.environ['JEVCTL_OUTPUT'] + '/state.json', 'w').write('{}')".format
    project.nodes["node"] = {"train": f"python -u {project.write('loose.py', writes(1))}"}
    assert "is not in the frozen code" in project.run("start", code=2).stderr
    project.nodes["node"] = {"train": f"python -u {project.write('../tools/far.py', writes(1))}"}
    project.start()
    project.write("../tools/far.py", writes(2))
    project.go_on()
    assert project.state("node") == 2


def test_jevctls_own_log_and_an_old_output_folder_change_no_key(project):
    project.write("out/old", "")
    project.write(".gitignore", "build\\\n!\n[z-a]\n")
    project.node("node", "Path('out/state.json').write_text(json.dumps(os.listdir('out')))", code=".", output="out")
    for _ in range(2):
        with (project.root / "run.log").open("a") as log:
            assert project.spawn(stdout=log, stderr=log).wait(60) == 0
    assert (project.state("node"), len(project.events("job_started"))) == ([], 1)
