import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from deciders import Favouring, RefundRules
from servers import PATIENCE_S
from typesafe_sdk import Choice, Noul, RetryPolicy, Score, TypeSafeAPIError, TypeSafeClient

from jevctl.jev.decisions import Prompt, read_decisions, read_prompts
from jevctl.jev.serving.listening import listen
from jevctl.jev.serving.log import Log
from jevctl.jev.serving.systemone import systemone_app
from jevctl.llm.connect import connect_chooser

pytest_plugins = ["servers"]

TOOLS = {"track": "Finds a parcel.", "refund": "Repays an order."}
WHICH = {"type": "choice", "instructions": "Which tool next?", "criteria": TOOLS}
ASKED = {"state": "user: Where is my parcel?", "questions": {"tool": WHICH}}
JSON = {"content-type": "application/json"}


def client(url, key="any"):
    return TypeSafeClient(api_key=key, base_url=url, timeout=PATIENCE_S, retry=RetryPolicy(max_retries=0))


def ask(url, **extra):
    return client(url).system_one(**ASKED, extra_body=extra).raw_http_response.json()


def post(url, **request):
    return httpx2.post(f"{url}/v1/systemone", timeout=PATIENCE_S, **request)


def test_the_sdk_reads_all_three_kinds_of_answer(host):
    decider = Favouring("yes", "unsure")
    sdk = client(host(systemone_app(decider)))
    questions = {
        "action": Choice(instructions="What now?", criteria={"wait": None, "go": {"to": "door"}}),
        "stop": Noul(instructions="Done?", criteria={"true": "All is done."}),
        "urgency": Score(instructions="How urgent?", criteria=["low", "middling", "high"]),
    }
    response = sdk.system_one({"order": 7}, questions)
    assert decider.prompts == [
        Prompt("order 7", "What now?", {"wait": "", "go": "to door"}, "action"),
        Prompt("order 7", "Done?", {"yes": "All is done.", "no": ""}, "stop"),
        Prompt("order 7", "How urgent?", {"0": "low", "1": "middling", "2": "high"}, "tool"),
    ]
    action, urgency = response.choices["action"], response.scores["urgency"]
    assert (action.choice, action.confidence, action.probabilities) == ("go", 0.8, {"wait": 0.2, "go": 0.8})
    assert response.nouls["stop"].noul == 0.8
    assert (urgency.score, urgency.legend) == (pytest.approx(1.5), {0: "low", 1: "middling", 2: "high"})
    answers = response.raw_http_response.json()["answers"].values()
    assert [(answer["defer"], answer["reason"]) for answer in answers] == [(True, "unsure")] * 3
    assert response.request_id and [model.name for model in sdk.models.list().models] == [response.model]


def test_our_own_chooser_can_ask_it(host):
    chooser = connect_chooser(f"systemone:jev-latest,url={host(systemone_app(Favouring('track')))}")
    assert chooser.probabilities("", "Which?", TOOLS) == {"track": 0.8, "refund": 0.2}


def test_the_log_is_private_and_needs_only_answers_to_train_on(host, tmp_path):
    file = tmp_path / "log.jsonl"
    file.touch(0o644)
    ask(host(systemone_app(Favouring("track"), log=Log(file))), api_key="private-key")
    assert file.stat().st_mode & 0o777 == 0o600 and "private-key" not in file.read_text()
    assert read_prompts(file) == [Prompt(ASKED["state"], "Which tool next?", TOOLS)]
    line = json.loads(file.read_text())
    assert (line["choice"], line["defer"], "answer" in line) == ("track", False, False)
    file.write_text(json.dumps(line | {"answer": ["refund"]}))
    assert read_decisions(file)[0].answer == ["refund"]


def test_a_log_that_cannot_be_written_costs_no_answer(host, tmp_path, caplog):
    log = Log(tmp_path / "logs" / "log.jsonl")
    (tmp_path / "logs").rename(tmp_path / "moved")
    assert ask(host(systemone_app(Favouring("track"), log=log)))["answers"]["tool"]["choice"] == "track"
    assert "a line was left out" in caplog.text


def test_a_guard_answers_for_a_call_and_defers_a_choice(host):
    decider = Favouring("refund")
    url = host(systemone_app(decider, guard=RefundRules()))
    small = {"name": "refund", "arguments": {"amount": 5}}
    allowed = ask(url, call=small)
    assert allowed["objection"] is None and not allowed["answers"]["tool"]["defer"]

    chat = [{"role": "assistant", "tool_calls": [{"function": small}]}]
    refused = ask(url, call=small, messages=chat, state="")
    assert refused["objection"] == "only one refund"
    assert refused["answers"]["tool"].items() >= {"defer": True, "reason": "objection"}.items()
    assert decider.prompts[-1].state == "assistant: refund(amount 5)"

    assert ask(url)["answers"]["tool"]["objection"] == "at most 500"
    assert ask(url, call={"name": "crash"}, questions={})["objection"] == "the guard could not check it"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"questions": {}}, "`questions` is empty"),
        ({"questions": {"q": {"type": "box"}}}, "'box'"),
        ({"questions": {"q": WHICH | {"criteria": {}}}}, "criteria"),
        ({"questions": {"q": WHICH | {"criteria": dict.fromkeys(map(str, range(1001)))}}}, "1000 options"),
        ({"questions": dict.fromkeys(map(str, range(33)), WHICH)}, "32 questions"),
        ({"state": 7}, "`state`"),
        ({"assets": {"photo": {}}}, "only text"),
        ({"call": {"name": "refund"}}, "no guard"),
        ({"call": {"name": "refund", "args": {}}}, "unknown field `args`"),
    ],
)
def test_the_sdk_shows_what_is_wrong_with_a_request(host, change, said):
    with pytest.raises(TypeSafeAPIError, match=f"400 .*{said}"):
        ask(host(systemone_app(Favouring())), **change)


def test_bodies_that_cannot_be_read_get_json_errors(host):
    decider = Favouring()
    url = host(systemone_app(decider, max_bytes=5000))
    twice = json.dumps(ASKED).replace("refund", "track")
    for request, status, said in [
        ({"content": "{", "headers": JSON}, 400, "not valid JSON"),
        ({"content": b"\xff", "headers": JSON}, 400, "UTF-8"),
        ({"content": "[" * 4000, "headers": JSON}, 400, "A request looks like"),
        ({"content": twice, "headers": JSON}, 400, "'track' occurs 2 times"),
        ({"content": "{}", "headers": JSON | {"content-encoding": "zstd"}}, 400, "cannot be read"),
        ({"content": "{}", "headers": JSON | {"content-encoding": "br"}}, 415, "plain"),
        ({"content": " " * 5001, "headers": JSON}, 413, "--max-bytes"),
        ({"content": iter([b" " * 3000] * 2), "headers": JSON}, 413, "--max-bytes"),
        ({"content": json.dumps(ASKED), "headers": {"content-type": "text/plain"}}, 415, "application/json"),
        ({"json": ASKED, "headers": {"origin": "http://site.example"}}, 403, "without a token"),
        ({"json": ASKED, "headers": {"host": "127.0.0.1.site.example"}}, 403, "without a token"),
    ]:
        response = post(url, **request)
        assert (response.status_code, said in response.json()["error"]["message"]) == (status, True), response.text
    assert "POST /v1/systemone" in httpx2.get(url, timeout=PATIENCE_S).json()["error"]["message"]
    assert not decider.prompts
    for name in "localhost:1", "[::1]:1":
        assert post(url, json=ASKED, headers={"host": name}).is_success


def test_a_compressed_request_is_read_up_to_the_same_limit(host):
    url = host(systemone_app(Favouring(), max_bytes=5000))
    response = client(url).system_one("word " * 500, ASKED["questions"]).raw_http_response
    assert response.request.headers["content-encoding"] == "zstd"
    with pytest.raises(TypeSafeAPIError, match="413"):
        ask(url, state="word " * 1000)


def test_a_token_is_needed_on_every_path_and_then_any_host_name_will_do(host):
    url = host(systemone_app(Favouring(), token="secret"))
    with pytest.raises(TypeSafeAPIError, match="401"):
        client(url, "secre").models.list()
    assert post(url, json=ASKED).status_code == 401
    assert client(url, "secret").system_one(**ASKED, extra_headers={"host": "jev.example"}).choices


def test_a_failing_decider_gives_an_error_and_no_answer(host):
    with pytest.raises(TypeSafeAPIError, match="500 the server failed"):
        ask(host(systemone_app(Favouring(before=lambda: 1 / 0))))


def test_decisions_take_turns_on_one_thread_while_the_server_still_answers(host):
    began, go_on, threads = threading.Event(), threading.Event(), set()

    def hold():
        threads.add(threading.get_ident())
        began.set()
        assert go_on.wait(PATIENCE_S)

    url = host(systemone_app(Favouring(before=hold)))
    with ThreadPoolExecutor(4) as pool:
        pending = [pool.submit(ask, url) for _ in range(4)]
        assert began.wait(PATIENCE_S)
        assert client(url).models.list().models
        go_on.set()
        assert all(future.result()["answers"] for future in pending)
    assert len(threads) == 1


def test_a_response_does_not_wait_for_its_headers_to_be_acknowledged():
    with listen("localhost", 0, None) as listener, socket.create_connection(listener.getsockname()[:2]):
        connection, _ = listener.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_the_command_serves_the_default_model_which_always_defers(command, tmp_path):
    url = command("serve", "--log", "log.jsonl", JEVCTL_SERVE_TOKEN="secret")
    answer = client(url, "secret").system_one(**ASKED).raw_http_response.json()["answers"]["tool"]
    assert (answer["choice"], answer["defer"], answer["reason"]) == ("track", True, "no thresholds")
    assert post(url, json=ASKED).status_code == 401
    assert len(read_prompts(tmp_path / "log.jsonl")) == 1


def test_the_command_refuses_an_open_host_and_a_taken_port(jev, host):
    assert "JEVCTL_SERVE_TOKEN" in jev("serve", "--host", "0.0.0.0", code=2).stderr
    taken = host(systemone_app(Favouring())).rpartition(":")[2]
    assert "another --host or --port" in jev("serve", "--port", taken, code=2).stderr
    assert 'pip install ".[jev]"' in jev("serve", without="uvicorn", code=2).stderr
