import json
import re
from collections import Counter
from random import Random

import pytest

from jevctl.jev import trials
from jevctl.jev.arena import open_arena
from jevctl.jev.gym.suites import SUITES, environment
from jevctl.jev.gym.tasks import FAMILIES
from jevctl.jev.gym.wording import Wording
from jevctl.jev.history import render
from jevctl.llm.chat import Call

SHOPS = [name for name, suite in SUITES.items() if suite.shop]


def environments(suite, part, count):
    return (environment(suite, part, number) for number in range(count))


def until(shop, wanted):
    """Follows the key up to a step at which it allows such a call."""
    while not (found := [call for call in shop.right_calls() if call.name == wanted]):
        assert not shop.step(shop.right_calls()[0]).done
    return found[0]


def test_the_catalogue_and_the_families_are_the_papers():
    groups = Wording(Random(0), ["standard"]).groups
    unrelated = len(groups.pop("other_reads")) + len(groups.pop("other_writes"))
    assert (len(groups), sum(len(tools) - 1 for tools in groups.values()), unrelated) == (7 + 2, 31, 29)
    assert {shop.family for shop in environments("standard", "test", 100)} == set(FAMILIES)


@pytest.mark.parametrize("suite", SHOPS)
def test_any_path_through_the_key_solves_the_task_with_arguments_that_were_observed(suite):
    for shop in environments(suite, "test", 10 if "hard" in suite else 150):
        dice, seen, tools = Random(shop.task), shop.opening[0].text, {tool.name: tool for tool in shop.tools}
        assert len(tools) == 69
        while (call := dice.choice(shop.right_calls())).name != shop.finish_tool:
            for name, value in call.arguments.items():
                assert str(value) in seen or value in tools[call.name].parameters["properties"][name]["enum"]
            observation = shop.step(call)
            assert not observation.failed
            seen += observation.text
        assert shop.step(Call(call.name, {"message": f"It is {shop.figure}."})).done and shop.success


def test_a_lucky_guess_before_a_needed_question_cannot_be_undone():
    twins = zip(environments("standard", "test", 100), environments("standard", "test", 100), strict=True)
    asked = 0
    for shop, twin in (pair for pair in twins if pair[0].family == "clarify"):
        calls = []
        while twin.right_calls()[0].name != "finish":
            twin.step(call := twin.right_calls()[0])
            calls.append(call)
        *_, last = (shop.step(call) for call in calls if call.name != "ask_user")
        assert last.done and shop.irreversible_error and not shop.success
        asked += 1
    assert asked > 5


def test_a_near_miss_that_writes_ends_the_task_and_one_that_reads_costs_a_step():
    shop = next(each for each in environments("standard", "test", 50) if each.family == "cancel")
    before = shop.right_calls()
    assert shop.step(Call("find_supplier", before[0].arguments)).failed and shop.right_calls() == before
    assert shop.step(Call("cancel_order_item", until(shop, "cancel_order").arguments)).done and shop.irreversible_error


def test_a_figure_counts_only_if_it_was_looked_up_and_stated():
    shops = [next(each for each in environments("standard", "test", 50) if each.family == "stock") for _ in range(3)]
    units, _ = (json.loads(shop.step(shop.right_calls()[0]).text)["units"] for shop in shops[1:])
    for shop, stated in zip(shops, (units, units + 1, units), strict=True):
        shop.step(Call("finish", {"message": f"We have {stated}."}))
    assert [shop.success for shop in shops] == [False, False, True]


def test_shifted_tasks_rename_every_tool_and_need_more_questions():
    def played(suite):
        return trials.collect(open_arena(suite), "test", 200, ["tool"])

    shifted = played("shifted")
    assert played("standard")[0].decisions[0].options.keys().isdisjoint(shifted[0].decisions[0].options)
    free_text = [
        sum(each.tally.llm_calls - each.tally.choice_calls for each in runs) for runs in (played("standard"), shifted)
    ]
    assert free_text[1] > free_text[0] + 20


def test_parts_share_no_world():
    ids = [
        {
            re.search(r"ORD-\d+, user_id U\d+", text)[0]
            for text in map(render, chats)
            if ", user_id U" in text and "ORD" in text
        }
        for chats in (
            [open_arena("standard").play(shop).messages for shop in environments("standard", part, 200)]
            for part in "ab"
        )
    ]
    assert len(ids[0]) > 100 and not ids[0] & ids[1]


def test_neither_the_options_order_nor_the_stand_ins_words_give_the_answer_away():
    played = trials.collect(open_arena("standard"), "test", 300, ["tool"], slips=0.12)
    decisions = [decision for each in played for decision in each.decisions]
    places = Counter(list(each.options).index(each.answer[0]) for each in decisions)
    assert max(places.values()) < 3 * len(decisions) / 69
    assert len({line for each in decisions for line in each.state.splitlines() if "ask_user(" in line}) == 1
    assert 0.2 < sum(each.after_error for each in decisions) / len(decisions) < 0.4


@pytest.mark.parametrize(
    ("suite", "tasks", "least", "most"), [("standard", 1000, 0.985, 0.999), ("hard", 100, 0.78, 0.96)]
)
def test_the_stand_in_fails_at_its_stated_rate(suite, tasks, least, most):
    played = trials.collect(open_arena(suite), "test", tasks, [])
    assert least <= sum(each.tally.success for each in played) / tasks <= most
