"""Runs a script in forks, so that its imports are paid for once. A line of stdin lists each rank's variables."""

import json
import os
import runpy
import sys

script = sys.argv[1]
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
runpy.run_path(script)
if "transformers" in sys.modules:
    from transformers import GPT2LMHeadModel, Trainer  # noqa: F401
for line in sys.stdin:
    ranks = []
    for variables in json.loads(line):
        ranks.append(os.fork())
        if not ranks[-1]:
            os.environ.update(variables)
            runpy.run_path(script, run_name="__main__")
    codes = [os.waitstatus_to_exitcode(os.waitpid(rank, 0)[1]) for rank in ranks]
    print(max(codes, key=abs), file=answers, flush=True)
