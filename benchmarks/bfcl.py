"""Trains on BFCL live_multiple across real cutoffs, and compares the result with one uninterrupted run.

python benchmarks/bfcl.py PATH/BFCL_v4_live_multiple.json NEW_FOLDER
"""

import json
import subprocess
import sys
import time
from pathlib import Path

CONFIG = """\
train_inputs = "train"

[budget]
duration = "{duration_s}s"
node_tail = "6s"
final_reserve = "1s"

[nodes.model]
train = "jevctl jev train decisions.jsonl --model encoder"
assets = {{ encoder = "hf://sentence-transformers/all-MiniLM-L6-v2" }}
"""


def main(bfcl: Path, folder: Path) -> None:
    def jevctl(*words: object) -> str:
        return subprocess.check_output(["jevctl", *map(str, words)], cwd=folder, text=True)

    folder.mkdir(parents=True)
    train = "train/decisions.jsonl"
    print(jevctl("jev", "import", bfcl, "--out", "all.jsonl", "--no-none"))
    print(jevctl("jev", "split", "all.jsonl", "--train", train, "--held-out", "held-out.jsonl"))

    began = time.monotonic()
    jevctl("jev", "train", train, "--out", "whole")
    whole_s = time.monotonic() - began
    print(f"uninterrupted, outside any ring: {whole_s:.0f} s\n")

    # Each ring trains for about two fifths of that, after its start-up and before its tail.
    (folder / "jevctl.toml").write_text(CONFIG.format(duration_s=round(0.4 * whole_s) + 10))
    jevctl("start", "--lock", "--rings", 10)
    print(jevctl("lineage", "model"))
    segments = json.loads(jevctl("lineage", "model", "--json"))["segments"]
    jevctl("get", segments[-1]["weights"]["default"], "resumed")
    whole, resumed = ({file.name: file.read_bytes() for file in (folder / n).iterdir()} for n in ("whole", "resumed"))
    print(f"{len(segments)} rings; the same bytes in {', '.join(sorted(whole))}: {whole == resumed}\n")

    for title, model in ("untrained", []), ("trained", ["--model", "resumed"]):
        print(title, jevctl("jev", "eval", "held-out.jsonl", "--seen", train, *model), sep="\n")
    sys.exit(whole != resumed)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
