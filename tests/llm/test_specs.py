import sys

import pytest
from servers import Status

from jevctl.errors import UsageError
from jevctl.llm.budget import Budget
from jevctl.llm.chat import Message, ModelError
from jevctl.llm.connect import connect, connect_chooser
from jevctl.llm.spec import Price, Spec, parse_spec

pytest_plugins = ["servers"]


def test_a_spec_keeps_colons_and_slashes_in_the_model():
    spec = parse_spec("openai:org/llama3:8b, url=http://localhost:1/v1,key=MY_KEY,price=1/2.5/0.1,temperature=false")
    assert spec == Spec(
        "openai", "org/llama3:8b", "http://localhost:1/v1", "MY_KEY", Price(1, 2.5, 0.1), temperature=False
    )


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("gpt", "does not name a provider"),
        ("opnai:m", "Did you mean openai?"),
        ("openai:m,prize=1/2", "Did you mean price?"),
        ("openai:m,price=1", "price"),
        ("openai:m,price=-1/2", "price"),
        ("openai:m,price=nan/2", "price"),
        ("openai:m,price=inf/2", "price"),
        ("openai:m,timeout=0", "timeout"),
        ("openai:m,retries=1,retries=2", "twice"),
        ("openai:m,url=", "NAME=VALUE"),
        ("openai:m,url=localhost:8080", "http or https"),
        ("openai:m,url=http://me:sk-secret@localhost", "no user"),
        ("openai:m,key=sk-secret", "name of an environment variable"),
        ("openai:m,key=UNSET_KEY", "UNSET_KEY holds none"),
        ("systemone:m", "cannot chat"),
    ],
)
def test_a_bad_spec_is_named_without_repeating_a_key(spec, said):
    with pytest.raises(UsageError) as raised:
        connect(spec)
    assert said in f"{raised.value.cause} {raised.value.hint}"
    assert "sk-secret" not in raised.value.cause


def test_what_cannot_work_is_refused_before_any_call(monkeypatch):
    with pytest.raises(UsageError, match="no probabilities"):
        connect_chooser("anthropic:m")
    with pytest.raises(UsageError, match="needs the prices"):
        connect("openai:m,url=http://localhost:1", budget=Budget(dollars=1))
    with pytest.raises(UsageError, match="0 or more"):
        Budget(dollars=float("nan"))
    monkeypatch.setitem(sys.modules, "anthropic", None)
    with pytest.raises(UsageError) as raised:
        connect("anthropic:m")
    assert 'pip install ".[llm]"' in raised.value.hint


def test_the_providers_key_goes_to_the_provider_whatever_the_environment_says(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "own")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost:1")
    spec = parse_spec("openai:m")
    assert (spec.base_url, spec.secret()) == ("https://api.openai.com/v1", "own")
    assert parse_spec("anthropic:m").sampling(0) == {}


@pytest.mark.parametrize(
    ("provider", "prefix"), [("openai", "OPENAI"), ("anthropic", "ANTHROPIC"), ("systemone", "TYPESAFE")]
)
def test_another_server_gets_a_key_only_by_name(scripted, monkeypatch, provider, prefix):
    for variable in "API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID":
        monkeypatch.setenv(f"{prefix}_{variable}", "private-key")
    monkeypatch.setenv(f"{prefix}_CUSTOM_HEADERS", "Authorization: Bearer private-key\nX-Key: private-key")
    server = scripted(Status(401, {"error": {"message": "who is this?"}}), Status(401, {"error": "bad private-key"}))
    for settings in "", f"key={prefix}_API_KEY":
        with pytest.raises(ModelError, match="401") as raised:
            if provider == "systemone":
                connect_chooser(server.spec(settings, provider)).probabilities("", "?", {"a": "", "b": ""})
            else:
                connect(server.spec(settings, provider)).complete([Message("user", "hi")])
    unnamed, named = server.requests
    assert "private-key" not in str(unnamed)
    assert named.headers["authorization"] == "Bearer private-key"
    assert "bad [key]" in raised.value.cause
