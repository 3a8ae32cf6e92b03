"""A cgroup v2 for each job, below the controller's own. Hosts offer any subset of its files, so each is optional."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_CONTROLLERS = ("memory", "io")


def own_cgroup() -> Path | None:
    """This process's folder in the v2 hierarchy, if it may make cgroups there."""
    with suppress(OSError, StopIteration, ValueError):
        own = next(line[3:] for line in Path("/proc/self/cgroup").read_text().splitlines() if line.startswith("0::"))
        mounts = Path("/proc/self/mountinfo").read_text().splitlines()
        root, place = next(line.split()[3:5] for line in mounts if " - cgroup2 " in line)
        folder = Path(place) / Path(own).relative_to(root)
        # Below a threaded one, cgroups can be made but not joined. The root has no type.
        is_domain = Cgroup(folder).read("cgroup.type") in (None, "domain\n")
        if is_domain and os.access(folder, os.W_OK) and os.access(folder / "cgroup.procs", os.W_OK):
            return folder
    return None


@contextmanager
def parent_for_jobs() -> Iterator[Path | None]:
    """Where to make the jobs' cgroups.

    A cgroup hands memory and I/O control down only if no process is in it. So a controller that has one to
    itself, as under `systemd-run --scope -p Delegate=yes`, steps into a child for the while.
    """
    parent = own_cgroup()
    if parent is None or not (wanted := _could_hand_down(parent)):
        yield parent
        return
    aside = Cgroup(parent / f"jevctl-controller-{os.getpid()}")
    with suppress(OSError):
        aside.path.mkdir()
        aside.join()
        (parent / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in wanted))
    try:
        yield parent
    finally:
        if [child for child in parent.iterdir() if child.is_dir()] == [aside.path]:  # else jobs live on under them
            with suppress(OSError):
                (parent / "cgroup.subtree_control").write_text(" ".join(f"-{name}" for name in wanted))
                for pid in aside.pids():  # this one, and any that it started and that still runs
                    Cgroup(parent).write("cgroup.procs", pid)
                aside.remove()


def _could_hand_down(parent: Path) -> list[str]:
    group = Cgroup(parent)
    offered, enabled = ((group.read(name) or "").split() for name in ("cgroup.controllers", "cgroup.subtree_control"))
    wanted = [name for name in _CONTROLLERS if name in offered and name not in enabled]
    return wanted if wanted and group.pids() == [os.getpid()] else []


class Cgroup:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def create(cls, parent: str | None) -> "Cgroup | None":
        if parent:
            with suppress(OSError):
                (path := Path(parent, f"jevctl-{os.urandom(6).hex()}")).mkdir()
                return cls(path)
        return None

    def join(self) -> None:
        """Before exec: moving a process in afterwards misses the children that it has had by then."""
        (self.path / "cgroup.procs").write_text("0")

    def limit_memory(self, most_bytes: int) -> bool:
        if not self.write("memory.max", most_bytes):
            return False
        self.write("memory.swap.max", 0)
        self.write("memory.oom.group", 1)
        return True

    def pids(self) -> list[int]:
        return [int(pid) for pid in (self.read("cgroup.procs") or "").split()]

    def counter(self, file: str, name: str) -> int | None:
        """From a file of `name value` lines."""
        pairs = (line.split() for line in (self.read(file) or "").splitlines())
        return next((int(pair[1]) for pair in pairs if pair[0] == name), None)

    def io_bytes(self) -> int | None:
        if (stat := self.read("io.stat")) is None:
            return None
        return sum(int(field[7:]) for field in stat.split() if field.startswith(("rbytes=", "wbytes=")))

    def pressure(self) -> dict[str, float]:
        """The percentage of the last ten seconds for which some process had to wait for each resource."""
        texts = {name: self.read(f"{name}.pressure") for name in ("cpu", "memory", "io")}
        return {name: float(text.split()[1].removeprefix("avg10=")) for name, text in texts.items() if text}

    def kill(self) -> None:
        self.write("cgroup.kill", 1)

    def remove(self) -> None:
        for _ in range(200):  # busy until the last process has quite gone
            with suppress(OSError):
                self.path.rmdir()
            if not self.path.exists():
                return
            time.sleep(0.005)

    def read(self, file: str) -> str | None:
        try:
            with open(f"{self.path}/{file}") as stream:
                return stream.read()
        except OSError:
            return None

    def write(self, file: str, value: int) -> bool:
        try:
            with open(os.open(f"{self.path}/{file}", os.O_WRONLY), "w") as stream:
                stream.write(str(value))
        except OSError:
            return False
        return True
