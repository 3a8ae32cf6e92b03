import math
import re

import pytest
from servers import HANG, HANG_UP, Status, completion, tool_call

from jevctl.errors import UsageError
from jevctl.llm.chat import Call, Message, ModelError, Tool
from jevctl.llm.connect import connect, connect_chooser

pytest_plugins = ["llama", "servers"]

CITY = {
    "type": "object",
    "properties": {"city": {"enum": ["Paris", "Rome"]}},
    "required": ["city"],
    "additionalProperties": False,
}
WEATHER = Tool("weather", "Gives a city's weather.", CITY)
HELLO = [Message("user", "Hello")]
OPTIONS = {"track": "Finds a parcel.", "refund": "Repays an order."}


def claude(*blocks, stop="end_turn"):
    usage = {"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 500}
    return {"content": list(blocks), "stop_reason": stop, "usage": usage}


def letters(weights):
    top = [{"token": token, "logprob": math.log(weight)} for token, weight in weights.items()]
    return completion("A", finish="length", logprobs={"content": [{"top_logprobs": top}]})


def system_one(**probabilities):
    answer = {"type": "choice", "choice": "track", "confidence": 1.0, "probabilities": probabilities}
    return {"model": "m", "answers": {"choice": answer}, "usage": {"input_tokens": 1, "output_tokens": 1}}


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_llama_cpp_continues_a_chat_with_a_tool_call(llama, provider):
    chat = [
        Message("user", "Weather in Rome?"),
        Message("assistant", calls=(Call("weather", {"city": "Rome"}),)),
        Message("tool", "sunny"),
        Message("user", "Weather in Paris?"),
    ]
    reply = connect(llama().spec(provider, "price=1/2,max_tokens=200")).complete(chat, tools=[WEATHER], must_call=True)
    assert (reply.calls[0].name, reply.calls[0].arguments) == ("weather", {"city": "Paris"})
    assert reply.calls[0].id and 1e-4 < reply.cost < 1e-3 and reply.seconds > 0


def test_llama_cpp_follows_a_schema_and_reports_a_cut(llama):
    question = [Message("user", "What is the capital of France?")]
    assert '"Paris"' in connect(llama().spec(settings="max_tokens=200")).complete(question, schema=CITY).text
    for provider in "openai", "anthropic":
        with pytest.raises(ModelError, match="cut short"):
            connect(llama().spec(provider, "max_tokens=2")).complete(question)


def test_llama_cpp_gives_logprobs(llama):
    shares = connect_chooser(llama().spec()).probabilities("user: where is my parcel?", "Which tool next?", OPTIONS)
    assert list(shares) == list(OPTIONS) and min(shares.values()) > 0
    assert sum(shares.values()) == pytest.approx(1)


def test_a_chat_takes_each_apis_own_form(scripted):
    calls = (Call("weather", {"city": "Rome"}), Call("weather", {"city": "Paris"}))
    chat = [Message("system", "Be brief."), *HELLO, Message("assistant", calls=calls)]
    chat += [Message("tool", "sun"), Message("tool", "rain")]
    server = scripted(completion('{"city": "Rome"}'), claude({"type": "text", "text": '{"city": "Rome"}'}))
    replies = [
        connect(server.spec("price=1/10/0.5", provider)).complete(chat, tools=[WEATHER], schema=CITY, temperature=0.5)
        for provider in ("openai", "anthropic")
    ]
    assert [reply.cost for reply in replies] == pytest.approx([0.002, 0.00225])
    first, second = (request.body for request in server.requests)
    ids = [call["id"] for call in first["messages"][2]["tool_calls"]]
    assert [message["tool_call_id"] for message in first["messages"][3:]] == ids and len(set(ids)) == 2
    assert (second["system"], [turn["role"] for turn in second["messages"]]) == (
        "Be brief.",
        ["user", "assistant", "user"],
    )
    assert [block["tool_use_id"] for block in second["messages"][2]["content"]] == ids
    assert first["response_format"]["json_schema"]["schema"] == second["output_config"]["format"]["schema"] == CITY
    assert first["temperature"] == second["temperature"] == 0.5


@pytest.mark.parametrize("provider", ["openai", "anthropic", "systemone"])
@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (HANG, "did not answer in 0.1 s"),
        (HANG_UP, "connection"),
        (Status(429, {"error": {"message": "slow down"}}), "429.*slow down"),
        (Status(500, b"<html>"), "500"),
        (b"<html>", "not JSON|wrong shape"),
        ({"choices": []}, "wrong shape"),
    ],
)
def test_a_failed_call_is_a_model_error(scripted, tmp_path, provider, reply, said):
    spec = scripted(reply).spec("timeout=0.1" if reply is HANG else "", provider)
    with pytest.raises(ModelError, match=said):
        if provider == "systemone":
            connect_chooser(spec, cache=tmp_path).probabilities("", "?", OPTIONS)
        else:
            connect(spec, cache=tmp_path).complete(HELLO)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("reply", "asked", "said"),
    [
        (completion(" "), {}, "empty"),
        (completion("Hel", finish="length"), {}, "cut short"),
        (completion("", finish="content_filter"), {}, "refused"),
        (completion(message={"role": "assistant", "content": "x", "refusal": "No."}), {}, "refused"),
        (completion(None, tool_call("launch")), {}, "'launch', which was not offered"),
        (completion(None, tool_call("weather", '{"city": "Ro')), {}, "not a JSON object"),
        (completion(None, tool_call("weather", '{"city": "Oslo"}')), {}, r"break their schema at \$.city"),
        (completion("Sunny."), {"must_call": True}, "called none"),
        (completion("Rome"), {"schema": CITY}, "not a JSON object"),
        (completion("{}"), {"schema": CITY}, "'city' is a required"),
        (claude(stop="refusal"), {}, "refused"),
        (claude({"type": "text", "text": "Hel"}, stop="pause_turn"), {}, "ended with pause_turn"),
        (claude({"type": "tool_use", "id": "c", "name": "launch", "input": {}}, stop="tool_use"), {}, "not offered"),
    ],
)
def test_nonsense_is_neither_a_reply_nor_cached(scripted, tmp_path, reply, asked, said):
    model = connect(scripted(reply).spec(provider="openai" if "choices" in reply else "anthropic"), cache=tmp_path)
    with pytest.raises(ModelError, match=f"scripted: .*{said}"):
        model.complete(HELLO, tools=[WEATHER], **asked)
    assert not list(tmp_path.iterdir())


def test_a_rate_limit_is_retried(scripted):
    spec = scripted(Status(429), completion("Hi")).spec().replace("retries=0", "retries=1")
    assert connect(spec).complete(HELLO).text == "Hi"


def test_a_wrong_schema_is_the_callers_fault_and_is_never_fetched(scripted):
    server = scripted(completion("{}"))
    with pytest.raises(UsageError, match="schema for the arguments of t is wrong"):
        connect(server.spec()).complete(HELLO, tools=[Tool("t", "", {"type": "dict"})])
    assert not server.requests
    with pytest.raises(UsageError, match="lacks"):
        connect(server.spec()).complete(HELLO, schema={"$ref": f"{server.url}/schema"})


def test_letters_add_up_over_their_spellings(scripted):
    chooser = connect_chooser(scripted(letters({"A": 0.4, " A": 0.2, "B": 0.2, "C": 0.1, "AB": 0.1})).spec())
    assert chooser.probabilities("", "?", OPTIONS) == pytest.approx({"track": 0.75, "refund": 0.25})


def test_more_options_than_logprobs_go_through_a_tournament(scripted):
    def by_number(request):
        listed = dict(re.findall(r"^(\w)\. tool(\d+)$", request["messages"][0]["content"], re.M))
        assert len(listed) <= request["top_logprobs"] <= 20
        return letters({label: int(number) / sum(map(int, listed.values())) for label, number in listed.items()})

    options = {f"tool{number}": "" for number in range(1, 70)}
    shares = connect_chooser(scripted(by_number).spec()).probabilities("", "?", options)
    assert list(shares) == list(options)
    assert list(shares.values()) == pytest.approx([number / sum(range(70)) for number in range(1, 70)])


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (completion("A"), "no logprobs"),
        (letters({"I": 0.9, "A": 0.1}), "only 0.10"),
        (letters({"A": 5}), "wrong shape"),
        (system_one(track=1.0), "differ in"),
        (system_one(**dict.fromkeys("abcdefghijkl", 0.5)), "add up to 6"),
    ],
)
def test_nonsense_is_not_a_choice(scripted, tmp_path, reply, said):
    chooser = connect_chooser(
        scripted(reply).spec(provider="openai" if "choices" in reply else "systemone"), cache=tmp_path
    )
    with pytest.raises(ModelError, match=said):
        chooser.probabilities("", "?", dict.fromkeys("abcdefghijkl", ""))
    assert not list(tmp_path.iterdir())
