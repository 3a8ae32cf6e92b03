"""The benchmarks' claims, where JEVCTL_DATA names the folder of public data that docs/cover-figures.md describes."""

import os
import runpy
from pathlib import Path

import pytest

from jevctl.cover import Settings

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
DATA = Path(os.environ.get("JEVCTL_DATA", ""))

pytestmark = pytest.mark.skipif("JEVCTL_DATA" not in os.environ, reason="needs the public data, named by JEVCTL_DATA")


@pytest.fixture(autouse=True)
def _beside_each_other(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)


def benchmark(name):
    return runpy.run_path(str(BENCHMARKS / f"cover_{name}.py"))


def test_the_airline_runs_show_their_violations_and_no_false_alarm():
    found = benchmark("airline")["measure"](DATA / "tau-bench")
    assert [each["violations"] for each in found.values()] == [6, 0, 29, 29]
    assert not any(each["false alarms"] or each["missed"] or each["escalated"] for each in found.values())


def test_no_question_of_mt_bench_goes_to_code():
    assert "code" not in benchmark("poles")["mt_bench"](DATA / "mt-bench")


ADMITTED = {f"tuning-{number}": count for number, count in enumerate([11, 7, 6, 5, 5, 1, 0, 0, 1], start=2)}
ADMITTED |= {"tuning": 14, "everyday-tuning": 56, "everyday-tuning-2": 85, "everyday-tuning-3": 46}
ADMITTED |= {"everyday-tuning-4": 97, "tricky-tuning": 37}


@pytest.mark.parametrize(("name", "admitted"), ADMITTED.items())
def test_no_wrong_check_of_the_tuning_clauses_decides_wrongly(name, admitted):
    clauses = benchmark("clauses")
    figures, _ = clauses["measure"](clauses["read_cases"](BENCHMARKS / f"cover-{name}.jsonl", DATA), Settings())
    assert sum(figures["right checks admitted"]) >= admitted
    assert not any(figures["wrong checks that decided wrongly"] + figures["checks of judgments that decided anything"])


@pytest.mark.parametrize(("name", "admitted"), [("tuning-5", 67), ("tuning-7", 48), ("tuning-8", 52), ("tuning-9", 34)])
def test_the_kept_replies_of_second_readers_admit_no_wrong_check(name, admitted):
    clauses = benchmark("clauses")
    cases = clauses["read_cases"](BENCHMARKS / f"cover-{name}.jsonl", DATA)
    questions = [clauses["question_of"](case) for case in cases]
    readers = clauses["Replies"](BENCHMARKS / f"cover-{name}-replies.jsonl", questions).readers([])
    figures, _ = clauses["measure"](cases, Settings(), readers)
    assert sum(figures["right checks admitted"]) >= admitted
    assert not any(figures["wrong checks admitted at all"] + figures["checks of judgments that decided anything"])


@pytest.mark.parametrize(
    ("name", "case", "misreading"),
    [
        ("tuning-5", "final-AIn21", "youngest_user_age < 18"),
        (
            "tuning-7",
            "held2-p87",
            "('ai_office' in contactable_by || 'competent_authorities' in contactable_by) && mandate_scope == 'all'",
        ),
        ("tuning-10", "new-23", "!uses_personal_data || other_regulators_in_scope.all(a, a in authorities_on_project)"),
    ],
)
def test_a_check_that_copies_a_likely_misreading_of_a_statute_decides_nothing(name, case, misreading):
    clauses = benchmark("clauses")
    (found,) = (each for each in clauses["read_cases"](BENCHMARKS / f"cover-{name}.jsonl", DATA) if each["id"] == case)
    assert clauses["outcome"](found, misreading, Settings(), ()).decided == 0
