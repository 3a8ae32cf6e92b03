import json
import threading
from typing import NamedTuple

import openai
import pytest
from deciders import Favouring, RefundRules
from openai.lib.streaming.chat import ChatCompletionStreamState
from servers import HANG_UP, PATIENCE_S, Status, chunk, completion, tool_call

from jevctl.errors import UsageError
from jevctl.jev.decisions import read_decisions
from jevctl.jev.prompts import route_prompt, tool_prompt
from jevctl.jev.serving.log import Log
from jevctl.jev.serving.proxy import proxy_app
from jevctl.llm.chat import Call, Message, Tool
from jevctl.llm.transcripts import read_transcripts

pytest_plugins = ["llama", "servers"]

CHAT = [{"role": "user", "content": "Refund me."}]
NAMES = "track", "refund", "crash"
TOOLS = [{"type": "function", "function": {"name": name, "description": f"To {name}."}} for name in NAMES]
SMALL, LARGE = '{"amount": 5}', '{"amount": 900}'
USAGE = chunk() | {"choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 2, "total_tokens": 3}}

either_way = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def says(text=None, *calls):
    """A reply in the form that is asked for. Streamed, the arguments of each call come in two parts."""
    chunks = [chunk(role="assistant", content=""), *([chunk(content=text)] if text else [])]
    for index, (name, arguments) in enumerate(calls):
        chunks.append(chunk(tool_calls=[tool_call(name, arguments[:5], f"c{index}") | {"index": index}]))
        chunks.append(chunk(tool_calls=[{"index": index, "function": {"arguments": arguments[5:]}}]))
    chunks += [chunk("tool_calls" if calls else "stop"), USAGE]
    whole = completion(text, *(tool_call(*call, f"c{index}") for index, call in enumerate(calls)))
    return lambda request: chunks if request.get("stream") else whole


class Got(NamedTuple):
    route: tuple
    text: str
    calls: list
    finish: str
    headers: dict


def client(url):
    return openai.OpenAI(api_key="agents-key", base_url=f"{url.removesuffix('/v1')}/v1", max_retries=0, timeout=600)


def step(url, stream=False, **request):
    request = {"model": "any", "messages": CHAT, "tools": TOOLS, "stream": stream} | request
    response = client(url).chat.completions.with_raw_response.create(**request)
    reply = response.parse()
    if stream:
        state = ChatCompletionStreamState()
        for each in reply:
            state.handle_chunk(each)
        reply = state.current_completion_snapshot
    (choice,), headers = reply.choices, response.headers
    calls = [(call.function.name, call.function.arguments) for call in choice.message.tool_calls or ()]
    route = headers["x-jev-model"], headers["x-jev-reason"]
    return Got(route, choice.message.content or "", calls, choice.finish_reason, headers)


@pytest.fixture
def proxy(scripted, host):
    def start(decider, fast=None, strong=None, **options):
        start.fast, start.strong = scripted(fast or says("fast")), scripted(strong or says("strong"))
        specs = {"fast": start.fast.spec(model="small"), "strong": start.strong.spec(model="large")}
        return host(proxy_app(decider, **specs, **options))

    return start


@pytest.mark.parametrize(
    ("decider", "route"),
    [
        (Favouring("track"), ("fast", "confident")),
        (Favouring("track", "unfamiliar"), ("strong", "unfamiliar")),
        (Favouring("fast", points=["route", "tool"]), ("fast", "confident")),
        (Favouring("strong", points=["route", "tool"]), ("strong", "confident")),
        (Favouring("fast", "unsure", points=["route"]), ("strong", "unsure")),
        (Favouring(before=lambda: 1 / 0), ("strong", "decider failed")),
        (None, ("strong", "no model")),
    ],
)
def test_only_a_confident_routine_step_goes_to_the_fast_model(proxy, decider, route):
    assert step(proxy(decider))[:2] == (route, route[0])
    assert len(proxy.fast.requests + proxy.strong.requests) == 1


def test_the_decider_is_asked_what_it_was_trained_on(proxy):
    by_tool, by_route, chat = Favouring(), Favouring(points=["route"]), [Message("user", "Refund me.")]
    step(proxy(by_tool)), step(proxy(by_route))
    assert by_tool.prompts == [tool_prompt(chat, [Tool(name, f"To {name}.") for name in NAMES])]
    assert by_route.prompts == [route_prompt(chat)]


def test_what_the_decider_cannot_judge_goes_to_the_strong_model(proxy):
    url = proxy(Favouring())
    assert step(url, tools=[]).route == ("strong", "no tools")
    assert step(url, tools=[{"type": "custom", "custom": {"name": "sql"}}]).route == ("strong", "unreadable")
    assert step(url, messages=[{"role": "user", "content": "word " * 50_000}]).route == ("strong", "too large")
    with pytest.raises(openai.BadRequestError, match="no messages"):
        step(url, messages=[])


@either_way
def test_unknown_fields_pass_and_the_agents_key_does_not(proxy, stream):
    got = step(
        proxy(Favouring(), says("On it.", ("refund", SMALL), ("track", "{}"))), stream, extra_body={"min_p": 0.1}
    )
    assert got[1:4] == ("On it.", [("refund", SMALL), ("track", "{}")], "tool_calls")
    (request,) = proxy.fast.requests
    assert request.body == {"model": "small", "messages": CHAT, "tools": TOOLS, "stream": stream, "min_p": 0.1}
    assert "agents-key" not in str(request)


@pytest.mark.parametrize(
    ("first", "guard"),
    [
        (chunk(content="One"), None),
        (chunk(content="\ud83d"), None),
        (chunk(content="One"), RefundRules()),
        (chunk(tool_calls=[tool_call("track") | {"index": 0}]), None),
    ],
)
def test_a_chunk_arrives_before_the_next_is_written(proxy, first, guard):
    arrived, in_time = threading.Event(), []
    chunks = [first, lambda _: in_time.append(arrived.wait(PATIENCE_S)), chunk("stop"), USAGE]
    reply = client(proxy(Favouring(), chunks, guard=guard)).chat.completions.create(
        model="any", messages=CHAT, tools=TOOLS, stream=True
    )
    assert next(reply).to_dict() == first
    arrived.set()
    *_, ending, last = reply
    assert (in_time, ending.choices[0].finish_reason, last.usage.total_tokens) == ([True], "stop", 3)


def test_an_agent_that_hangs_up_ends_the_models_stream(proxy):
    closed = threading.Event()

    def wait_for_the_end(connection):
        try:
            connection.recv(1)
        finally:
            closed.set()

    url = proxy(None, strong=[chunk(content="One"), wait_for_the_end])
    with client(url).chat.completions.create(model="any", messages=CHAT, stream=True) as reply:
        next(reply)
    assert closed.wait(PATIENCE_S)


@pytest.mark.parametrize(
    ("stream", "fault"),
    [
        (False, Status(429)),
        (False, b"<html>"),
        (False, says(None, ("launch", "{}"))),
        (False, says(None, ("refund", '{"amount'))),
        (True, Status(500)),
        (True, HANG_UP),
        (True, [chunk(role="assistant"), HANG_UP]),
        (True, [chunk(role="assistant"), {"error": {"message": "overloaded"}}]),
        (True, [7]),
        (True, says()),
    ],
)
def test_the_strong_model_takes_over_until_something_is_said(proxy, stream, fault):
    assert step(proxy(Favouring(), fault), stream)[:2] == (("strong", "fast model failed"), "strong")


def test_a_stream_that_breaks_later_is_an_error_and_is_not_recorded(proxy, tmp_path):
    with pytest.raises(openai.APIError, match="ended before"):
        step(proxy(Favouring(), [chunk(content="One"), HANG_UP], log=Log(tmp_path / "log")), stream=True)
    assert not proxy.strong.requests and not (tmp_path / "log").read_text()


@either_way
def test_the_strong_models_errors_reach_the_agent(proxy, stream):
    with pytest.raises(openai.RateLimitError) as raised:
        step(proxy(None, strong=Status(429, {"error": {"message": "wait", "code": "quota"}})), stream)
    assert (raised.value.code, raised.value.response.headers["x-jev-model"]) == ("quota", "strong")
    with pytest.raises(openai.InternalServerError, match=r"502.*connection to openai:large"):
        step(proxy(None, strong=HANG_UP), stream)


@either_way
def test_an_objection_to_the_fast_model_hands_the_step_over(proxy, stream):
    url = proxy(Favouring(), says(None, ("refund", LARGE)), says(None, ("refund", SMALL)), guard=RefundRules())
    assert step(url, stream)[:4] == (("strong", "objection"), "", [("refund", SMALL)], "tool_calls")


@either_way
@pytest.mark.parametrize(
    ("calls", "why"),
    [
        ([("track", "{}"), ("refund", LARGE)], "at most 500"),
        ([("refund", SMALL), ("refund", SMALL)], "only one refund"),
        ([("track", '{"id": ')], "not a JSON object"),
        ([("crash", "{}")], "could not check"),
    ],
)
def test_no_call_of_a_turn_that_is_objected_to_reaches_the_agent(proxy, stream, calls, why):
    reply = says("On it.", *calls)
    got = step(proxy(Favouring(), reply, reply, guard=RefundRules()), stream)
    assert (got.calls, got.finish) == ([], "content_filter")
    assert got.text.startswith("On it.\n\n") and why in got.text
    assert got.route[0] == ("fast" if stream else "strong")  # streamed, the fast model's words have gone out


def test_the_guard_covers_the_old_form_of_call_and_refuses_what_it_cannot_read(proxy):
    old = {"role": "assistant", "content": None, "function_call": {"name": "refund", "arguments": LARGE}}
    url = proxy(None, strong=completion(message=old), guard=RefundRules())
    message = client(url).chat.completions.create(model="any", messages=CHAT).choices[0].message
    assert message.function_call is None and "at most 500" in message.content
    with pytest.raises(openai.BadRequestError, match="guard cannot read"):
        step(url, tools=[{"type": "custom", "custom": {"name": "sql"}}])
    with pytest.raises(openai.InternalServerError, match="cannot be checked"):
        step(proxy(None, strong=completion(None, {"type": "custom", "custom": {}}), guard=RefundRules()))


@either_way
@pytest.mark.parametrize(
    ("fast", "strong", "labels"),
    [
        (says(None, ("refund", '{"amount":5}')), says("Done.", ("refund", SMALL)), ["fast"]),
        (says(None, ("refund", LARGE)), says(None, ("refund", SMALL)), ["strong"]),
        (says(None, ("refund", "{")), says(None, ("refund", SMALL)), ["strong"]),
        (says("No."), says("Yes."), ["strong"]),
        (Status(500), says(None, ("refund", SMALL)), []),
    ],
)
def test_shadow_answers_with_the_strong_model_and_labels_routes(proxy, host, tmp_path, stream, fast, strong, labels):
    file = tmp_path / "labels.jsonl"
    got = step(proxy(Favouring(), fast, strong, shadow=True, route_labels=Log(file)), stream)
    assert (got.route, got.headers["x-jev-shadow"]) == (("strong", "shadow"), "fast; confident")
    host.close()
    decisions = read_decisions(file) if file.read_text() else []
    assert [(each.point, *each.answer, each.label) for each in decisions] == [("route", one, "llm") for one in labels]


def test_the_command_records_an_agent_without_a_model(command, scripted, tmp_path):
    url = command("proxy", "--strong", scripted(says("On it.", ("refund", SMALL))).spec(), "--log", "agent.jsonl")
    assert [model.id for model in client(url).models.list()] == ["scripted"]
    step(url, extra_body={"api_key": "agents-key"})
    step(url, stream=True, messages=[*CHAT, {"role": "assistant", "content": "Why?"}, *CHAT])
    step(url, messages=[{"role": "user", "content": "Hello."}])
    step(url, extra_headers={"x-jev-task": "mine"})
    file = tmp_path / "agent.jsonl"
    assert file.stat().st_mode & 0o777 == 0o600 and "agents-key" not in file.read_text()
    first, second, other, named = read_transcripts(file)
    reply = Message("assistant", "On it.", (Call("refund", {"amount": 5}, "c0"),))
    assert first.messages == [Message("user", "Refund me."), reply] and second.messages[3:] == [reply]
    assert [tool.name for tool in first.tools] == list(NAMES)
    assert first.task == second.task != other.task and named.task == "mine"


def test_settings_that_cannot_work_are_refused(jev, tmp_path):
    spec = "openai:m,url=http://localhost:1"
    assert "Add --model" in jev("proxy", "--strong", spec, "--fast", spec, code=2).stderr
    assert "needs a token" in jev("proxy", "--strong", spec, "--host", "0.0.0.0", code=2).stderr
    with pytest.raises(UsageError, match="does not take"):
        proxy_app(None, strong="anthropic:m")
    with pytest.raises(UsageError, match="no fast model"):
        proxy_app(Favouring(), strong=spec)
    with pytest.raises(UsageError, match="route labels"):
        proxy_app(None, strong=spec, fast=spec, route_labels=Log(tmp_path / "labels"))


def test_the_proxy_takes_a_token(proxy):
    assert step(proxy(None, token="agents-key")).text == "strong"
    with pytest.raises(openai.AuthenticationError):
        step(proxy(None, token="another"))


def test_llama_cpp_streams_text_and_guarded_calls_through_it(llama, host, tmp_path):
    spec, file = llama().spec(), tmp_path / "log.jsonl"
    url = host(proxy_app(Favouring(), fast=spec, strong=spec, guard=RefundRules(), log=Log(file)))
    request = {"messages": [{"role": "user", "content": "What is the capital of France?"}], "temperature": 0}
    assert "Paris" in step(url, stream=True, tools=[], max_tokens=12, **request).text
    for amount in 5, 900:
        schema = {"properties": {"amount": {"const": amount}}, "required": ["amount"], "additionalProperties": False}
        tool = {"type": "function", "function": {"name": "refund", "parameters": {"type": "object", **schema}}}
        chat = [*CHAT, {"role": "assistant", "tool_calls": [tool_call("track")]}]
        chat += [{"role": "tool", "tool_call_id": "c1", "content": "lost"}, *CHAT]
        forced = {"tool_choice": "required", "parallel_tool_calls": False, "temperature": 0, "max_tokens": 200}
        got = step(url, stream=True, messages=chat, tools=[tool], **forced)
        assert [json.loads(arguments) for _, arguments in got.calls] == ([{"amount": 5}] if amount == 5 else [])
    assert "at most 500" in got.text
    assert read_transcripts(file)[1].messages[-1].calls[0].arguments == {"amount": 5}
