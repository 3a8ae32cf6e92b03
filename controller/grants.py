"""What a confined job may read and write. Landlock only allows, so it hides a folder by granting around it."""

import os
import site
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import jevctl
from jevctl.controller.core.lock import Project, Runtime
from jevctl.controller.programs import manager_of, own_program
from jevctl.supervisor.confine import SHARED_MEMORY
from jevctl.supervisor.gpu import gpu_devices

_SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix", "/snap", "/proc", "/sys"]
_SYSTEM += ["/etc/resolv.conf", "/run/opengl-driver"]  # the first is often a link out of /etc
_DEVICES = tuple(f"/dev/{name}" for name in ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts"))
_OTHER_ACCELERATORS = ("/dev/kfd", "/dev/dri", "/dev/accel")
_LIBRARY_VARIABLES = ["LD_LIBRARY_PATH", "CUDA_HOME", "CONDA_PREFIX", "SSL_CERT_FILE", "SSL_CERT_DIR"]
_LIBRARY_VARIABLES += ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"]


@cache
def links_from(folder: str) -> tuple[str, ...]:
    """Where the links in a data folder lead. Its fingerprint covers what is there, and so must a grant."""
    targets: set[str] = set()
    pending = [folder]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:  # hashing it says what is wrong
            for entry in entries:
                target = os.path.realpath(entry.path) if entry.is_symlink() else None
                if entry.is_dir() and target not in targets:
                    pending.append(entry.path)
                targets.update(filter(None, [target]))
    return tuple(sorted(targets))


def around(path: str, hidden: Collection[str]) -> Iterator[str]:
    """`path`, or if it holds something hidden, the rest of what it holds. Such a folder cannot itself be listed."""
    real = os.path.realpath(path)
    if any(within(real, each) for each in hidden):
        return
    if not any(within(each, real) for each in hidden):
        yield real
    elif os.access(real, os.R_OK):
        for entry in os.scandir(real):
            if not entry.is_symlink():  # where a link leads is granted, or not, in its own right
                yield from around(entry.path, hidden)


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


class Grants:
    """For one ring."""

    def __init__(self, project: Project, workspace: Path) -> None:
        self._project = project
        folders = [each for view in project.views for each in (view.train_inputs, view.inputs, view.truth)]
        self.secret = {str(workspace), *project.sandbox.hidden}
        self._private = self.secret | {folder.path for folder in folders if folder}
        self.libraries = cache(self._libraries)

    def extra(self, paths: Iterable[str]) -> list[str]:
        """What `[sandbox]` grants, which is never the truth, the scorer or the workspace."""
        return [part for path in paths for part in around(path, self.secret)]

    def editable_parts(self, runtime: Runtime) -> dict[str, str]:
        """By their path on sys.path: the parts of editable packages whose own folder a job could not list."""
        parts: dict[str, str] = {}
        for source in map(os.path.realpath, runtime.editable_sources.values()):
            parent = os.path.dirname(source)
            if within(source, self._project.sandbox.repository) or any(within(each, parent) for each in self._private):
                parts |= {os.path.relpath(part, parent): part for part in around(source, self._private)}
        return parts

    def devices(self, has_gpus: bool, scores: bool) -> list[str]:
        devices = [*_DEVICES, *_OTHER_ACCELERATORS, *(gpu_devices() if has_gpus else ())]
        # Unless each job has its own, what a scorer left there could reach a candidate.
        safe = not scores and not any(within(each, SHARED_MEMORY) for each in self._private)
        return devices + [SHARED_MEMORY] * (self._project.sandbox.namespaces or safe)

    def _libraries(self, runtime_hash: str) -> list[str]:
        """The system, and the interpreters and libraries of the job and of jevctl itself."""
        project, runtime = self._project, self._project.runtimes[runtime_hash]
        programs = [os.path.dirname(os.path.realpath(each)) for each in (runtime.executable, own_program()) if each]
        folders = [*programs, *filter(os.path.isabs, project.variables["PATH"].split(os.pathsep))]
        top = project.sandbox.repository
        prefixes = [*runtime.prefixes, sys.prefix, sys.base_prefix]
        prefixes += [str(file.parent) for folder in {top, project.root} for file in Path(folder).glob("*/pyvenv.cfg")]
        managed = (each for each in folders if os.path.isfile(f"{each}/../pyvenv.cfg") or manager_of(each))
        prefixes += map(os.path.dirname, managed)
        paths = [*_SYSTEM, *folders, *prefixes, *runtime.import_paths]
        paths += [*filter(os.path.isabs, sys.path[1:]), site.USER_SITE or ""]
        paths += [f"{each}/../{name}" for each in folders for name in ("lib", "lib64", "libexec", "pyvenv.cfg")]
        paths += [each for name in _LIBRARY_VARIABLES for each in project.variables.get(name, "").split(os.pathsep)]
        real = {os.path.realpath(path) for path in paths if os.path.isabs(path) and os.path.exists(path)}
        real -= {"/", os.path.expanduser("~")}
        # Of the project and its repository, only the environments that lie within.
        granted = []
        for prefix in (each for each in map(os.path.realpath, prefixes) if within(each, top)):
            whole = not within(project.root, prefix)  # else it was made by `python -m venv .`
            granted += [prefix] if whole else [f"{prefix}/{name}" for name in ("bin", "lib", "lib64", "pyvenv.cfg")]
        granted += [part for path in real for part in around(path, {top, *self._private})]
        package = jevctl.__path__[0]
        linked = (entry.path for entry in os.scandir(package) if entry.is_symlink())
        sources = [*runtime.editable_sources.values(), package, *linked]
        for source in map(os.path.realpath, sources):
            granted += around(source, self._private if within(source, top) else {top, *self._private})
        granted += filter(None, [runtime.executable, *runtime.scripts])
        return sorted(set(granted))
