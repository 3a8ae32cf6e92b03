"""Each command's time and peak memory, at a tenth of the full scale and at the whole.

The whole is 100 rings and 5,000 nodes, a checkpoint of 10 GiB, and a data folder of 100,000 files.
It takes about 40 GiB of disk.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measuring import JEVCTL, publish, run, table, write_many, write_sweep

Steps = Iterator[tuple[str, tuple[object, ...]]]  # what it is called, and jevctl's arguments

SEARCH = """\
[budget]
duration = "1h"
slots = 2
max_nodes = 50
[engineer]
prompt = "prompt.md"
command = ["sh", "-c", "echo $JEVCTL_NODE > name"]
[scoring]
code = "scorer"
command = "sh score.sh"
[selection]
baseline = "first"
promotion_samples = 1
guard_samples = 2
[views.proxy]
inputs = "data/proxy"
truth = "truth/proxy"
[views.heldout]
inputs = "data/heldout"
truth = "truth/heldout"
role = "guard"
[nodes.first]
code = "node"
train = ["sh", "-c", "cp name $JEVCTL_OUTPUT"]
predict = ["sh", "-c", "cat $JEVCTL_WEIGHTS/name $JEVCTL_INPUTS/* > $JEVCTL_OUTPUT/said"]
"""
SCORER = """set -- $(cksum < "$JEVCTL_PREDICTIONS/said"); echo "{\\"score\\": 0.$1}" > "$JEVCTL_OUTPUT/score.json"\n"""
SEARCH_FILES = {"jevctl.toml": SEARCH, "prompt.md": "Go on.", "node/name": "", "scorer/score.sh": SCORER} | {
    f"{kind}/{view}/items": f"{kind} {view}" for kind in ("data", "truth") for view in ("proxy", "heldout")
}
# It saves once, and the next ring finishes from there.
SAVER = """\
if [ -n "$JEVCTL_RESUME" ]; then echo done > "$JEVCTL_OUTPUT/out"; exit; fi
mkdir "$JEVCTL_CHECKPOINTS/1.tmp"
for _ in $(seq "$1"); do cat block; done > "$JEVCTL_CHECKPOINTS/1.tmp/weights"
mv "$JEVCTL_CHECKPOINTS/1.tmp" "$JEVCTL_CHECKPOINTS/1"
exit 75
"""
# A process of its own, since Linux counts a parent's peak memory towards its child's.
METER = """\
import os, sys, time
began, quiet = time.perf_counter(), [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - began, usage.ru_maxrss)
sys.exit(bool(status))
"""


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def reading(folder: Path, node: str, other: str) -> Steps:
    weights = json.loads(run(folder, JEVCTL, "status", "--json"))["nodes"][node]["weights"]
    yield "`status`", ("status",)
    yield "`lineage NODE`", ("lineage", node)
    yield "`lineage HASH`", ("lineage", weights)
    yield "`logs`", ("logs", node)
    yield "`log`", ("log",)
    yield "`diff`", ("diff", node, other)
    yield "`get`", ("get", weights, "../weights")
    yield "`verify`", ("verify",)
    yield "`report`", ("report", "--out=../report.html")
    yield "`export`, CSV", ("export", "--format=csv", "--out=../table.csv")
    yield "`export`, snapshot", ("export", "--format=snapshot", "--out=../snapshot.tar")
    shutil.copytree(folder, elsewhere := folder.with_name("elsewhere"), ignore=shutil.ignore_patterns("runs"))
    yield (
        "`continue` from that file, elsewhere",
        ("-C", elsewhere, "continue", "--from", folder.with_name("snapshot.tar")),
    )
    yield "`seal`, once sealed", ("seal",)
    yield "`recover`, once sealed", ("recover",)
    yield "`gc`", ("gc", "--keep-rings=2")


def search(folder: Path, share: float) -> Steps:
    """Engineers add 50 nodes in each ring of one chain, so the last ring holds all of them."""
    write(folder, SEARCH_FILES)
    yield "`start --lock`, all rings but one", ("start", "--lock", f"--rings={round(100 * share) - 1}")
    yield "`continue --dry-run`", ("continue", "--from=last", "--dry-run")
    yield "`continue`, the last ring", ("continue", "--from=last")
    status = json.loads(run(folder, JEVCTL, "status", "--json"))
    assert (status["ring"], len(status["nodes"])) == (f"r{round(100 * share)}", round(5000 * share))
    yield from reading(folder, "n1", "n2")


def sweep(folder: Path, share: float) -> Steps:
    write_sweep(folder, range(round(5000 * share)))
    yield "`start`", ("start",)
    yield "`start --lock`", ("start", "--lock")
    yield "`continue`", ("continue", "--from=last")
    yield from reading(folder, "job-n=1", "job-n=2")


def checkpoint(folder: Path, share: float) -> Steps:
    config = f'[budget]\nduration = "1h"\n[nodes.saver]\ncode = "saver"\ntrain = "sh save.sh {round(640 * share)}"\n'
    write(folder, {"jevctl.toml": config, "saver/save.sh": SAVER})
    (folder / "saver/block").write_bytes(os.urandom(16 << 20))
    yield "`start --lock`, with the job's writing", ("start", "--lock")
    saved = json.loads(run(folder, JEVCTL, "status", "--json"))["nodes"]["saver"]["checkpoint"]["hash"]
    yield "`continue`", ("continue", "--from=last")
    yield "`get`", ("get", saved, "../weights")
    yield "`verify`", ("verify",)
    yield "`export`, snapshot", ("export", "--format=snapshot", "--out=../snapshot.tar")


def data_folder(folder: Path, share: float) -> Steps:
    write_many(folder / "data", round(100_000 * share))
    write_sweep(folder, [0], top='train_inputs = "data"')
    time.sleep(2)  # a file that was written just now is always read again
    yield "`start --lock`, one job", ("start", "--lock")
    yield "`start`", ("start",)
    write_sweep(folder, range(11), top='train_inputs = "data"')
    yield "`continue`, ten more jobs", ("continue", "--from=last")
    yield "`verify`", ("verify",)


def cost(folder: Path, arguments: tuple[object, ...]) -> str:
    """The peak is that of its largest process, with the pages of files that it maps."""
    seconds, kibibytes = run(folder, sys.executable, "-ISc", METER, JEVCTL, *arguments).split()
    return f"{float(seconds):.2f} s, {int(kibibytes) >> 10:,} MiB"


def costs(steps: Callable[[Path, float], Steps], share: float, keep: Path | None) -> dict[str, str]:
    with tempfile.TemporaryDirectory(prefix="jevctl-scale-") as parent:
        (folder := Path(keep or parent, f"{steps.__name__}-{share}", "project")).mkdir(parents=True)
        found = {}
        for name, arguments in steps(folder, share):
            found[name] = cost(folder, arguments)
            print(f"{steps.__name__} at {share}: {name}: {found[name]}", flush=True)
        return found | {
            "the workspace on disk, at the end": f"{int(run(folder, 'du', '-sm', 'runs').split()[0]):,} MiB"
        }


def main() -> None:
    shapes = {each.__name__: each for each in (search, sweep, checkpoint, data_folder)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=shapes)
    parser.add_argument("--share", type=float, help="one scale, such as 0.3; the docs are then left alone")
    parser.add_argument("--keep", type=Path, help="a folder to leave the workspaces in")
    options = parser.parse_args()
    shares = {"": options.share} if options.share else {"a tenth": 0.1, "the whole": 1.0}
    for name in [options.only] if options.only else shapes:
        columns = [costs(shapes[name], share, options.keep) for share in shares.values()]
        text = table(["", *shares], ([step, *(each[step] for each in columns)] for step in columns[0]))
        if not options.share:
            publish(name, text)


if __name__ == "__main__":
    main()
