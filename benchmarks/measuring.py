"""What the benchmarks of the controller share: running, timing, sample files, and the tables in the docs."""

import os
import re
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

JEVCTL = Path(sysconfig.get_path("scripts"), "jevctl")
_PAGE = Path(__file__).parent.parent / "docs/performance.md"
_NO_TELEMETRY = dict.fromkeys(("MLFLOW_DISABLE_TELEMETRY", "DO_NOT_TRACK", "DVC_NO_ANALYTICS"), "true")


def run(folder: Path, *command: object) -> str:
    variables = os.environ | _NO_TELEMETRY | {"USER": "bench"}
    done = subprocess.run(list(map(str, command)), cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def timed(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def settle() -> None:
    """Before a copy. A virtual machine may be ten times slower to fill memory that it has not used lately."""
    os.sync()
    with tempfile.TemporaryFile() as file:
        file.writelines([bytes(1 << 20)] * 1536)


def write_large(folder: Path, mebibytes: int) -> Path:
    """As a job leaves it: in the page cache, and not yet on the disk."""
    folder.mkdir(parents=True)
    with (folder / "weights").open("wb") as file:
        file.writelines([os.urandom(1 << 20)] * mebibytes)
    return folder


def write_many(folder: Path, count: int, size: int = 4096) -> Path:
    for number in range(count):
        if number % 1000 == 0:
            (part := folder / str(number // 1000)).mkdir(parents=True)
        (part / f"{number}.bin").write_bytes(os.urandom(size))
    return folder


def write_sweep(folder: Path, values: Iterable[int], top: str = "") -> None:
    (folder / "jevctl.toml").write_text(
        f'{top}\n[budget]\nduration = "1h"\nslots = 2\n[nodes.job]\nsweep = {{ n = {list(values)} }}\n'
        """train = "sh -c 'echo {n} > $JEVCTL_OUTPUT/out'"\n"""
    )


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Prints each row as it comes."""
    lines = []
    for cells in (each for part in ([columns, ["---"] * len(columns)], rows) for each in part):
        lines.append(f"| {' | '.join(map(str, cells))} |\n")
        print(lines[-1], end="", flush=True)
    return "".join(lines)


def publish(name: str, text: str) -> None:
    """Replaces the table that follows `<!-- NAME -->`."""
    _PAGE.write_text(re.sub(rf"(?<=<!-- {name} -->\n)(\|.*\n)*", lambda _: text, _PAGE.read_text()))
