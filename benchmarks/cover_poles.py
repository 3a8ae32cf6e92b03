"""The two poles: IFEval, whose instructions are decidable, and MT-Bench, whose questions are not.

python benchmarks/cover_poles.py DATA [--keys even|odd]

No model writes the checks here. A template makes each from IFEval's own arguments, and it counts only if the gates find
a verbatim sentence of the prompt that says the same.
"""

import argparse
import json
from contextlib import suppress
from pathlib import Path

from jevctl.cover import Enforcer, Field, Predicate, Rules, Source, compile_rules
from jevctl.cover.language import Language
from jevctl.cover.prose import split_sentences
from jevctl.cover.reading.reader import read
from jevctl.cover.reading.words import Unreadable
from jevctl.cover.samples import survey
from jevctl.cover.study.statistics import share
from jevctl.jsonl import read_lines

FIELDS = {"response": Field("string", True, "the response", source=Source(step="text"))}
OPS = {"at least": ">=", "less than": "<"}


def quoted(text):
    return json.dumps(text.strip(), ensure_ascii=False)


CHECKS = {
    "no_comma": lambda: "!response.contains(',')",
    "number_words": lambda relation, num_words: f"word_count(response) {OPS[relation]} {num_words}",
    "number_sentences": lambda relation, num_sentences: f"sentence_count(response) {OPS[relation]} {num_sentences}",
    "number_paragraphs": lambda num_paragraphs: f"paragraph_count(response) == {num_paragraphs}",
    "number_bullet_lists": lambda num_bullets: f"bullet_count(response) == {num_bullets}",
    "number_placeholders": lambda num_placeholders: f"placeholder_count(response) >= {num_placeholders}",
    "number_highlighted_sections": lambda num_highlights: f"highlight_count(response) >= {num_highlights}",
    "capital_word_frequency": lambda capital_relation, capital_frequency: (
        f"capital_word_count(response) {OPS[capital_relation]} {capital_frequency}"
    ),
    "existence": lambda keywords: " && ".join(f"mentions(response, {quoted(each)}) > 0" for each in keywords),
    "forbidden_words": lambda forbidden_words: " && ".join(
        f"mentions(response, {quoted(each)}) == 0" for each in forbidden_words
    ),
    "frequency": lambda relation, keyword, frequency: (
        f"mentions(response, {quoted(keyword)}) {OPS[relation]} {frequency}"
    ),
    "letter_frequency": lambda let_relation, letter, let_frequency: (
        f"occurrences(response, {quoted(letter)}) {OPS[let_relation]} {let_frequency}"
    ),
    "english_lowercase": lambda: "is_lowercase(response)",
    "english_capital": lambda: "is_uppercase(response)",
    "json_format": lambda: "is_json(response)",
    "end_checker": lambda end_phrase: f"response.trim().endsWith({quoted(end_phrase)})",
    "quotation": lambda: """response.trim().startsWith('"') && response.trim().endsWith('"')""",
}


def rows(file):
    return [json.loads(line.text) for line in read_lines(file)]


def settled(prompt, check, response):
    """The verdict and its clause, if code gives one."""
    sentences = [each for line in prompt.splitlines() for each in split_sentences(line)]
    rules = Rules(tuple(Predicate(str(n), each, check) for n, each in enumerate(sentences)), FIELDS)
    found = Enforcer(compile_rules(rules, [{"response": response}])).assess({"response": response})
    decided = [key for key, verdict in found.verdicts.items() if verdict != "escalated"]
    return (found.verdicts[decided[0]], found.grounds[decided[0]].clause) if decided else None


def ifeval(folder, parity):
    responses = {row["prompt"]: row["response"] for row in rows(next(folder.glob("input_response_data*.jsonl")))}
    reference = {row["key"]: row["strict"] for row in rows(folder / "derived_strict_verdicts.jsonl")}
    outcomes, agreed, disagreements = [], [], []
    for row in rows(folder / "input_data.jsonl"):
        if row["key"] % 2 != parity or row["prompt"] not in responses:
            continue
        for kind, arguments, expected in zip(
            row["instruction_id_list"], row["kwargs"], reference[row["key"]], strict=True
        ):
            template = CHECKS.get(kind.partition(":")[2])
            found = template and settled(row["prompt"], template(**arguments), responses[row["prompt"]])
            outcomes.append(found)
            if found and expected is not None:
                agreed.append((found[0] == "pass") == expected)
                disagreements += [] if agreed[-1] else [f"key {row['key']}, {kind}: {found[0]} by {found[1]}"]
    return share(outcomes), share(agreed), disagreements


def mt_bench(folder):
    """Each turn is offered the one check that could be admitted: its own reading, as a rule of the response's form."""
    routes, sample = [], [{"response": "Here is my answer."}]
    question = Language.of(Rules((), FIELDS)).parse("word_count(response) > 0")
    for turn in (turn for row in rows(folder / "question.jsonl") for turn in row["turns"]):
        check = str(question)
        with suppress(Unreadable):
            check = read(turn, question, FIELDS, survey(sample, FIELDS)).possibly
        routes.append(compile_rules(Rules((Predicate("turn", turn, check),), FIELDS), sample).predicates[0].route)
    return routes


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keys", choices=["even", "odd"])
    given = parser.parse_args()
    for parity, keys in enumerate(["even", "odd"]):
        if given.keys in (None, keys):
            by_code, agreed, disagreements = ifeval(given.data / "ifeval", parity)
            print(f"IFEval, {keys} keys: settled by code {by_code}; agreeing {agreed}", *disagreements, sep="\n  ")
    routes = mt_bench(given.data / "mt-bench")
    print(f"MT-Bench, {len(routes)} turns: {routes.count('code')} to code, {routes.count('split')} split")


if __name__ == "__main__":
    main()
