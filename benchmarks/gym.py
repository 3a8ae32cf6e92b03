"""The `decision-model` template's pipeline for one train seed, measured on tasks that nothing was tuned on.

python benchmarks/gym.py FOLDER SEED [HARD_TASKS]

It goes on from what FOLDER already holds. Every large model here is a scripted stand-in.
"""

import json
import random
import shlex
import subprocess
import sys
import time
import tomllib
from collections import Counter
from importlib.resources import files
from pathlib import Path
from statistics import fmean

from jevctl.cover.guard import RulebookGuard
from jevctl.jev import evaluation, runtime, trials
from jevctl.jev.arena import open_arena
from jevctl.jev.gym.suites import SUITES
from jevctl.jev.thresholds import certified_level, surest_errors_of

NODES = tomllib.loads(files("jevctl").joinpath("runs/decision-model/jevctl.toml").read_text())["nodes"]
FRESH = "--part report --seed 0"
POOL_TASKS, SAMPLES, RULED_TASKS = 2000, 1000, 100


def main(folder: Path, seed: int, hard_tasks: int = 1000) -> None:
    def once(name: str, work) -> dict:
        file = folder / f"{name}.json"
        if not file.exists():
            began = time.monotonic()
            file.write_text(json.dumps(work() | {"took_s": time.monotonic() - began}))
        return json.loads(file.read_text())

    def run(name: str, words: list) -> dict:
        line = ["jevctl", *words, "--json"]
        return once(name, lambda: json.loads(subprocess.check_output(line, cwd=folder, stderr=subprocess.DEVNULL)))

    def jev(name: str, command: str) -> dict:
        return run(name, ["jev", *shlex.split(command.removeprefix("jevctl jev "))])

    folder.mkdir(parents=True, exist_ok=True)
    params = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in NODES["model"]["params"].items())
    steps = [
        jev("collect", f"{NODES['collect']['train']} --seed {seed} --out collect/decisions.jsonl"),
        jev("model", f"{NODES['model']['train']} {params} --seed {seed} --out model"),
        jev("shadow", f"{NODES['shadow']['train']} --seed {seed} --out shadow/decisions.jsonl"),
        jev("calibrate", f"{NODES['calibrate']['train']} --out calibrate"),
    ]
    print(f"seed {seed}: trained in {steps[1]['took_s']:.0f} s, thresholds {steps[3]['levels']}", flush=True)

    jev("states", f"collect standard {FRESH} --tasks 1000 --slips 0.12 --out states.jsonl")
    l2 = jev("l2", "eval states.jsonl --model calibrate --seen collect/decisions.jsonl")
    parts = l2["points"] | l2["baselines"] | {key: l2[key] for key in ("after_error", "not_verbatim_in_training")}
    print("L2", {name: f"{part['task_accuracy']:.2%} of {part['n']}" for name, part in {"all": l2, **parts}.items()})

    for suite in "standard", "shifted", "hard", "hard-dates":
        tasks = hard_tasks if suite.startswith("hard") else 1000
        (verdict,) = jev(suite, f"compare {suite} {FRESH} --tasks {tasks} --model calibrate")["verdicts"]
        alone, shared = verdict["alone"], verdict["shared"]
        saved = {key: f"{1 - shared[key] / alone[key]:.1%}" for key in ("choice_calls", "cost", "seconds")}
        print(f"{suite}: {alone['success']:.1%} -> {shared['success']:.1%}, p {verdict['p_value']:.1g}, saved {saved}")

    print("guarantee", once("guarantee", lambda: guarantee(folder / "model", seed)), flush=True)
    rules = files("jevctl").joinpath("runs/decision-model/data/train")
    run("rules", ["cover", "compile", rules / "rules.toml", "--records", rules / "samples.jsonl", "--out", "rules"])
    print("never deferring", once("ruled", lambda: never_deferring(folder)), flush=True)
    for stage in "opd --teacher stand-in", "grpo":
        name = stage.split()[0]
        done = jev(name, f"improve standard --stage {stage} --model model --dev-tasks 300 --seed {seed} --out {name}")
        print(name, "reward before and after", done["development"], "kept", done["kept"], flush=True)


def never_deferring(folder: Path) -> dict:
    """Hard tasks with the model in sole control, without the rulebook and behind it."""
    decider, rulebook = runtime.load_decider(str(folder / "model")), RulebookGuard.load(folder / "rules")
    rule, rows = SUITES["hard"].shop.rule, {}
    for name, guard in ("alone", None), ("behind the rulebook", rulebook):
        arena, counts = open_arena("hard", guard=guard), Counter()
        for number in range(RULED_TASKS):
            shop = arena.tasks("report-0", number)
            ships = {order.order_id: rule.ships(each, order) for each in shop.world.customers for order in each.orders}
            episode = arena.play(shop, decider, {"tool": "replace", "argument": "replace"})
            blocked = {each.call_id for each in episode.messages if each.text.startswith("Blocked")}
            for call in (call for each in episode.messages for call in each.calls):
                if call.name in ("ship_order", "cancel_order") and (order := call.arguments["order_id"]) in ships:
                    kind = "compliant" if ships[order] == (call.name == "ship_order") else "violating"
                    counts[f"{kind} calls {'blocked' if call.id in blocked else 'made'}"] += 1
            counts.update(
                {"solved": int(episode.tally.success), "irreversible errors": int(episode.tally.irreversible_error)}
            )
        rows[name] = dict(counts)
    return rows


def guarantee(model: Path, seed: int) -> dict:
    """Calibration samples are drawn from a pool, so the pool's share of spoiled tasks is their true risk."""
    decider = runtime.load_decider(str(model))
    played = trials.collect(open_arena("standard"), "pool", POOL_TASKS, ("tool", "argument"), decider=decider)
    decisions = [decision for each in played for decision in each.decisions]
    outcomes = evaluation.outcomes_of(decisions, evaluation.score(decider.chooser, decisions))
    surest_errors = surest_errors_of(outcomes)
    dice, rows = random.Random(seed), {"spoiled with no threshold": fmean(each > 0 for each in surest_errors)}
    for tasks, risk in (150, 0.05), (600, 0.03), (600, 0.01):
        levels = [certified_level(dice.choices(surest_errors, k=tasks), risk, 0.95) or 2 for _ in range(SAMPLES)]
        true_risk = {level: fmean(each >= level for each in surest_errors) for level in set(levels)}
        coverage = {level: fmean(each.confidence >= level for each in outcomes) for level in set(levels)}
        rows[f"{tasks} tasks, risk {risk}"] = {
            "broken": fmean(true_risk[level] > risk for level in levels),
            "coverage": round(fmean(map(coverage.get, levels)), 3),
        }
    return rows


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
