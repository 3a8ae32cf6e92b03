"""What the model sees of a conversation."""

import json
import re

HISTORY = 1  # one of: 0 | 1 | 2 | 4
WORDS = r"\S+"  # one of: r"\S+" | r"[a-z_]+" | r"\w+"
PAIRS = False  # one of: False | True
AFTER_LAST_CALL = False  # one of: False | True
CALLS_SO_FAR = False  # one of: False | True


def read_decisions(folder):
    with open(folder / "decisions.jsonl", encoding="utf-8-sig") as file:
        return [json.loads(line) for line in file if line.strip()]


def words_of(text):
    words = re.findall(WORDS, text.lower())
    return words + [f"{one} {other}" for one, other in zip(words, words[1:]) if PAIRS]


def features_of(state):
    request, *later = state.split("\n")
    calls = re.findall(r"^assistant: (\w+)\(", state, re.MULTILINE)
    last = calls[-1] if calls and AFTER_LAST_CALL else ""
    found = [f"asked after {last}: {word}" for word in words_of(request)]
    found += [f"seen: {word}" for line in later[::-1][:HISTORY] for word in words_of(line)]
    found += [f"called {call} {calls.count(call)} times" for call in calls if CALLS_SO_FAR]
    return sorted({"always", *found})


def best(weights, features, options):
    """`weights` has, for each feature, a weight for some of the options."""
    totals = dict.fromkeys(options, 0)
    for feature in features:
        for option, weight in weights.get(feature, {}).items():
            if option in totals:
                totals[option] += weight
    return max(totals, key=totals.get)
