import importlib.util
import os

import pytest

from jevctl.supervisor.confine import landlock_abi
from jevctl.supervisor.gpu import visible_gpus

CARDS = visible_gpus(os.environ.get("CUDA_VISIBLE_DEVICES"))
pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not (CARDS and importlib.util.find_spec("torch")), reason="needs an NVIDIA GPU and torch"),
]

ON_THE_CARD = "import torch\nmatrix = torch.ones(8192, 8192, device='cuda')\n"


@pytest.mark.skipif(not landlock_abi(), reason="needs Landlock")
def test_a_confined_job_computes_on_its_own_card_and_one_without_gpus_finds_none(ring):
    uuid = "f'GPU-{torch.cuda.get_device_properties(0).uuid}'"
    report = f"job.report(cell=(matrix @ matrix)[0, 0].item(), cards=torch.cuda.device_count(), uuid={uuid})"
    ring.node("with", ON_THE_CARD + report, gpus=1)
    ring.node("without", "import torch\njob.report(found=torch.cuda.is_available())", gpus=0)
    ring.start()
    jobs = ring.finish()
    assert ring.project.status()["confined"]
    assert jobs["with"]["progress"] == {"cell": 8192, "cards": 1, "uuid": jobs["with"]["gpus"][0]}
    assert jobs["without"]["progress"] == {"found": False}


def test_nvml_tells_a_job_that_computes_from_one_that_only_holds_memory(ring):
    """Fails where NVML knows processes by other pids, as in many containers: there both would be unknown."""
    ring.project.config["health"] = {"idle_after": "15s", "unknown_after": "30s"}
    work = "end = time.time() + 20\nwhile time.time() < end:\n    matrix @ matrix\n    time.sleep(0.05)\n"
    ring.node("works-then-holds", ON_THE_CARD + work + "job.report(worked=True)\ntime.sleep(100)", gpus=1)
    ring.start()
    job = ring.finish()["works-then-holds"]
    assert job["reason"].startswith("idle for 15s")
    assert job["progress"] == {"worked": True}
    assert job["usage"]["gpu_s"] > 0.5
