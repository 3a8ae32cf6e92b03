"""Decision models on public data, for three train seeds.

python benchmarks/public.py DATA_FOLDER [bfcl] [when2call] [tau]

The design was tuned on the part that `hold_out(…, seed=0)` keeps, so only the other part is ever scored.
"""

import sys
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from jevctl.jev import evaluation, runtime
from jevctl.jev.logs.formats import read_logs
from jevctl.jev.metrics import risk_and_coverage
from jevctl.jev.models import find_model
from jevctl.jev.scorers.baselines import Bm25, TemplateLookup
from jevctl.jev.split import hold_out
from jevctl.jev.thresholds import by_steps
from jevctl.jev.training.settings import Settings

SEEDS, FOLDS, RISK = (0, 1, 2), 3, 0.05


def parts(decisions, share):
    held = hold_out(decisions, share, 0)
    return ([each for each, is_held in zip(decisions, held, strict=True) if is_held == side] for side in (False, True))


def trained(**settings):
    from jevctl.jev.training.stages import fine_tune

    return lambda decisions: fine_tune(find_model(None), Settings(**settings), decisions).scorer


def tested(chooser, decisions):
    return evaluation.outcomes_of(decisions, evaluation.score(chooser, decisions))


def accuracy(outcomes):
    return f"{fmean(each.correct for each in outcomes):.1%}"


def cross_validated(make, tuned_on, reported):
    """The outcomes of each fold of the reported tasks, from a model trained on all other tasks."""
    tasks = [task for task, _ in Counter(each.group for each in reported).most_common()]
    folds = [set(tasks[first::FOLDS]) for first in range(FOLDS)]
    return [
        tested(make(tuned_on + [e for e in reported if e.group not in fold]), [e for e in reported if e.group in fold])
        for fold in folds
    ]


def bfcl(data):
    decisions = list(read_logs(data / "bfcl/BFCL_v4_live_multiple.json", offer_none=False))
    training, test = parts(decisions, 0.2)
    others = {
        "BM25": Bm25(decisions),
        "template": TemplateLookup(training),
        "untrained": runtime.load_decider().chooser,
    }
    # As sentence-transformers would read it: the whole prompt as one text.
    whole = [replace(each, state=" ".join(f"- {each.state} {each.question}".split())) for each in test]
    print("BFCL, untrained, with the prompt as one text:", accuracy(tested(others["untrained"], whole)))
    print(f"BFCL, {len(test)} decisions:", {name: accuracy(tested(each, test)) for name, each in others.items()})
    for seed in SEEDS:
        began = time.monotonic()
        model = trained(seed=seed)(training)
        print(
            f"  seed {seed}: trained in {time.monotonic() - began:.0f} s, {accuracy(tested(model, test))}", flush=True
        )
    tasks = {each.task for each in test}
    slots = list(read_logs(data / "bfcl/BFCL_v4_live_multiple.json", offer_none=False, arguments=True))
    training, test = (
        [e for e in slots if e.point == "argument" and (e.task in tasks) == side] for side in (False, True)
    )
    others |= {"BM25": Bm25(slots), "template": TemplateLookup(training), "seed 0": trained()(training)}
    print(f"BFCL, {len(test)} arguments:", {name: accuracy(tested(each, test)) for name, each in others.items()})


def when2call(data):
    decisions = list(read_logs(data / "when2call/when2call_test_llm_judge.jsonl"))
    tuned_on, reported = parts(decisions, 0.5)
    constant = Counter(each.answer[0] for each in reported).most_common(1)[0][1] / len(reported)
    print(f"When2Call, {len(reported)} decisions: the best constant label {constant:.1%}")
    makers = {"BM25": lambda _: Bm25(decisions), "template": TemplateLookup}
    for name, make in (makers | {f"seed {seed}": trained(seed=seed) for seed in SEEDS}).items():
        folds = cross_validated(make, tuned_on, reported)
        print(f"  {name}: {accuracy([each for fold in folds for each in fold])}", flush=True)


def tau(data):
    file = data / "tau-bench/gpt-4o-airline.json"
    tuning_tasks = {each.task for each in next(parts(list(read_logs(file)), 0.5))}
    for offer_none in True, False:
        decisions = list(read_logs(file, offer_none=offer_none))
        tuned_on, reported = ([e for e in decisions if (e.task in tuning_tasks) == side] for side in (True, False))
        print(f"tau-bench, {len(reported)} {'steps' if offer_none else 'tool calls'}")
        makers = {"BM25": Bm25, "template": TemplateLookup}
        makers |= {f"seed {seed}": trained(seed=seed, epochs=5, adapter_steps=0) for seed in SEEDS}
        for name, make in makers.items():
            print(f"  {name}: {taken_over(cross_validated(make, tuned_on, reported))}", flush=True)


def taken_over(folds):
    """Each fold under the threshold that the other folds give; and the most that hindsight could give."""
    everything, taken = [each for fold in folds for each in fold], []
    for fold in folds:
        level = by_steps([each for other in folds if other is not fold for each in other], RISK).levels.get("tool", 2)
        taken += [each for each in fold if each.confidence >= level]
    curve = risk_and_coverage(everything)
    best = max((count for _, count, errors in curve if errors <= RISK * count), default=0) / len(everything)
    count, errors = next((count, errors) for _, count, errors in curve if 4 * count >= len(everything))
    return (
        f"agreement {accuracy(everything)}; takes {len(taken) / len(everything):.1%} at {taken and accuracy(taken)};"
        f" with hindsight {best:.1%} at 95%, or {count / len(everything):.1%} at {1 - errors / count:.1%}"
    )


if __name__ == "__main__":
    runtime.require_extra()
    for each in sys.argv[2:] or ("bfcl", "when2call", "tau"):
        {"bfcl": bfcl, "when2call": when2call, "tau": tau}[each](Path(sys.argv[1]))
