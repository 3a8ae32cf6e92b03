"""Bad input is named, with a fix, before torch is needed."""

import json

import pytest

from jevctl.errors import UsageError
from jevctl.jev.decisions import read_decisions

GOOD = {"state": "Où\u2028?", "question": "Which?", "options": {"look": "Looks.", "leap": "Leaps."}, "answer": ["look"]}


def line(**changes):
    return json.dumps({name: value for name, value in (GOOD | changes).items() if value is not None})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (line()[:-1], "not valid JSON"),
        ("[]", "Expected `object`"),
        (line(question=None), "missing required field `question`"),
        (line(answer="look"), "Expected `array`, got `str` - at `answer`"),
        (line(answer=["lok"]), "'lok', which is not among the options"),
        (line(answer=[]), "`answer` is empty"),
        (line(options={}), "`options` is empty"),
        (line(teacher={"run": 1}), "`teacher` names 'run'"),
        (line().replace('"leap"', '"look"'), "'look' occurs 2 times"),
        (line(state="\ud800 alone"), "surrogate"),
    ],
)
def test_a_malformed_line_is_named_by_its_number(tmp_path, text, message):
    file = tmp_path / "decisions.jsonl"
    file.write_text(f"{line()}\n\n{text}\n")
    with pytest.raises(UsageError) as caught:
        read_decisions(file)
    assert "line 3: " in caught.value.cause
    assert message in caught.value.cause
    assert caught.value.hint


def test_bom_crlf_and_blank_lines_change_nothing(tmp_path):
    raw = json.dumps(GOOD, ensure_ascii=False)
    (tmp_path / "clean").write_bytes(f"{line()}\n{line()}\n".encode())
    (tmp_path / "windows").write_bytes(f"\ufeff{raw}\r\n \r\n\r\n{raw}".encode())
    assert read_decisions(tmp_path / "windows") == read_decisions(tmp_path / "clean")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("eval absent", "there is no file absent"),
        ("eval empty", "empty is empty"),
        ("eval latin", "line 2: not UTF-8"),
        ("eval .", "cannot read"),
        ("train good", "--out is needed"),
        ("train good --out .", "already exists"),
        ("train good --out good/model", "not a writable folder"),
        ("train good --out model --epochs 0", "at `epochs`"),
        ("train good --out model --lr nan", "at `lr`"),
        ("train good --out model", 'pip install ".[jev]"'),
        ("predict good", "--out is needed"),
        ("predict good --out model", 'pip install ".[jev]"'),
        ("score", "PREDICTIONS is needed"),
        ("score good", "TRUTH is needed"),
        ("view good --inputs model --truth model/truth", "overlap"),
        ("view good --inputs model --truth .", "already exists"),
        ("eval good", 'pip install ".[jev]"'),
    ],
)
def test_commands_explain_themselves_without_torch(jev, tmp_path, command, message):
    (tmp_path / "good").write_text(line())
    (tmp_path / "empty").write_text("\n")
    (tmp_path / "latin").write_bytes(b"\n\xe9")
    result = jev(*command.split(), without="torch", code=2)
    assert message in result.stderr
    assert not result.stdout
    assert not (tmp_path / "model").exists()


def test_the_commands_load_nothing_heavy(python, tmp_path):
    loaded = python("-c", "import sys, jevctl.cli.jev; print(*sys.modules)", cwd=tmp_path).stdout.split()
    assert not {"torch", "numpy", "pydantic", "huggingface_hub", "jevctl.controller"} & set(loaded)
