import json
import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from servers import HANG_UP, Status, completion

from jevctl.llm.budget import Budget, BudgetSpentError
from jevctl.llm.chat import Message, ModelError
from jevctl.llm.connect import connect

pytest_plugins = ["servers"]

HELLO = [Message("user", "Hello")]
PRICE = "price=1/10"  # $0.002 for a scripted completion


@pytest.fixture
def reported(tmp_path, monkeypatch):
    file = tmp_path / "progress"
    monkeypatch.setenv("JEVCTL_PROGRESS", str(file))
    return lambda: [json.loads(line) for line in file.read_text().splitlines()]


def test_a_second_run_pays_nothing_and_gets_the_same_replies(scripted, tmp_path, monkeypatch, reported):
    monkeypatch.setenv("MY_KEY", "private-key")
    server, cache = scripted(completion("one"), completion("two")), tmp_path / "cache"

    def run(budget):
        model = connect(server.spec(f"{PRICE},key=MY_KEY"), budget=budget, cache=cache)
        return [model.complete(HELLO, sample=sample) for sample in (0, 1, 0)]

    first = run(Budget(calls=2))
    assert [(reply.text, reply.cost) for reply in first] == [("one", 0.002), ("two", 0.002), ("one", 0.002)]
    assert run(Budget(calls=0, dollars=0)) == first
    assert reported() == [{"model": "openai:scripted", "cost": 0.002}] * 2
    kept = "".join(file.read_text() for file in cache.iterdir())
    assert '"content": "Hello"' in kept and '"content": "two"' in kept and "private-key" not in kept


def test_a_damaged_entry_is_bought_again(scripted, tmp_path):
    model = connect(scripted(completion("one"), completion("two"), completion("three")).spec(), cache=tmp_path)
    model.complete(HELLO)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:50])
    assert [model.complete(HELLO).text for _ in range(2)] == ["two", "two"]


def test_models_and_servers_are_cached_apart(scripted, tmp_path):
    here, there = scripted(completion("one"), completion("two")), scripted(completion("three"))
    specs = here.spec(), here.spec(model="other"), there.spec()
    assert [connect(spec, cache=tmp_path).complete(HELLO).text for spec in specs] == ["one", "two", "three"]


def test_threads_that_ask_the_same_pay_once(scripted, tmp_path):
    server = scripted(completion("one"))
    model = connect(server.spec(), cache=tmp_path)
    with ThreadPoolExecutor(8) as pool:
        assert {reply.text for reply in pool.map(model.complete, [HELLO] * 16)} == {"one"}
    assert len(server.requests) == 1


@pytest.mark.parametrize("limit", [{"calls": 5}, {"dollars": 0.009}])
def test_threads_spend_no_more_than_one_would(scripted, limit):
    server, budget = scripted(completion("Hi")), Budget(**limit)
    model = connect(server.spec(f"{PRICE},max_tokens=100"), budget=budget)
    with ThreadPoolExecutor(16) as pool:
        errors = [future.exception() for future in [pool.submit(model.complete, HELLO) for _ in range(32)]]
    assert [type(error) for error in errors if error] == [BudgetSpentError] * 27
    assert (len(server.requests), budget.spent_calls, budget.spent_dollars) == (5, 5, pytest.approx(0.01))


@pytest.mark.parametrize(("settings", "usage"), [("", True), (PRICE, False)])
def test_an_unknown_cost_is_not_a_number(scripted, tmp_path, reported, settings, usage):
    server = scripted(completion("Hi") | ({} if usage else {"usage": None}))
    model = connect(server.spec(settings), cache=tmp_path / "cache")
    assert all(math.isnan(model.complete(HELLO).cost) for _ in range(2))
    assert reported() == [{"model": "openai:scripted", "cost": None}]


@pytest.mark.parametrize(
    ("reply", "least", "most"),
    [(Status(429), 0, 0), (completion("Hel", finish="length"), 0.002, 0.002), (HANG_UP, 0.04, 0.05)],
)
def test_a_failure_is_charged_what_it_may_have_cost(scripted, reply, least, most):
    budget = Budget()
    with pytest.raises(ModelError):
        connect(scripted(reply).spec(PRICE), budget=budget).complete(HELLO)
    assert budget.spent_calls == 1 and least <= budget.spent_dollars <= most
