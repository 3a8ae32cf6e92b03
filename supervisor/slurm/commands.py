"""Slurm, through sbatch, squeue and scancel. None of it needs Slurm's accounting."""

import math
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jevctl.errors import UsageError
from jevctl.supervisor.records import Allocation

_TIMEOUT_S = 30
# Slurm keeps a job's environment, so its commands get only what they and an interpreter need. SQUEUE_* would hide jobs.
_PASSED_ON = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LC_\w+|LD_LIBRARY_PATH|PYTHON(PATH|HOME|USERBASE)|KRB5CCNAME|SLURM_CONF(_SERVER)?"
    r"|SBATCH_(?!ARRAY_INX|CLUSTERS|ERROR|GET_USER_ENV|SIGNAL|WAIT$)\w+"
)
_PASSING_FAULT = re.compile(
    r"Unable to contact slurm controller|Socket timed out|Zero Bytes were|temporarily un|(Max|Grp)Submit|did not answer"
    r"|inactive or drain|in standby mode|Communication \w+ failure|Unexpected message|Cannot allocate memory"
)
_ENDED = {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED"}
_ENDED |= {"NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}
_HOPELESS = re.compile(r"PartitionTimeLimit|\w+MaxWallDurationPerJobLimit")  # PartitionNodeLimit may be a drain


class SlurmError(UsageError):
    """In Slurm's own words."""

    @property
    def may_pass(self) -> bool:
        return bool(_PASSING_FAULT.search(self.cause))


class SlurmJob(NamedTuple):
    id: str
    state: str
    time_left: str
    preempted_at: str
    partitions: str
    reason: str
    folder: str

    @property
    def ended(self) -> bool:
        return self.state in _ENDED

    @property
    def hopeless(self) -> bool:
        """By default Slurm accepts a job that is over a limit, and leaves it pending for good.

        With several partitions, the reason is that of only one of them.
        """
        return self.state == "PENDING" and "," not in self.partitions and bool(_HOPELESS.fullmatch(self.reason))

    @property
    def was_preempted(self) -> bool:
        return self.preempted_at[:1].isdigit()

    @property
    def seconds_left(self) -> float:
        if not (parts := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", self.time_left)):
            return 0.0 if self.time_left == "INVALID" else math.inf  # past its limit, or without one
        return sum(int(part or 0) * unit for part, unit in zip(parts.groups(), (86_400, 3600, 60, 1), strict=True))


def time_limit(seconds: float) -> str:
    return f"--time={math.ceil(max(0, seconds) / 60) + 1}"


def submit(module: str, folder: Path, log: Path, options: Sequence[str], variables: Mapping[str, str]) -> str:
    """Has this interpreter run `module` on `folder`, on one node. Returns the job's id."""
    script = f"#!/bin/sh\nexec {shlex.join([sys.executable, '-P', '-m', module, str(folder)])}\n"
    places = [f"--chdir={folder}", f"--output={str(log).replace('%', '%%')}", "--open-mode=append"]
    # --nodes first: it can be spared, should the last of the options lack its value and take it for one.
    own = ["--nodes=1", *places, "--export=ALL", "--no-requeue", "--parsable"]
    answer = run(["sbatch", *options, *own], script, variables)
    if not (found := re.search(r"^(\d+)(;.*)?$", answer, re.MULTILINE)):  # a site's wrapper may say more
        raise SlurmError(f"sbatch named no job: {answer.strip()}")
    return found[1]


def rehearse(options: Sequence[str]) -> None:
    """Raises what submitting would."""
    run(["sbatch", "--test-only", *options, "--nodes=1"], "#!/bin/sh\n")


def own_jobs() -> dict[str, SlurmJob]:
    """By id. Slurm forgets a job some minutes after its end."""
    fields = "--Format=JobID:|,State:|,TimeLeft:|,PreemptTime:|,Partition:|,Reason:|,WorkDir:"
    lines = run(["squeue", "--noheader", "--all", "--states=all", f"--user={os.getuid()}", fields]).split("\n")
    rows = (line.split("|", len(SlurmJob._fields) - 1) for line in lines)
    return {row[0]: SlurmJob(*row) for row in rows if len(row) == len(SlurmJob._fields)}


def find(jobs: Mapping[str, SlurmJob], id: str, folder: Path) -> SlurmJob | None:
    """Its folder tells it from a job of the same id on another cluster."""
    job = jobs.get(id)
    return job if job and str(folder).partition("\n")[0] == job.folder else None


def is_over(allocation: Allocation) -> bool:
    """Only if Slurm says so, here: a job of another user or cluster would merely not be listed."""
    with suppress(SlurmError):
        if (_setting("ClusterName"), os.getuid()) == (allocation.cluster, allocation.user):
            return (job := own_jobs().get(allocation.id)) is None or job.ended
    return False


def hands_out_gpus() -> bool:
    """Some clusters give whole nodes, and know nothing of their cards."""
    with suppress(SlurmError):
        return "gpu" in str(_setting("GresTypes")).split(",")
    return True


def _setting(name: str) -> str | None:
    found = re.search(rf"^{name} *= (.*)$", run(["scontrol", "show", "config"]), re.MULTILINE)
    return found[1] if found else None


def cancel(id: str) -> None:
    with suppress(SlurmError):  # it has ended, or will find nothing left to do
        run(["scancel", id])


def run(words: list[str], stdin: str = "", variables: Mapping[str, str] = {}) -> str:
    env = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)} | dict(variables)
    try:
        # In a session of its own, since Ctrl-C is for the controller.
        done = subprocess.run(
            words, input=os.fsencode(stdin), env=env, capture_output=True, timeout=_TIMEOUT_S, start_new_session=True
        )
    except FileNotFoundError:
        raise SlurmError(f"cannot find the program {words[0]}") from None
    except OSError as error:  # login nodes limit processes and memory
        raise SlurmError(f"cannot run {words[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise SlurmError(f"{words[0]} did not answer in {_TIMEOUT_S} s") from None
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise SlurmError("; ".join(said.splitlines()) or f"{words[0]} ended with {done.returncode}")
    return os.fsdecode(done.stdout)
