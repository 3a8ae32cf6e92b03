"""Running the real command line over disk.c, and reading what that logged."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent


class Call(NamedTuple):
    name: str
    path: str
    source: str
    text: str


class Run(NamedTuple):
    code: int
    stdout: str
    stderr: str
    calls: list[Call]

    @property
    def durable_writes(self):
        return sum(call.name in ("sync", "syncfs", "link", "rename") for call in self.calls)

    @property
    def was_struck(self):
        return any(call.name == "fault" for call in self.calls)


class Rig:
    def __init__(self, folder, path):
        self._folder = folder
        subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "disk.so", HERE / "disk.c", "-ldl"], check=True)
        self._forker = subprocess.Popen(
            [sys.executable, "-P", HERE / "forker.py"],
            env=os.environ | {"LD_PRELOAD": str(folder / "disk.so"), "PATH": path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, root, *words, fault=None, point=0, patch=""):
        """With a `fault`, even "none", the calls are logged. `patch` is Python that runs first."""
        said, log = self._folder / "said", self._folder / "calls" if fault else None
        request = {"root": root, "words": words, "said": said, "log": log, "fault": fault, "point": point}
        print(json.dumps(request | {"patch": patch}, default=str), file=self._forker.stdin, flush=True)
        code = int(self._forker.stdout.readline())
        # The last piece is empty, or a line that the kill cut short.
        calls = [Call(*line.split("\t")) for line in log.read_text().split("\n")[:-1]] if log else []
        calls.append(Call("exit", "", "", ""))
        return Run(code, said.with_suffix(".out").read_text(), said.with_suffix(".err").read_text(), calls)

    def succeed(self, root, *words, **options):
        run = self.run(root, *words, **options)
        assert run.code == 0 and "Traceback" not in run.stderr, f"{words}: exit {run.code}\n{run.stdout}\n{run.stderr}"
        return run

    def close(self):
        self._forker.communicate()
