import ast
import socket
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

from jevctl.integrations import pytorch  # noqa: E402

LOOP = Path(__file__).with_name("torch_loop.py")


def test_a_loop_cut_off_within_and_at_the_end_of_an_epoch_ends_the_same(python, new_job, tmp_path, device):
    whole = new_job()
    python(LOOP, cwd=tmp_path, env=whole.env | device | {"OMP_NUM_THREADS": "2"})

    checkpoint = None
    for stop_at, threads in ("2", "2"), ("6", "1"):
        cut = new_job(resume=checkpoint)
        python(LOOP, cwd=tmp_path, env=cut.env | device | {"STOP_AT": stop_at, "OMP_NUM_THREADS": threads}, code=75)
        checkpoint = cut.checkpoint
        assert checkpoint.name == stop_at
    last = new_job(resume=checkpoint)
    python(LOOP, cwd=tmp_path, env=last.env | device)

    assert last.files == whole.files != {}


def test_two_ranks_stop_together_and_end_the_same(python, new_job, tmp_path):
    def torchrun(job, **env):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        launcher = "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"
        python(*launcher, f"--master-port={port}", LOOP, cwd=tmp_path, env=job.env | env | {"GLOO_SOCKET_IFNAME": "lo"})
        return job

    whole = torchrun(new_job())
    cut = torchrun(new_job(), STOP_AT="4")
    assert cut.unfinished.exists() and not cut.files
    assert cut.checkpoint.name == "4"
    assert sorted(file.name for file in cut.checkpoint.glob("*.pt")) == ["rank-0-of-2.pt", "rank-1-of-2.pt"]

    assert torchrun(new_job(resume=cut.checkpoint)).files == whole.files
    assert len(whole.files) == 2

    alone = python(LOOP, cwd=tmp_path, env=new_job(resume=cut.checkpoint).env, code=1)
    assert "as many ranks" in alone.stderr


def test_a_state_that_could_not_be_loaded_is_never_published(new_job, monkeypatch):
    class Unloadable(torch.nn.Module):
        def state_dict(self):
            return {"path": Path()}

    job = new_job(wrap_up=True)
    for name, value in job.env.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(TypeError, match="only tensors"):
        list(pytorch.steps(2, part=Unloadable()))
    assert job.checkpoint.name == "1.tmp"


def test_a_part_without_state_is_refused_before_the_first_step():
    with pytest.raises(TypeError, match="cannot checkpoint loader"):
        pytorch.steps(2, loader=[])


def test_batches_cover_each_epoch_and_depend_only_on_seed_and_step():
    def batches(seed):
        return pytorch.Batches(50, batch_size=16, epochs=2, seed=seed)

    in_order = list(batches(0))
    first, second = ([index for batch in half for index in batch] for half in (in_order[:4], in_order[4:]))
    assert sorted(first) == sorted(second) == list(range(50))
    assert first != second
    assert [batches(0)[step] for step in (7, 0, 5)] == [in_order[step] for step in (7, 0, 5)]
    assert batches(1)[0] not in in_order


def test_it_parses_on_python_3_9_and_imports_only_the_job_api(python, tmp_path):
    ast.parse(Path(pytorch.__file__).read_text(), feature_version=(3, 9))
    script = "import sys, jevctl.integrations.pytorch; print(*sorted(m for m in sys.modules if 'jevctl.' in m))"
    loaded = python("-c", script, cwd=tmp_path).stdout.split()
    assert loaded == ["jevctl.integrations", "jevctl.integrations.pytorch", "jevctl.job"]
