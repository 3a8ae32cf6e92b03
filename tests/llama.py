"""Real llama.cpp servers for tests, which speak OpenAI's API and Anthropic's.

    pytest_plugins = ["llama"]

    def test_it(llama):
        connect(llama().spec()).complete(…)  # llama(LARGER) serves the 360M model

`python tests/llama.py` installs llama.cpp ahead of time. Tests may import this file first, so PYTEST_DONT_REWRITE.
"""

import os
import re
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

import pytest
from filelock import FileLock

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LARGER = "HuggingFaceTB/SmolLM2-360M-Instruct"

_BUILD = Path(__file__).parents[1] / "build" / "llama"
_START_S = 300


class Llama(NamedTuple):
    model: str
    url: str

    def spec(self, provider="openai", settings="price=0"):
        return f"{provider}:{self.model},url={self.url}{'/v1' * (provider == 'openai')},timeout=600,{settings}"


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    """Gives the server of a model, started when first asked for."""
    program = find_program()
    if not program:
        pytest.skip("needs llama.cpp: put llama-server on PATH, or micromamba to install it with")
    with ExitStack() as servers:

        @cache
        def start(model):
            return servers.enter_context(serving(program, model, tmp_path_factory.mktemp("llama") / "log"))

        yield lambda model=SMALL: start(model)


def find_program():
    if on_path := shutil.which("llama-server"):
        return Path(on_path)
    prefix, ready = _BUILD / "env", _BUILD / "env.ready"
    with _building():
        if not ready.exists():
            if not shutil.which("micromamba"):
                return None
            shutil.rmtree(prefix, ignore_errors=True)
            channel = ["--override-channels", "-c", "conda-forge"]
            subprocess.run(["micromamba", "create", "-qy", "-p", prefix, *channel, "llama.cpp=*=cpu*"], check=True)
            ready.touch()
    return prefix / "bin" / "llama-server"


@contextmanager
def serving(program, model, log):
    name = model.rpartition("/")[2]
    command = [program, "--model", _converted(model), "--alias", name, "--host", "127.0.0.1", "--port", "0", "--jinja"]
    command += ["--threads", "1", "--parallel", "1", "--ctx-size", "4096", "--cache-ram", "0", "--no-warmup"]
    with log.open("wb") as output:
        environment = os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment)
    try:
        yield Llama(name, _wait_until_ready(process, log))
    finally:
        process.kill()
        process.wait()


def _wait_until_ready(process, log):
    deadline = time.monotonic() + _START_S
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"listening on (http://127\.0\.0\.1:\d+)\s", log.read_text(errors="replace")):
            with suppress(OSError), build_opener(ProxyHandler({})).open(f"{found[1]}/health", timeout=_START_S):
                return found[1]
        time.sleep(0.05)
    raise RuntimeError(f"llama-server did not start:\n{log.read_text(errors='replace')[-2000:]}")


def _building():
    _BUILD.mkdir(parents=True, exist_ok=True)
    return FileLock(_BUILD / "lock")


def _converted(model):
    from huggingface_hub import snapshot_download
    from llama_gguf import RECIPE, convert

    file = _BUILD / f"{model.rpartition('/')[2]}-{RECIPE}.gguf"
    with _building():
        if not file.exists():
            source = snapshot_download(model, allow_patterns=["config.json", "model.safetensors", "tokenizer.json"])
            convert(Path(source), file.with_suffix(".tmp"))
            file.with_suffix(".tmp").replace(file)
    return file


if __name__ == "__main__" and not find_program():
    print("Neither llama-server nor micromamba is on PATH, so the tests that need llama.cpp will skip.")
