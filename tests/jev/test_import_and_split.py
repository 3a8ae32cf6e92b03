import json

import pytest

from jevctl.errors import UsageError
from jevctl.jev.decisions import Decision, read_decisions
from jevctl.jev.logs.bfcl import read_bfcl
from jevctl.jev.split import hold_out


def row(identity, *tools, description="Does it."):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Go."}]
    functions = [{"name": name, "description": description, "parameters": {}} for name in tools]
    return {"id": identity, "question": [messages], "function": functions}


def answer(identity, *tools):
    return {"id": identity, "ground_truth": [{name: {}} for name in tools]}


def test_import_joins_answers_by_id_and_names_tool_sets(jev, write_jsonl, tmp_path):
    write_jsonl("set.json", [row("m_0", "a", "b"), row("m_1", "b", "a", description="Reworded."), row("m_2", "a", "c")])
    write_jsonl("possible_answer/set.json", [answer("m_2", "c", "a", "c"), answer("m_1", "b"), answer("m_0", "a")])
    result = jev("import", "set.json", "--out", "out", "--json", without="torch")

    first, second, third = read_decisions(tmp_path / "out")
    assert json.loads(result.stdout)["n"] == 3
    assert first.state == "system: Be brief.\nuser: Go."
    assert [first.answer, second.answer, third.answer] == [["a"], ["b"], ["a", "c"]]
    assert first.task == second.task != third.task
    assert "already exists" in jev("import", "set.json", "--out", "out", code=2).stderr


def test_only_the_answer_tells_an_irrelevant_row_from_a_relevant_one(write_jsonl):
    answers = write_jsonl("answers", [answer("simple_0", "a")])
    simple = write_jsonl("simple", [row("simple_0", "a")])
    (relevant,) = read_bfcl(simple, answers)
    (irrelevant,) = read_bfcl(write_jsonl("other", [row("irrelevance_0", "a")]))
    assert irrelevant.to_json() == relevant.to_json().replace('["a"]', '["none"]')
    assert list(read_bfcl(simple, answers, offer_none=False)[0].options) == ["a"]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"id": "m_0"}, "missing required field"),
        (row("m_1", "a"), "m_1 has no answer"),
        (row("m_0", "b"), "'a' is not among the tools"),
        (row("m_0", "a", "a"), "share a name"),
        (row("m_0", "a", "none"), "called 'none'"),
        (row("irrelevance_0", "a"), "the answer to irrelevance_0 is 'none'"),
    ],
)
def test_a_bad_row_is_refused(write_jsonl, bad, message):
    with pytest.raises(UsageError, match=f"line 1: .*{message}"):
        read_bfcl(write_jsonl("set", [bad]), write_jsonl("answers", [answer("m_0", "a")]), offer_none=False)


def test_missing_answers_are_not_taken_for_irrelevance(write_jsonl):
    with pytest.raises(UsageError, match="no answers file"):
        read_bfcl(write_jsonl("set", [row("m_0", "a")]))


def test_split_keeps_tasks_whole_and_lines_as_they_were(jev, write_jsonl, new_job, tmp_path):
    rows = [
        {"id": n, "state": "", "question": "", "options": {"a": ""}, "answer": ["a"], "task": n % 20}
        for n in range(100)
    ]
    file = write_jsonl("all", rows)
    jev("split", "all", "--train", "a", "--held-out", "b", "--seed", 3, without="torch")

    train, held = ((tmp_path / name).read_text().splitlines() for name in "ab")
    assert sorted(train + held) == sorted(file.read_text().splitlines())
    assert len(held) == 20
    assert not {json.loads(line)["task"] for line in train} & {json.loads(line)["task"] for line in held}

    for seed, same in ("3", True), ("4", False):
        job = new_job()
        jev("split", "all", env=job.env | {"JEVCTL_SEED": seed})
        assert (job.files["held-out.jsonl"].decode().splitlines() == held) is same


@pytest.mark.parametrize("share", [0.01, 0.99])
def test_neither_side_of_a_split_is_empty(share):
    decisions = [Decision("", "", {"a": ""}, answer=["a"], task=task) for task in "xxxy"]
    assert set(hold_out(decisions, share, seed=0)) == {True, False}
    with pytest.raises(UsageError, match="one task"):
        hold_out(decisions[:3], share, seed=0)
