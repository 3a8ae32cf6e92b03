"""The Trainer and Lightning, cut off and resumed, against the same script run without jevctl's help."""

import ast
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

HERE = Path(__file__).parent
SCRIPTS = {"transformers": HERE / "trainer_script.py", "lightning": HERE / "lightning_script.py"}
QUIET = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "OMP_NUM_THREADS": "1"}
# An epoch has 13 batches, and so 5 steps: after its first step, amid it, at its end, and amid later ones.
STOPS = 1, 3, 5, 8, 14


@pytest.fixture(scope="module")
def forked(tmp_path_factory):
    runners = {}

    def run(framework, *ranks):
        pytest.importorskip(framework)
        if framework not in runners:
            runners[framework] = subprocess.Popen(
                [sys.executable, "-P", HERE / "forking.py", SCRIPTS[framework]],
                cwd=tmp_path_factory.mktemp(framework),
                env=os.environ | QUIET,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        print(json.dumps(ranks), file=runners[framework].stdin, flush=True)
        return int(runners[framework].stdout.readline())

    yield run
    for runner in runners.values():
        runner.communicate()


def in_pieces(run, new_job, stops, **params):
    """The jobs of a training that is cut off at each of `stops`, and the job of a plain one."""
    jobs = []
    for stop in *stops, None:
        jobs.append(job := new_job(params=params, resume=jobs[-1].checkpoint if jobs else None))
        run(job.env | {"STOP_AT": str(stop)}, 75 if stop else 0)
        if stop:
            assert job.checkpoint.name == str(stop) and job.unfinished.exists() and not job.files
    plain = new_job(params=params)
    run(plain.env | {"PLAIN": "1"}, 0)
    assert plain.files
    return jobs, plain


@pytest.fixture
def cut_off(forked, new_job):
    def both(framework, stops, **params):
        def run(variables, code):
            assert forked(framework, variables) == code

        return in_pieces(run, new_job, stops, **params)

    return both


@pytest.mark.parametrize("framework", SCRIPTS)
def test_cut_off_within_and_at_the_end_of_epochs_it_ends_the_same_and_reports_each_step_once(cut_off, framework):
    jobs, plain = cut_off(framework, STOPS)
    assert jobs[-1].files == plain.files

    lines = [json.loads(line) for job in jobs for line in job.progress.read_text().splitlines()]
    assert [(line["step"], line["total"]) for line in lines if "loss" in line] == [(n, 15) for n in range(1, 16)]


@pytest.mark.parametrize(
    ("framework", "params"),
    [
        ("transformers", {"arguments": {"dataloader_num_workers": 2}}),
        ("transformers", {"arguments": {"eval_strategy": "steps", "eval_steps": 4, "save_only_model": True}}),
        ("transformers", {"arguments": {"gradient_accumulation_steps": 1, "max_steps": 16}}),
        ("lightning", {"loader": {"num_workers": 2}}),
        ("lightning", {"generator": True}),
        ("lightning", {"stream": True}),
        ("lightning", {"stateful": True}),
        ("lightning", {"arguments": {"val_check_interval": 6, "max_steps": 13}}),
        ("lightning", {"arguments": {"reload_dataloaders_every_n_epochs": 1}}),
    ],
    ids=str,
)
def test_other_ways_to_load_and_evaluate_end_the_same(cut_off, framework, params):
    jobs, plain = cut_off(framework, (2, 5, 8), **params)
    assert jobs[-1].files == plain.files


def test_the_trainers_best_model_and_its_patience_outlast_a_ring(cut_off):
    # The loss falls, so by this measure the first epoch is the best, and the third is the last.
    arguments = {"load_best_model_at_end": True, "greater_is_better": True, "metric_for_best_model": "loss"}
    arguments |= {"num_train_epochs": 5, "save_total_limit": 1}
    jobs, plain = cut_off("transformers", (5, 12), arguments=arguments, patience=2)
    assert jobs[-1].files == plain.files
    assert ast.literal_eval(plain.files["rank-0"].decode())[1] == 15


@pytest.mark.parametrize("framework", SCRIPTS)
def test_outside_a_ring_the_script_runs_plainly(forked, framework, new_job, tmp_path):
    plain = new_job()
    assert forked(framework, plain.env | {"PLAIN": "1"}) == 0
    assert forked(framework, {"LOCAL_OUTPUT": str(tmp_path / "local/output")}) == 0
    assert (tmp_path / "local/output/rank-0").read_bytes() == plain.files["rank-0"]


@pytest.mark.parametrize("framework", SCRIPTS)
def test_two_ranks_stop_together_and_end_the_same(python, forked, new_job, tmp_path, framework):
    pytest.importorskip(framework)

    def run(variables, code):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = str(free.getsockname()[1])
        variables |= QUIET | {"GLOO_SOCKET_IFNAME": "lo"}
        # One run resumes and is cut off under the launcher. The others spare themselves the imports.
        if variables.get("STOP_AT") == "5" and framework == "transformers":
            launcher = "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"
            python(*launcher, f"--master-port={port}", SCRIPTS[framework], cwd=tmp_path, env=variables)
        else:
            variables |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
            assert forked(framework, *(variables | {"RANK": rank, "LOCAL_RANK": rank} for rank in "01")) == code

    jobs, plain = in_pieces(run, new_job, (3, 5, 8))  # an epoch has 3 steps
    assert jobs[-1].files == plain.files
    assert len(plain.files) == 2


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize(
    ("framework", "arguments"),
    [
        ("transformers", {}),
        ("transformers", {"fp16": True}),
        ("lightning", {}),
        ("lightning", {"precision": "16-mixed"}),
    ],
    ids=str,
)
def test_on_cuda_it_ends_the_same(python, new_job, tmp_path, framework, arguments):
    pytest.importorskip(framework)

    def run(variables, code):
        variables |= QUIET | {"ON_CUDA": "1", "CUBLAS_WORKSPACE_CONFIG": ":4096:8"}
        python(SCRIPTS[framework], cwd=tmp_path, env=variables, code=code)

    jobs, plain = in_pieces(run, new_job, (5, 8), arguments=arguments)
    assert jobs[-1].files == plain.files
    assert plain.files["rank-0"].startswith(b"('cuda'")
