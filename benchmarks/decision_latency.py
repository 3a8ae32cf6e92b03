"""A decision among 69 options, late in a task of 400 tokens, beside sentence-transformers with its options cached.

pip install sentence-transformers && python benchmarks/decision_latency.py TRAINED_MODEL
"""

import sys
import time
from statistics import median

from sentence_transformers import SentenceTransformer

from jevctl.jev import runtime, trials
from jevctl.jev.arena import open_arena
from jevctl.jev.models import DEFAULT_BASE

LEAST_TOKENS, MOST_TOKENS, STATES = 380, 450, 12


def timed(work, *arguments) -> float:
    began = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - began)


def main(model: str) -> None:
    peer = SentenceTransformer(DEFAULT_BASE.name, device="cpu")
    peer.max_seq_length = 512  # by default it would cut the state at 256
    ours, theirs = [], []
    for task in trials.collect(open_arena("standard"), "latency", 400, ["tool"]):
        sizes = [len(peer.tokenizer.tokenize(each.state)) for each in task.decisions]
        late = next((step for step, size in enumerate(sizes) if LEAST_TOKENS <= size <= MOST_TOKENS), None)
        if late is None or len(ours) == STATES:
            continue
        decider, decision = runtime.load_decider(model), task.decisions[late]  # anew, so that no other task is cached
        for earlier in task.decisions[:late]:
            decider.decide(earlier)
        options = peer.encode([f"{name}: {text}" for name, text in decision.options.items()])
        ours.append(timed(decider.decide, decision))
        theirs.append(timed(lambda state, among: among @ peer.encode(state), decision.state, options))
    mine, other = median(ours), median(theirs)
    print(f"{len(ours)} states: jevctl {mine:.1f} ms, sentence-transformers {other:.1f} ms, ratio {mine / other:.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
