"""On BFCL live_multiple: a training across real cutoffs against an uninterrupted one, and then the guard.

python benchmarks/bfcl.py PATH/BFCL_v4_live_multiple.json NEW_FOLDER
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

TRAIN = "train/decisions.jsonl"
ENCODER = 'assets = { encoder = "hf://sentence-transformers/all-MiniLM-L6-v2" }'
TRAINING = f"""\
[nodes.model]
train = "jevctl jev train decisions.jsonl --model encoder"
{ENCODER}
"""
# The model has no parent, so it faces the guard whatever it scores on the search view.
CONTEST = f"""\
{TRAINING}predict = "jevctl jev predict decisions.jsonl"

[nodes.untrained]
predict = "jevctl jev predict decisions.jsonl --model encoder"
{ENCODER}

[scoring]
command = "jevctl jev score"

[selection]
baseline = "untrained"
promotion_samples = 1
guard_samples = 2

[views.search]
inputs = "inputs/search"
truth = "truth/search"

[views.guard]
inputs = "inputs/guard"
truth = "truth/guard"
role = "guard"
"""


def main(bfcl: Path, folder: Path) -> None:
    def jevctl(*words: object) -> str:
        return subprocess.check_output(["jevctl", *map(str, words)], cwd=folder, text=True)

    def configure(duration_s: float, tables: str) -> None:
        budget = f'[budget]\nduration = "{duration_s:.0f}s"\nnode_tail = "6s"\nfinal_reserve = "1s"\n'
        (folder / "jevctl.toml").write_text(f'train_inputs = "train"\n\n{budget}\n{tables}')

    # With more threads, any other load on the machine slows torch severalfold, and the rings would be sized wrongly.
    os.environ["OMP_NUM_THREADS"] = "1"
    folder.mkdir(parents=True)
    print(jevctl("jev", "import", bfcl, "--out", "all.jsonl", "--no-none"))
    print(jevctl("jev", "split", "all.jsonl", "--train", "rest.jsonl", "--held-out", "guard.jsonl"))
    print(jevctl("jev", "split", "rest.jsonl", "--train", TRAIN, "--held-out", "search.jsonl", "--share", 0.1))
    for view in "search", "guard":
        print(jevctl("jev", "view", f"{view}.jsonl", "--inputs", f"inputs/{view}", "--truth", f"truth/{view}"))

    began = time.monotonic()
    jevctl("jev", "train", TRAIN, "--out", "whole")
    whole_s = time.monotonic() - began
    print(f"uninterrupted, outside any ring: {whole_s:.0f} s\n")

    # Each ring trains for about two fifths of that, after its start-up and before its tail.
    configure(0.4 * whole_s + 10, TRAINING)
    jevctl("start", "--lock", "--rings", 10)
    segments = json.loads(jevctl("lineage", "model", "--json"))["segments"]
    jevctl("get", segments[-1]["weights"]["default"], "resumed")
    whole, resumed = ({file.name: file.read_bytes() for file in (folder / n).iterdir()} for n in ("whole", "resumed"))
    print(f"{len(segments)} rings; the same bytes in {', '.join(sorted(whole))}: {whole == resumed}\n")

    # Rings that short leave no time for a guard. One more ring holds it, and reuses the weights.
    configure(1800, CONTEST)
    jevctl("continue", "--from", "last")
    print(jevctl("status"), jevctl("lineage", "model"), sep="\n")
    print(json.dumps(json.loads(jevctl("status", "--json"))["result"]["guard"]), end="\n\n")
    for node in "untrained", "model":
        scores = json.loads(jevctl("lineage", node, "--json"))["scores"]
        jevctl("get", next(score["predictions"] for score in scores if score["purpose"] == "guard"), node)
        print(f"{node}, on the guard view", jevctl("jev", "score", node, "truth/guard", "--seen", TRAIN), sep="\n")
    sys.exit(whole != resumed)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
