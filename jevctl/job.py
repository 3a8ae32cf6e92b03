"""The job's side of the protocol, for Python. Outside a ring everything falls back to a plain local run.

    from jevctl import job

    for step in job.steps(1000, save=save, load=load):
        job.report(loss=train_one_step(step))
    write_weights(job.output())

Jobs import this file with their own interpreter, so it needs only the standard library of Python 3.8.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

UNFINISHED_EXIT_CODE = 75
HOPELESS_EXIT_CODE = 78  # of an engineer: no other would do better, as with a bad key
STEP_FILE = "jevctl-step"
PIN_FILE = "jevctl-pin"
NODE_FILE = "jevctl-node.json"
PLAN_FILE = "PLAN.md"
FACTS_FILE = "facts.json"
REVIEW_FILE = "review.json"

_position: dict[str, int] = {}  # where `steps` stands, for `report`
_stepping = False


def _path(variable: str) -> Path | None:
    value = os.environ.get(f"JEVCTL_{variable}")
    return Path(value) if value else None


def _folders(variable: str) -> dict[str, Path]:
    parent = _path(variable)
    return {folder.name: folder for folder in sorted(parent.iterdir())} if parent else {}


def in_ring() -> bool:
    return _path("OUTPUT") is not None


def output(default: str | Path = "output") -> Path:
    """The folder for what the job makes: weights, predictions or score.json."""
    folder = _path("OUTPUT") or Path(default)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def inputs(default: str | Path = ".") -> Path:
    return _path("INPUTS") or Path(default)


def assets() -> dict[str, Path]:
    return _folders("ASSETS")


def needs() -> dict[str, Path]:
    """The weights of each needed node."""
    return _folders("NEEDS")


def params(**defaults: Any) -> dict[str, Any]:
    file = _path("PARAMS")
    return {**defaults, **(json.loads(file.read_bytes()) if file else {})}


def seed(default: int = 0) -> int:
    return int(os.environ.get("JEVCTL_SEED", default))


def ablated(mechanism: str) -> bool:
    return mechanism in os.environ.get("JEVCTL_ABLATE", "").split(",")


def resume() -> Path | None:
    """The read-only checkpoint to resume from; None on a first start."""
    return _path("RESUME")


def weights() -> Path | None:
    """In a predict job, its node's weights; None if the node does not train."""
    return _path("WEIGHTS")


def predictions(default: str | Path = "output") -> Path:
    return _path("PREDICTIONS") or Path(default)


def truth(default: str | Path = ".") -> Path:
    return _path("TRUTH") or Path(default)


class ScoreError(Exception):
    """A call for a score was refused, or its scoring failed. `exit_code` is 4 once the quota is spent."""

    def __init__(self, cause: str, exit_code: int) -> None:
        super().__init__(cause)
        self.exit_code = exit_code


def score(folder: str | Path, view: str | None = None, id: str | None = None) -> dict[str, Any]:
    """Score a folder of predictions for one unit of the node's quota: {"score": …, "remaining": …}.

    A call that repeats an `id` gets the first one's answer, free. It waits while the controller is down.
    """
    if _path("QUERIES") is None:
        raise ScoreError("only a train or engineer job of a ring with [scoring] can ask for a score", 2)
    answer = _call(folder, "predictions", {"view": view, "id": None if id is None else str(id)})
    if "error" in answer:
        raise ScoreError(answer["error"], answer["exit_code"])
    return answer


def try_node(view: str | None = None) -> dict[str, Any]:
    """In an engineer job: train the node as it stands, and predict.

    Gives the folders `weights`, `predictions`, `train_logs` and `predict_logs`, as far as there are any. If it did not
    get to the end, there is also an `error` and an `exit_code`, which is 75 where only time was lacking.
    """
    code = _path("CODE")
    if code is None:
        return {"error": "only an engineer job can try a node", "exit_code": 2}
    try:
        answer = _call(code, "code", {"view": view}, shutil.ignore_patterns(".git", ".venv", "__pycache__"))
    except ScoreError as error:
        return {"error": str(error), "exit_code": error.exit_code}
    return {**answer.pop("folders", {}), **answer}


def _call(folder: str | Path, kind: str, call: dict[str, Any], ignore: Any = None) -> dict[str, Any]:
    queries, answers = Path(os.environ["JEVCTL_QUERIES"]), Path(os.environ["JEVCTL_ANSWERS"])
    token = f"{time.time_ns():x}{os.urandom(4).hex()}"
    draft = queries / f"{token}.tmp"
    try:
        # The job makes the copy, so that the controller never reads a path on its behalf.
        shutil.copytree(folder, draft / kind, symlinks=True, ignore=ignore)
    except OSError as error:
        shutil.rmtree(draft, ignore_errors=True)
        raise ScoreError(f"cannot read the folder {folder}: {error.strerror or error}", 2) from error
    (draft / "call.json").write_text(json.dumps(call))
    draft.rename(queries / token)
    while not (answers / token).exists():
        if kind == "code" and wrap_up_requested():  # the engineer needs what time is left; the training sees to itself
            raise ScoreError("time is up; its training will go on from its last checkpoint", UNFINISHED_EXIT_CODE)
        time.sleep(0.02)
    answer: dict[str, Any] = json.loads((answers / token).read_bytes())
    return answer


def brief() -> Path | None:
    """In an engineer or review job, the folder with its prompt and all else that it is told."""
    return _path("BRIEF")


def rule(accept: bool, *reasons: str) -> None:
    """In a review job: give the verdict."""
    (output() / REVIEW_FILE).write_text(json.dumps({"accept": accept, "reasons": reasons}))


def report(**metrics: Any) -> None:
    """Add a line of progress. Inside `steps` it carries the step and the total."""
    file = _path("PROGRESS")
    if file and _is_leader():
        with file.open("a", encoding="utf-8") as progress:
            progress.write(json.dumps({**_position, **metrics}, default=float) + "\n")


def wrap_up_requested() -> bool:
    """Whether it is time to checkpoint and leave. Every rank must ask at the same step."""
    signal = _path("WRAP_UP")
    return signal is not None and _as_leader_says(signal.exists())


@contextmanager
def checkpoint(step: int, pin: bool = False) -> Iterator[Path]:
    """A folder to save into, published whole when the block ends. Every rank enters; one publishes."""
    parent = _path("CHECKPOINTS") or Path("checkpoints")
    draft = parent / f"{step}.tmp"
    draft.mkdir(parents=True, exist_ok=True)
    yield draft
    _wait_for_ranks()
    if _is_leader():
        (draft / STEP_FILE).write_text(str(step))
        if pin:
            (draft / PIN_FILE).touch()
        if not in_ring():
            shutil.rmtree(parent / str(step), ignore_errors=True)
        draft.rename(parent / str(step))
    _wait_for_ranks()  # a launcher may end every rank as soon as one leaves


def leave_unfinished() -> NoReturn:
    """End the process so that the next ring resumes it."""
    marker = _path("UNFINISHED")
    if marker:
        marker.touch()
    # torchrun takes any other code for a crash, and would restart the ranks.
    sys.exit(0 if marker and "TORCHELASTIC_RUN_ID" in os.environ else UNFINISHED_EXIT_CODE)


def steps(
    total: int, *, save: Callable[[Path], object], load: Callable[[Path], object], every_s: float = 300.0
) -> Iterator[int]:
    """`range(total)`, across as many rings as it takes.

    `load(folder)` restores what `save(folder)` wrote. A checkpoint is saved between steps: every `every_s`
    seconds, after the last, and at wrap-up, which also ends the process.
    """
    pace = Pace(save, every_s)
    first = 0
    if folder := resume():
        first = int((folder / STEP_FILE).read_text())
        load(folder)
    pace.begin(first, total)
    for step in range(first, total):
        _position["step"] = step + 1
        yield step
        pace.reach(step + 1)
    pace.end()


class Pace:
    """The reporting, saving and leaving of `steps`, for a loop that a framework drives."""

    def __init__(self, save: Callable[[Path], object], every_s: float = 300.0) -> None:
        global _stepping
        if _stepping:
            raise RuntimeError("a job has one checkpoint, so one steps() loop: count all epochs and phases in it")
        _stepping = _path("CHECKPOINTS") is not None
        self._save, self._every_s = save, every_s

    def begin(self, done: int, total: int | None) -> None:
        self._saved_at = self._reported_at = time.monotonic()
        self._total = total
        _position.update({"step": done} if total is None else {"step": done, "total": total})
        report()

    def reach(self, done: int) -> None:
        """Call it on every rank, between steps. At wrap-up it does not return."""
        _position["step"] = done
        now, last = time.monotonic(), done == self._total
        if now - self._reported_at >= 1 or last:
            report()
            self._reported_at = now
        if _path("CHECKPOINTS") is None:
            return
        leaving = not last and wrap_up_requested()
        # After the last step too, unless little would be lost to a cutoff during what follows the loop.
        if leaving or _as_leader_says(now - self._saved_at >= (min(self._every_s, 1) if last else self._every_s)):
            with checkpoint(done) as draft:
                self._save(draft)
            self._saved_at = time.monotonic()
        if leaving:
            report()
            leave_unfinished()

    def end(self) -> None:
        _position.clear()
        _wait_for_ranks()  # a rank that left now could abort another's last exchange


def _ranks() -> Any:
    """The job's own `torch.distributed`, if it runs several ranks."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise RuntimeError("several ranks agree through torch.distributed: call init_process_group() first")
    return None


def _is_leader() -> bool:
    return int(os.environ.get("RANK") or _rank()) == 0


def _rank() -> int:
    ranks = _ranks()
    return int(ranks.get_rank()) if ranks else 0


def _as_leader_says(answer: bool) -> bool:
    answers = [answer]
    if ranks := _ranks():
        ranks.broadcast_object_list(answers, src=0)
    return answers[0]


def _wait_for_ranks() -> None:
    if ranks := _ranks():
        ranks.barrier()
