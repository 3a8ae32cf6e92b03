import itertools
import json
import os
import subprocess
import sys

import pytest


def _python(*arguments, cwd, env=None, code=0):
    outside = {name: value for name, value in os.environ.items() if not name.startswith("JEVCTL_")}
    command = [sys.executable, "-P", *map(str, arguments)]
    result = subprocess.run(command, cwd=cwd, env=outside | (env or {}), capture_output=True, text=True, timeout=300)
    assert result.returncode == code, result.stderr
    return result


@pytest.fixture(scope="session")
def python():
    """Runs a real interpreter, and checks its exit code."""
    return _python


@pytest.fixture
def jev(tmp_path):
    """Runs `jevctl jev` in the test's folder. With `without`, that module cannot be imported."""

    def run(*arguments, without=None, **options):
        entry = ["-m", "jevctl"]
        if without:
            entry = ["-c", f"import sys; sys.modules[{without!r}] = None; from jevctl.cli.main import main; main()"]
        return _python(*entry, "jev", *arguments, cwd=tmp_path, **options)

    return run


class Job:
    """The folders and variables that a ring gives a job."""

    def __init__(self, folder, resume=None, wrap_up=False, params=None, assets=None, needs=None):
        self.output, self.checkpoints = folder / "output", folder / "checkpoints"
        self.unfinished, self.progress = folder / "unfinished", folder / "progress"
        for name in "output", "checkpoints", "assets", "needs", "home":
            (folder / name).mkdir(parents=True)
        for kind, targets in ("assets", assets), ("needs", needs):
            for name, target in (targets or {}).items():
                (folder / kind / name).symlink_to(target)
        (folder / "params").write_text(json.dumps(params or {}))
        if wrap_up:
            (folder / "wrap_up").touch()
        names = "output", "checkpoints", "assets", "needs", "params", "wrap_up", "unfinished", "progress"
        self.env = {f"JEVCTL_{name.upper()}": str(folder / name) for name in names} | {"HOME": str(folder / "home")}
        if resume:
            self.env["JEVCTL_RESUME"] = str(resume)

    @property
    def checkpoint(self):
        (only,) = self.checkpoints.iterdir()
        return only

    @property
    def files(self):
        return {file.name: file.read_bytes() for file in self.output.iterdir()}


@pytest.fixture
def new_job(tmp_path):
    numbers = itertools.count()
    return lambda **options: Job(tmp_path / f"job-{next(numbers)}", **options)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    """The variables that put a job on this device."""
    if request.param == "cpu":
        return {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs CUDA")
    return {"OMP_NUM_THREADS": "1"}


@pytest.fixture
def write_jsonl(tmp_path):
    def write(name, rows):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return file

    return write
