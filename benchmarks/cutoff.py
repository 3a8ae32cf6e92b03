"""How late one job's cutoff comes while the controller stores another's checkpoint of 10 GiB."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from datetime import datetime
from pathlib import Path

from measuring import JEVCTL, run
from scale import write

PROJECT = """\
[budget]
duration = "1h"
node_tail = "1s"
slots = 2
[nodes.saver]
code = "saver"
train = "sh save.sh {blocks}"
[nodes.stubborn]
train = ["sh", "-c", "trap '' TERM; while :; do date +%s.%N; sleep 0.02; done"]
"""
# It publishes when it is told to wrap up, a second before the cutoff.
SAVER = """\
mkdir "$JEVCTL_CHECKPOINTS/1.tmp"
for _ in $(seq "$1"); do cat block; done > "$JEVCTL_CHECKPOINTS/1.tmp/weights"
echo '{"step": 1}' >> "$JEVCTL_PROGRESS"
until [ -e "$JEVCTL_WRAP_UP" ]; do sleep 0.02; done
mv "$JEVCTL_CHECKPOINTS/1.tmp" "$JEVCTL_CHECKPOINTS/1"
exit 75
"""


def unix_s(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gibibytes", type=int, default=10)
    blocks = 64 * parser.parse_args().gibibytes
    with tempfile.TemporaryDirectory(prefix="jevctl-cutoff-") as name:
        write(folder := Path(name), {"jevctl.toml": PROJECT.format(blocks=blocks), "saver/save.sh": SAVER})
        (folder / "saver/block").write_bytes(os.urandom(16 << 20))

        def asked(*command: str) -> list[dict]:
            return list(map(json.loads, run(folder, JEVCTL, *command, "--json").splitlines()))

        subprocess.run([JEVCTL, "start", "--lock", "--detach"], cwd=folder, check=True, capture_output=True)
        while not asked("status")[0]["nodes"]["saver"]["progress"]:
            time.sleep(0.5)
        asked("seal")
        cutoff_s = unix_s(asked("status")[0]["cutoff_at"])
        last_s = float(asked("logs", "stubborn")[0]["stdout"].split()[-1])
        events = asked("log")
        (stored_s,) = (unix_s(each["at"]) for each in events if each["type"] == "checkpoint_stored")
        ended_s = min(unix_s(each["at"]) for each in events if each["type"] == "job_ended")
    print(f"From the cutoff: the last sign of life of a job that ignores SIGTERM, {last_s - cutoff_s:+.2f} s;")
    print(
        f"the first job's end in the ledger, {ended_s - cutoff_s:+.2f} s; the checkpoint, {stored_s - cutoff_s:+.2f} s."
    )


if __name__ == "__main__":
    main()
