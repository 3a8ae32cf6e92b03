"""The modes, with a decision model whose answers the test dictates."""

from dataclasses import replace
from enum import Enum
from typing import Literal

import pytest

from jevctl.errors import UsageError
from jevctl.jev import trials
from jevctl.jev.arena import open_arena
from jevctl.jev.decider import Answer
from jevctl.jev.decisions import POINTS
from jevctl.jev.harness.agent import Agent
from jevctl.jev.harness.environment import Toolbox
from jevctl.jev.harness.modes import CASCADE, parse_modes
from jevctl.llm.chat import Call, Message, ModelError, Reply
from jevctl.llm.connect import connect

pytest_plugins = ["llama"]

SHOP, HOUSE = open_arena("standard", fast="stand-in"), open_arena("house", reflects=True)


class Says:
    """Picks, for each prompt, the first of its options that `pick` names."""

    points = frozenset(POINTS)

    def __init__(self, pick, reason="confident"):
        self.pick, self.reason = pick, reason

    def decide(self, prompt):
        choice = next((name for name in self.pick(prompt) if name in prompt.options), next(iter(prompt.options)))
        return Answer(choice, {name: float(name == choice) for name in prompt.options}, self.reason)


class Scripted:
    name = "scripted"

    def __init__(self, *replies):
        self.replies, self.offered = list(replies), []

    def complete(self, messages, *, tools=(), **_):
        self.offered.append([tool.name for tool in tools])
        if isinstance(reply := self.replies.pop(0), Exception):
            raise reply
        return Reply(calls=(reply,)) if isinstance(reply, Call) else Reply(reply) if isinstance(reply, str) else reply


def cancelling():
    return next(shop for number in range(50) if (shop := SHOP.tasks("test", number)).family == "cancel")


def knowing(shop, reason="confident"):
    def pick(prompt):
        call = shop.right_calls()[0]
        if prompt.point == "stop":
            return ["yes" if call.name == "finish" else "no"]
        return [call.name, *map(str, call.arguments.values())]

    return Says(pick, reason)


def play(decider_for, modes, arena=SHOP):
    shop = cancelling()
    return arena.play(shop, decider_for(shop), parse_modes(modes) if isinstance(modes, str) else modes)


@pytest.mark.parametrize(
    ("modes", "reason", "calls"),
    [
        ("tool=shadow,argument=shadow,stop=shadow", "confident", 4),
        ("tool=cascade,argument=cascade", "confident", 1),
        ("tool=cascade,argument=cascade", "unsure", 4),
        ("tool=cascade,argument=cascade", "no thresholds", 4),
        ("tool=cascade,argument=cascade", "unfamiliar", 2),  # the two look-ups, but not the cancellation
        ("tool=replace,argument=replace", "unsure", 1),
        ("tool=cascade", "confident", 4),
        ("tool=guard,argument=guard,stop=guard", "confident", 4),
    ],
)
def test_a_right_model_saves_the_calls_that_its_mode_allows(modes, reason, calls):
    tally = play(lambda shop: knowing(shop, reason), modes).tally
    assert (tally.success, tally.llm_calls, tally.choice_calls, tally.wrong) == (True, calls, calls - 1, 0)


@pytest.mark.parametrize(
    ("modes", "reason", "success"),
    [
        ("tool=replace", "unsure", False),
        ("tool=cascade", "confident", False),
        ("tool=cascade", "unsure", True),
        ("tool=cascade", "unfamiliar", True),
        ("tool=shadow", "confident", True),
        ("tool=guard", "confident", True),
    ],
)
def test_a_wrong_model_does_harm_only_where_it_is_followed(modes, reason, success):
    tally = play(lambda _: Says(lambda _: ["delete_order"], reason), modes).tally
    assert (tally.success, tally.irreversible_error, tally.wrong) == (success, not success, not success)


def test_a_lost_model_stops_venturing_after_a_failed_look_up_and_a_sure_one_repeats_no_call():
    for reason in "unfamiliar", "confident":
        shop = cancelling()
        episode = SHOP.play(shop, Says(lambda prompt: ["find_supplier"], reason), CASCADE)
        assert [call.name for each in episode.messages for call in each.calls].count("find_supplier") == 1
        assert episode.tally.success and episode.tally.taken == 2


def test_assist_shortlists_and_a_guard_returns_a_choice_once():
    def run(modes, *replies):
        shop, llm = cancelling(), Scripted(*replies, ModelError("enough"))
        return llm.offered, Agent(llm, knowing(shop), modes).run(shop)

    offered, _ = run({"tool": "assist"})
    assert len(offered[0]) == 5 and "find_user" in offered[0]
    _, episode = run({"stop": "guard"}, Call("finish"), cancelling().right_calls()[0])
    assert [call.name for each in episode.messages for call in each.calls] == ["find_user"]


def test_stop_and_route_cut_the_cost():
    alone = play(knowing, {}).tally
    stopped, routed = (
        play(knowing, "stop=cascade").tally,
        play(lambda _: Says(lambda _: ["fast"]), "route=cascade").tally,
    )
    assert stopped.success and stopped.cost < 0.85 * alone.cost and routed.cost < 0.3 * alone.cost
    assert not play(lambda _: Says(lambda _: ["yes"]), "stop=replace").tally.success


def test_notes_shorten_later_errands_and_triggers_skip_optional_steps():
    def calls(pick, modes):
        (verdict,), _ = trials.compare(HOUSE, Says(lambda _: [pick]), [parse_modes(modes)], "test", 40)
        assert verdict.shared.success == 1
        return verdict.shared.llm_calls / verdict.alone.llm_calls

    assert calls("no", "memory_write=trigger") == calls("none", "memory_read=cascade") > 1.2
    assert calls("no", "reflect=trigger") < calls("yes", "reflect=trigger") == 1


def test_every_point_is_recorded_with_more_than_one_answer():
    played = [
        each
        for arena in (SHOP, HOUSE)
        for each in trials.collect(arena, "test", 40, POINTS[:-1] + ("route",) * (arena is SHOP))
    ]
    answers = {(decision.point, decision.answer[0]) for each in played for decision in each.decisions}
    assert all(sum(point == each for each, _ in answers) > 1 for point in POINTS)


def test_the_rules_block_a_write_whoever_proposed_it_and_see_no_read():
    class Refusing:
        def __init__(self):
            self.asked = set()

        def objection(self, messages, call):
            self.asked.add(call.name)
            return "not today" if call.name == "cancel_order" else None

    for modes in {}, CASCADE:
        episode = play(knowing, modes, replace(SHOP, guard=(guard := Refusing())))
        assert episode.tally.blocked and not episode.tally.success and guard.asked == {"cancel_order"}
        assert episode.messages[-1].text == "Blocked: not today"


def test_a_fault_of_the_api_ends_the_task_and_becomes_no_decision():
    shop = cancelling()
    episode = Agent(Scripted(shop.right_calls()[0], ModelError("timed out")), modes={"tool": "shadow"}).run(shop)
    assert (episode.tally.fault, len(episode.decisions())) == ("timed out", 1)


def parcels():
    def track(parcel: int, verbose: bool = False):
        """Finds a parcel."""
        return {"parcel": parcel, "city": "Oslo"}

    def weather(city: str):
        """Tells the weather."""
        return f"Rain in {city}."

    return Toolbox("parcels", "Where is parcel 7?", [track, weather], read_only=[track, weather])


def test_a_users_functions_are_tools_and_the_large_models_choices_are_the_labels():
    llm = Scripted(
        Call("track", {"parcel": "seven"}), Call("track", {"parcel": 7}), Call("weather", {"city": "Oslo"}), "Wet."
    )
    episode = Agent(llm, modes={"tool": "shadow", "argument": "shadow"}).run(parcels())
    assert episode.messages[2].text.startswith("Error") and episode.messages[-2].text == "Rain in Oslo."
    decisions = episode.decisions()
    assert [each.answer[0] for each in decisions] == ["track", "(left out)"] * 2 + ["weather", "Oslo", "none"]
    assert {each.label for each in decisions} == {"llm"}


def test_a_coached_model_is_followed_only_where_it_is_right():
    def first_calls(decider):
        played = trials.collect(SHOP, "test", 300, ["tool", "argument"], decider=decider)
        assert all(each.tally.wrong == 0 and not any(d.after_error for d in each.decisions) for each in played)
        return sum(
            "ask_user(" in each.decisions[1].state.splitlines()[1] for each in played if "\n" in each.decisions[1].state
        )

    assert (
        first_calls(Says(lambda _: ["ask_user"])) > first_calls(None) > first_calls(Says(lambda _: ["find_user"])) == 0
    )


def test_no_verdict_rests_on_a_model_that_the_answer_key_steers():
    with pytest.raises(UsageError, match="no mode 'coached'"):
        trials.compare(SHOP, Says(lambda _: []), [{"tool": "coached"}], "test", 1)


def test_an_injected_slip_is_never_taken_for_the_large_models_choice():
    llm = Scripted(*[Call("track", {"parcel": 7})] * 20, "Done.")
    episode = Agent(llm, modes={"tool": "shadow"}, slips=0.3).run(parcels())
    assert "weather" in {call.name for each in episode.messages for call in each.calls}
    assert {each.answer[0] for each in episode.decisions()} == {"track", "none"} and episode.decisions()[-1].after_error


def test_ordinary_signatures_can_be_taken_over_and_a_guard_sees_every_call_of_a_turn():
    Unit = Enum("Unit", {"metric": "metric"})

    async def weigh(unit: Unit, exact: bool | None = None, limit: int = 10):
        return f"{unit.value} {exact} {limit}"

    says = Says(lambda prompt: ["none"] if "tool: " in prompt.state else ["weigh", "metric", "true", "(left out)"])
    episode = Agent(Scripted("Done."), says, CASCADE).run(Toolbox("task", "Weigh it.", [weigh]))
    assert (episode.messages[2].text, episode.tally.llm_calls) == ("metric True 10", 1)

    both = Reply(calls=(Call("track", {"parcel": 7}), Call("weather", {"city": "Oslo"})))
    episode = Agent(Scripted(both, "Never mind."), Says(lambda _: ["track"]), {"tool": "guard"}).run(parcels())
    assert not any(each.calls for each in episode.messages)


def test_a_real_model_writes_the_arguments_of_a_tool_that_the_small_one_chose(llama):
    def weather(city: Literal["Paris", "Rome"]):
        """Gives a city's weather."""
        return f"Rain in {city}."

    box = Toolbox("real", "", [weather])
    box.max_steps, called = 1, Message("assistant", calls=(Call("weather", {"city": "Rome"}),))
    box.opening = (
        Message("user", "Weather in Rome?"),
        called,
        Message("tool", "sunny"),
        Message("user", "Weather in Paris?"),
    )
    llm = connect(llama().spec(settings="price=1/2,max_tokens=100"))
    episode = Agent(llm, Says(lambda _: ["weather"]), {"tool": "cascade"}).run(box)
    assert episode.tally.fault is None and episode.tally.cost > 0 and episode.messages[-1].text == "Rain in Paris."


@pytest.mark.parametrize(
    ("text", "said"), [("tol=cascade", "tool"), ("reflect=cascade", "trigger"), ("argument=cascade", "tool=cascade")]
)
def test_a_wrong_control_is_refused_with_the_fix(text, said):
    with pytest.raises(UsageError) as raised:
        parse_modes(text)
    assert said in raised.value.hint
