import json
import os
import shutil
import socket
import subprocess
import tempfile

import pytest
from projects import SCRIPTS, bare_python, states

from jevctl.supervisor import confine
from jevctl.supervisor.output import Log

pytestmark = pytest.mark.skipif(not confine.landlock_abi(), reason="this kernel has no Landlock")
needs_namespaces = pytest.mark.skipif(not confine.namespaces_work(network=False), reason="no namespaces here")

TRY = """
def works(act, path):
    try:
        act(path)
    except OSError:
        return False
    return True

acts = {"read": lambda path: open(path).close(), "list": os.listdir, "write": lambda path: open(path, "a").close()}
allowed = [f"{act} {path}" for act, path in job.params()["tries"] if works(acts[act], os.path.expandvars(path))]
(job.output() / "state.json").write_text(json.dumps(allowed))
"""


def tries(**by_act):
    return {"tries": [[act, str(path)] for act, paths in by_act.items() for path in paths]}


def test_a_candidate_reads_and_writes_only_what_is_its_own(project, tmp_path):
    project.scored()
    project.view("heldout", "guard")
    project.node("other", "time.sleep(1)\n(job.output() / 'w').touch()")
    project.write(".git/config", ""), project.write("../notes", ""), project.write("../elsewhere/linked", "")
    (project.root / "data/proxy/link").symlink_to(tmp_path / "elsewhere/linked")
    root, runs = project.root, project.runs
    read = [
        root / name
        for name in ("truth/proxy/answer", "scorer/score.py", "data/heldout/name", ".git/config", "../notes")
    ]
    read += [runs / "ledger.db", "$JEVCTL_INPUTS/link", "$JEVCTL_NEEDS/other/w", f"/proc/{os.getpid()}/environ"]
    write = [
        "$JEVCTL_INPUTS/name",
        "$JEVCTL_NEEDS/other/w",
        "$JEVCTL_WRAP_UP",
        root / "new",
        tmp_path / "new",
        "$HOME/x",
        "$TMPDIR/x",
    ]
    params = tries(read=read, list=[root, root / "truth/proxy", runs / "objects", runs / "r1/jobs"], write=write)
    project.node("nosy", TRY, params=params, needs=["other"])
    project.start()
    assert project.state("nosy", "proxy") == [
        "read $JEVCTL_INPUTS/link",
        "read $JEVCTL_NEEDS/other/w",
        "write $HOME/x",
        "write $TMPDIR/x",
    ]
    assert "confined, network open" in project.run("lineage", "nosy").stdout


def test_a_job_cannot_spoil_the_weights_that_it_is_lent_without_a_copy(project):
    project.node("first")
    script = """
    file = job.needs()["first"] / "state.json"
    spoiled = subprocess.run(f"chmod u+w {file}; echo x >> {file} || truncate -s 0 {file}", shell=True).returncode == 0
    (job.output() / "state.json").write_text(json.dumps([file.stat().st_nlink > 1, spoiled]))
    """
    project.node("second", script, needs=["first"])
    project.start()
    assert project.state("second") == [confine.landlock_abi() >= confine.TRUNCATION_ABI, False]
    project.run("verify")


def test_grants_add_paths_but_never_the_truth_and_no_scorer_writes_to_them(project, tmp_path):
    leak = "subprocess.run('cp $JEVCTL_TRUTH/answer {}', shell=True)\n".format
    shm = f"/dev/shm/{os.urandom(8).hex()}"
    project.scored(leak(tmp_path / "shared") + leak(shm) + "(job.output() / 'score.json').write_text('{\"score\": 1}')")
    project.write("../shared/old", "")
    project.config["sandbox"] = {"read": [".."], "write": ["../shared"]}
    read = [project.root / "jevctl.toml", project.root / "truth/proxy/answer", project.runs / "ledger.db"]
    project.node("nosy", TRY, params=tries(read=read, write=[tmp_path / "shared/new"]))
    project.start()
    assert project.state("nosy", "proxy") == [f"read {read[0]}", f"write {tmp_path}/shared/new"]
    assert sorted(os.listdir(tmp_path / "shared")) == ["new", "old"] and not os.path.exists(shm)
    project.config["sandbox"] = {"read": ["truth/proxy"]}
    assert "stays hidden" in project.run("start", code=2).stderr


def test_a_link_from_the_inputs_to_the_truth_is_refused(project):
    project.scored()
    (project.root / "data/proxy/peek").symlink_to(project.root / "truth/proxy/answer")
    assert "overlaps views.proxy.inputs" in project.run("start", code=2).stderr


@pytest.mark.parametrize(
    ("script", "hint"),
    [
        ("open('{root}/notes')", "[sandbox] read"),
        ("open('{root}/new', 'w')", "[sandbox] write"),
        ("sys.exit(subprocess.run(['cat', '{root}/truth/proxy/answer']).returncode)", "no setting grants"),
    ],
)
def test_a_denied_path_is_explained(project, script, hint):
    project.scored()
    project.write("notes", "")
    project.node("node", script.format(root=project.root))
    reason = project.start()["nodes"]["node"]["reason"]
    assert f"denied {project.root}/" in reason and hint in reason


def test_an_environment_and_an_editable_package_in_the_project_work_but_hide_what_they_hold(project):
    project.scored()
    python, site = bare_python(project.root / ".venv")
    project.write("lib/__init__.py", "")
    project.write("lib/part.py", "")
    (project.root / "truth/proxy").rename(project.root / "lib/labels")
    (project.root / "scorer").rename(project.root / "lib/scorer")
    project.config["views"]["proxy"]["truth"], project.config["scoring"]["code"] = "lib/labels", "lib/scorer"
    project.write(site / "installed.py", "")
    project.write(site / "lib.pth", str(project.root))
    project.write(site / "lib-1.dist-info/direct_url.json", json.dumps({"dir_info": {"editable": True}}))
    project.write(site / "lib-1.dist-info/RECORD", "lib.pth,sha256=a,1\n")
    read = [project.root / name for name in ("lib/labels/answer", "lib/scorer/score.py", "jevctl.toml")]
    params = tries(read=read, list=[project.root / "lib/labels"])
    project.node("node", "import installed, lib.part\n" + TRY, train=f"{python} train.py", params=params)
    project.start()
    assert project.state("node", "proxy") == []


def test_cached_models_are_lent_and_cached_data_sets_and_tokens_are_not(project, tmp_path):
    project.env["HF_HOME"] = str(home := tmp_path / "hf")
    files = ["hub/models--a--b/snapshots/1/config.json", "hub/datasets--a--b/snapshots/1/test.csv", "token"]
    for name in files:
        project.write(home / name, "")
    places = [f"{top}/{name}" for top in (home, "$HOME/.cache/huggingface") for name in files]
    project.node("node", TRY, params=tries(read=places))
    project.start()
    assert project.state("node") == [f"read {places[0]}", f"read {places[3]}"]


def test_torchrun_data_loader_workers_and_a_hub_model_work_with_no_setting(project):
    from huggingface_hub import snapshot_download

    snapshot_download(name := "sentence-transformers/all-MiniLM-L6-v2", allow_patterns=["config.json", "*.safetensors"])
    script = f"""
    import torch, transformers
    torch.distributed.init_process_group("gloo")
    total = sum(torch.utils.data.DataLoader(torch.ones(8), batch_size=2, num_workers=1)).sum()
    torch.distributed.all_reduce(total)
    if torch.distributed.get_rank() == 0:
        width = transformers.AutoModel.from_pretrained({name!r}).config.hidden_size
        (job.output() / "state.json").write_text(json.dumps([total.item(), width]))
    torch.distributed.barrier()
    """
    launch = (
        "torchrun --nproc-per-node 2 --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1 train.py"
    )
    project.node("node", script, train=launch, env={"GLOO_SOCKET_IFNAME": "lo"})
    project.start()
    assert project.state("node") == [16, 384]


@pytest.mark.parametrize("network", [True, pytest.param(False, marks=needs_namespaces)])
def test_the_network_is_open_unless_the_project_closes_it_and_loopback_stays(project, network):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"""
        import socket
        own = socket.create_server(("127.0.0.1", 0))
        reached = [socket.socket().connect_ex(place) == 0 for place in ({server.getsockname()}, own.getsockname())]
        (job.output() / "state.json").write_text(json.dumps(reached))
        """
        project.config["sandbox"] = {"network": network}
        project.node("node", script)
        project.start()
    assert (project.state("node"), project.segments("node")[0]["network"]) == ([network, True], network)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace, to take Landlock away")
def test_a_host_that_cannot_confine_refuses_truth_until_the_sandbox_is_turned_off(project):
    def without_landlock():
        project.save()
        call = "landlock_create_ruleset"
        inject = ["strace", "-o", os.devnull, "-e", f"trace={call}", "-e", f"inject={call}:error=ENOSYS"]
        command = [*inject, f"{SCRIPTS}/jevctl", "start", "--lock"]
        return subprocess.run(command, cwd=project.root, env=project.env, capture_output=True, text=True)

    project.scored()
    refusal = without_landlock()
    assert refusal.returncode == 2 and "enabled = false" in refusal.stderr
    project.config["sandbox"] = {"enabled": False}
    assert without_landlock().returncode == 0
    assert "not confined" in project.run("lineage", "base").stdout


@needs_namespaces
def test_an_ordinary_user_is_confined_too_and_may_hand_over_read_only_folders(project):
    project.scored()
    readonly = """
draft = Path(os.environ["JEVCTL_CHECKPOINTS"], "1.tmp")
(draft / "inner").mkdir(parents=True)
(draft / "inner/state").touch()
subprocess.run(f"chmod -R a-w {draft}; mv {draft} {draft.with_suffix('')}", shell=True, check=True)
"""
    params = tries(read=[project.root / "truth/proxy/answer", "train.py"])
    project.node("nosy", readonly + TRY + "\nassert os.getuid() == 1000", params=params)
    project.save()
    # The same files, under an id with no privileges.
    as_user = ["unshare", "--map-user=1000", "--map-group=1000", f"{SCRIPTS}/jevctl", "start", "--lock"]
    subprocess.run(as_user, cwd=project.root, env=project.env, check=True)
    assert project.state("nosy", "proxy") == ["read train.py"]
    assert project.status()["nodes"]["nosy"]["checkpoint"]["step"] == 1 and not list(project.runs.glob("r1/jobs/*"))


def test_a_secret_reaches_its_job_and_neither_a_key_nor_the_disk(project):
    script = """
    value = os.environ["TOKEN"]
    print(value[:5], end="", flush=True), time.sleep(0.3), print(value[5:])
    print(f"key={value}", file=sys.stderr)
    job.report(note=value)
    (job.output() / "state.json").write_text(str(len(value)))
    """
    project.node("told", script, secrets=["TOKEN"])
    project.node("untold", "assert 'TOKEN' not in os.environ\n(job.output() / 'w').touch()")
    assert "export TOKEN" in project.run("start", "--lock", code=2).stderr
    project.env["TOKEN"] = 'hush-hush"1ö34'
    assert states(project.start()) == {"told": "done", "untold": "done"}
    assert project.state("told") == 14 and project.json("logs", "told")["stdout"] == "[redacted]\n"
    assert not [file for file in project.runs.rglob("*") if file.is_file() and b"hush-hush" in file.read_bytes()]
    project.env["TOKEN"] = "rotated"
    project.go_on()
    assert len(project.events("job_started")) == 2


@pytest.mark.parametrize("piece", range(1, 9))
def test_a_secret_is_redacted_wherever_its_output_is_parted(tmp_path, piece):
    log, written = Log(tmp_path / "log", [b"abab", b"ababcd", b"xy"]), b"aababcd abaxyab ababa"
    for start in range(0, len(written), piece):
        os.write(log.job_end, written[start : start + piece])
        log.drain()
    log.close()
    assert (tmp_path / "log").read_bytes() == b"a[redacted] aba[redacted]ab [redacted]a"


def test_truth_is_not_reached_through_an_enclosing_repository_or_frozen_with_the_code(project, tmp_path):
    project.scored()
    project.write("../.git/config", ""), project.write("../.env", ""), project.write("../src/acme/tool.py", "")
    (project.root / "truth/proxy/more").symlink_to(project.write("raw/labels", "the truth"))
    _, site = bare_python(project.root / ".venv")
    project.write(site / "paths.pth", f"{tmp_path}\n{tmp_path}/src")
    params = tries(read=["raw/labels", tmp_path / ".git/config", tmp_path / ".env"])
    wrapper = f"sh -c '. {project.root}/.venv/bin/activate && python train.py'"
    project.node("direct", "import acme.tool\n" + TRY, code=".", train=".venv/bin/python train.py", params=params)
    project.node("wrapped", TRY, train=wrapper, params=params)
    project.start()
    assert project.state("direct", "proxy") == project.state("wrapped", "proxy") == []
    project.config["sandbox"] = {"read": [".."]}
    project.start("--restart", "direct")
    assert project.state("direct", "proxy") == [f"read {tmp_path}/.env"]


@needs_namespaces
def test_data_in_shared_memory_stays_readable_and_read_only(project):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as data:
        project.config["train_inputs"] = str(project.write(f"{data}/x", "").parent)
        project.node("node", TRY, params=tries(read=[f"{data}/x"], write=[f"{data}/x", "/dev/shm/own"]))
        project.start()
    assert project.state("node") == [f"read {data}/x", "write /dev/shm/own"]


def test_recover_asks_for_the_secrets_again(project):
    project.node("long", params={"steps": 10**6, "pause": 0.05}, secrets=["TOKEN"])
    project.env["TOKEN"] = "hush"
    controller = project.spawn()
    project.await_step("long")
    controller.kill(), controller.wait(), project.env.pop("TOKEN")
    assert "needs the secret TOKEN" in project.run("recover", code=2).stderr
    project.run("seal")
