"""Resolving a command to the program that it really runs, and the variables that a job inherits."""

import os
import re
import shutil
import site
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from jevctl.controller.core.lock import Runtime
from jevctl.errors import UsageError

_INHERITED = re.compile(
    r"PATH|LANG|LANGUAGE|LC_\w+|TZ|USER|LOGNAME|VIRTUAL_ENV|CONDA_PREFIX|LD_LIBRARY_PATH|PYENV_VERSION"
    r"|CUDA_(HOME|VISIBLE_DEVICES|DEVICE_ORDER)|(OMP|MKL|OPENBLAS)_NUM_THREADS"
    r"|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE"
    r"|HF_HUB_(OFFLINE|DISABLE_XET|DOWNLOAD_TIMEOUT|ETAG_TIMEOUT)"
)
_ADDRESSES = re.compile(r"(?i:(https?|no)_proxy)|HF_ENDPOINT")  # inherited unless they hold a login
_PYTHON = re.compile(r"(python|pypy)[\d.]*t?")
_SHELLS = {"sh", "bash", "dash", "zsh", "env", "make"}
_SHIM_MANAGERS = ("pyenv", "asdf", "mise", "rbenv", "nodenv")


def inherited_variables() -> dict[str, str]:
    """A short list with no credential in it. A private HOME would hide the user's own packages, hence the last."""
    variables = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    variables |= {name: value for name, value in os.environ.items() if _ADDRESSES.fullmatch(name) and "@" not in value}
    return {"PATH": os.defpath, **variables, "PYTHONUSERBASE": site.getuserbase()}


def manager_of(folder: str) -> str | None:
    """The version manager whose shims this folder holds."""
    place = Path(folder)
    return next((each for each in _SHIM_MANAGERS if place.name == "shims" and each in place.parent.name), None)


def own_program() -> str:
    """The jevctl that is running, whether or not it is on PATH."""
    if Path(sys.argv[0]).name == "jevctl":
        return os.path.abspath(sys.argv[0])
    return os.path.join(sysconfig.get_path("scripts"), "jevctl")


class Resolver:
    """Looks programs up as a job with these variables would, from the project's folder."""

    def __init__(self, project: Path, variables: dict[str, str]) -> None:
        self._project = project
        self._variables = variables | {"HOME": str(Path.home())}
        # A relative entry means the job's frozen copy, which is no part of its environment.
        entries = variables.get("PYTHONPATH", "").split(os.pathsep)
        self._variables["PYTHONPATH"] = os.pathsep.join(filter(os.path.isabs, entries))
        self.find = cache(self._find)
        self._probes: dict[str, Runtime] = {}
        self._shimmed: set[str] = set()

    def _find(self, name: str) -> str | None:
        """The program itself, and not a version manager's shim that stands before it."""
        found = own_program() if name == "jevctl" else shutil.which(name, path=self._variables["PATH"])
        if found is None or (manager := manager_of(os.path.dirname(found))) is None:
            return found and os.path.abspath(found)
        if _PYTHON.fullmatch(name):
            program = str(self._probe(found).python)
            self._probes[program] = self._probe(found)
        else:
            path = f"{Path(found).parent.parent / 'bin'}:{self._variables['PATH']}"
            program = self._ask([shutil.which(manager, path=path) or manager, "which", name])
        self._shimmed.add(program)
        return program

    def runtime(self, program: str, frozen: bool) -> Runtime:
        """A program that is `frozen` with the code is no part of the environment, but its interpreter is."""
        python = self._python_behind(program)
        shimmed = next((os.path.dirname(each) for each in (program, python) if each and each in self._shimmed), None)
        found = self._probe(python) if python else Runtime()
        return replace(found, executable=None if frozen else program, shimmed_folder=shimmed)

    def _python_behind(self, program: str) -> str | None:
        name = Path(program).name
        if _PYTHON.fullmatch(name):
            return program
        if name in _SHELLS:  # it may run anything; Python from PATH is by far the likeliest
            return self.find("python") or self.find("python3")
        with open(program, "rb") as file:
            first, second = (os.fsdecode(file.readline(4096)) for _ in range(2))
        if not first.startswith("#!") or not (words := first[2:].split()):
            return None
        if quoted := re.match(r"""'''exec' ["']?(.+?)["']? "\$0\"""", second):  # pip's form for an awkward path
            words = [quoted[1]]
        elif Path(words[0]).name == "env":
            words = [word for word in words[1:] if not word.startswith("-")]
        found = self.find(words[0]) if words else None
        return self._python_behind(found) if found and found != program else None

    def _probe(self, python: str) -> Runtime:
        if python not in self._probes:
            # Without the current folder on its path, where a file of the user's could stand in for a standard module.
            source = "import sys; sys.path[:] = filter(None, sys.path)\n"
            source += Path(__file__).with_name("probe.py").read_text()
            self._probes[python] = msgspec.json.decode(self._ask([python, "-B", "-c", source]), type=Runtime)
        return self._probes[python]

    def _ask(self, command: list[str]) -> str:
        """The last line that it prints."""
        done = subprocess.run(
            command, cwd=self._project, env=self._variables, stdin=subprocess.DEVNULL, capture_output=True
        )
        if done.returncode or not done.stdout.strip():
            raise UsageError(f"{command[0]} does not run: {os.fsdecode(done.stderr).strip()[-500:]}")
        return os.fsdecode(done.stdout.splitlines()[-1])
