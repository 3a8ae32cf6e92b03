"""What a job pays for each call of `jevctl.job`, on 100 files and on 1,000; and the commands that read no ring."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import JEVCTL, duration, publish, run, table, timed, write_many
from scale import SEARCH_FILES, write

ENGINEER = """\
import itertools, json, statistics, subprocess, timeit
from pathlib import Path
from jevctl import job

counter = itertools.count()

def checkpoint():
    with job.checkpoint(next(counter)):
        pass

def edit():  # so that no output is reused
    Path("name").write_text(str(next(counter)))
    Path("said").write_text(str(next(counter)))

def each(call, number=1):
    return statistics.median(timeit.repeat(call, edit, repeat=5, number=number)) / number

(job.output() / "times").write_text(json.dumps({
    "`output`, and the other places": each(job.output, 1000),
    "`wrap_up_requested`": each(job.wrap_up_requested, 1000),
    "`report`": each(lambda: job.report(loss=0.5), 1000),
    "a step of `steps`": each(lambda: list(job.steps(1000, save=id, load=id))) / 1000,
    "`checkpoint`, without the saving": each(checkpoint, 10),
    "`score`, with its scoring job": each(lambda: job.score(".")),
    "`jevctl score`": each(lambda: subprocess.run(["jevctl", "score", "."], check=True)),
    "`try_node`, with its two jobs": each(job.try_node),
    "`jevctl try`": each(lambda: subprocess.run(["jevctl", "try"], check=True)),
}))
"""


def calls(folder: Path, files: int) -> dict[str, float]:
    config = (
        SEARCH_FILES["jevctl.toml"]
        .replace("max_nodes = 50", "max_nodes = 2")
        .replace("[scoring]", "[scoring]\nquota = 10")
    )
    config = config.replace('["sh", "-c", "echo $JEVCTL_NODE > name"]', json.dumps([sys.executable, "-c", ENGINEER]))
    write(folder, SEARCH_FILES | {"jevctl.toml": config})
    write_many(folder / "node/files", files)
    run(folder, JEVCTL, "start", "--lock")
    (engineer,) = json.loads(run(folder, JEVCTL, "lineage", "n1", "--json"))["segments"][0]["engineers"]
    run(folder, JEVCTL, "get", engineer["transcript"], "transcript")
    return json.loads((folder / "transcript/times").read_text())


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="jevctl-calls-") as parent:
        small, large = (calls(Path(parent, str(files)), files) for files in (100, 1000))
        rows = [[name, duration(small[name]), duration(large[name])] for name in small]
        init = statistics.median(timed(run, Path(parent), JEVCTL, "init", "search", f"new-{n}") for n in range(5))
        doctor = statistics.median(timed(run, Path(parent, "100"), JEVCTL, "doctor") for _ in range(5))
    rows += [["`jevctl init search`", duration(init), ""], ["`jevctl doctor`", duration(doctor), ""]]
    publish("calls", table(["", "100 files", "1,000 files"], rows))


if __name__ == "__main__":
    main()
