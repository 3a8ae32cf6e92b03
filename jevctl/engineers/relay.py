"""Running Claude Code, Codex or opencode, and telling the ring what its events say: model, cost, and a refused key."""

import json
import os
import re
import select
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from jevctl import job
from jevctl.errors import JevctlError, UsageError
from jevctl.llm.faults import LASTING_STATUSES
from jevctl.llm.spec import Price, Tokens

_MOST_REFUSALS = 3  # Claude Code would go on trying a refused key for minutes
_POLL_S = 1.0


def relay(command: Sequence[str], price: str | None) -> int:
    """The agent's exit code. A UsageError means that the next agent would fare no better."""
    listener = _Listener(_named_model(command), _parse_price(price) if price else None)
    try:
        agent = subprocess.Popen(command, stdout=subprocess.PIPE)
    except OSError as error:
        hint = "Put it on PATH. If that is a link, give its target's folder as `read` in [sandbox]."
        raise UsageError(f"cannot run {command[0]}: {error.strerror}", hint) from None
    signal.signal(signal.SIGTERM, lambda *_: agent.terminate())  # stay for its last events
    for lines in _batches(agent):
        for line in lines:
            event = _parse(line)
            listener.hear(event)
            if event.get("type") != "stream_event":  # a piece of a message, which comes again whole
                sys.stdout.buffer.write(line + b"\n")
        sys.stdout.buffer.flush()
        listener.read_codex_sessions()
        if listener.is_hopeless:
            agent.terminate()
    code = agent.wait()
    if listener.is_hopeless:
        raise UsageError(f"{command[0]} was refused: {listener.fault}", "Check its key and its model.")
    if code == 1 and listener.fault:  # a job's reason quotes stderr, where the agents say nothing of it
        raise JevctlError(f"{command[0]} failed: {listener.fault}")
    return code if code >= 0 else 128 - code


class _Listener:
    def __init__(self, named_model: str | None, price: Price | None) -> None:
        self._named_model, self._price, self._cost = named_model, price, 0.0
        self._read_bytes: dict[Path, int] = {}
        self._responses: set[str] = set()
        self.fault, self.is_hopeless = "", False

    def hear(self, event: dict[str, Any]) -> None:
        with suppress(AttributeError, KeyError, TypeError):  # a shape that another version has must not end the agent
            self._hear_claude(event)
            self._hear_codex(event)
            self._hear_opencode(event)

    def _hear_claude(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "stream_event", "event": {"type": "message_start", "message": message}}:
                usage = message["usage"]
                uncached = usage["input_tokens"] + (usage.get("cache_creation_input_tokens") or 0)
                tokens = Tokens(uncached, 0, usage.get("cache_read_input_tokens") or 0)
                self._charge(message["model"], self._priced(tokens))
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": usage}}:
                self._charge(None, self._priced(Tokens(0, usage["output_tokens"])))
            case {"type": "system", "subtype": "api_retry", "error_status": status, "error": str(fault)}:
                self._fail(f"{status} {fault}", status if event["attempt"] >= _MOST_REFUSALS else None)
            case {"type": "result", "total_cost_usd": total}:
                self._settle(total)
                for model in event["modelUsage"]:
                    self._charge(model, 0.0)
                if event["is_error"]:
                    self._fail(event.get("result") or event["subtype"], event.get("api_error_status"))

    def _hear_codex(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "token_usage_record", "payload": call} if call["response_id"] not in self._responses:
                self._responses.add(call["response_id"])
                self._charge(call["model"], self._priced(_codex_tokens(call["usage"])))
            case {"type": "turn.completed", "usage": usage}:
                self.read_codex_sessions()
                if not self._responses:
                    self._charge(self._named_model, self._priced(_codex_tokens(usage)))
            case {"type": "turn.failed", "error": {"message": str(fault)}}:
                status = re.match(r"unexpected status (\d+)", fault)
                self._fail(fault, int(status[1]) if status else None)

    def _hear_opencode(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "step_finish", "part": {"cost": cost, "tokens": used}}:
                cache = used["cache"]
                tokens = Tokens(used["input"] + cache["write"], used["output"] + used["reasoning"], cache["read"])
                self._charge(self._named_model, cost or self._priced(tokens))
            case {"type": "error", "error": {"name": name, "data": data}}:
                self._fail(data.get("message", name), 401 if name == "ProviderAuthError" else data.get("statusCode"))

    def read_codex_sessions(self) -> None:
        """Codex's events name no model, and count tokens only at the very end. Its files in the job's HOME do both."""
        for file in Path.home().glob(".codex/sessions/*/*/*/*.jsonl"):
            with suppress(OSError), file.open("rb") as session:
                session.seek(self._read_bytes.get(file, 0))
                *lines, unfinished = session.read().split(b"\n")
                self._read_bytes[file] = session.tell() - len(unfinished)
                for line in lines:
                    self.hear(_parse(line))

    def _priced(self, tokens: Tokens) -> float:
        return self._price.of(tokens) if self._price else 0.0

    def _charge(self, model: str | None, cost: float) -> None:
        self._cost += cost
        if model or cost:
            job.report(model=model, cost=cost or None)

    def _settle(self, total: float) -> None:
        """What was reported cannot be taken back."""
        self._charge(None, max(0.0, total - self._cost))

    def _fail(self, fault: str, status: int | None) -> None:
        if not self.is_hopeless:
            self.fault, self.is_hopeless = fault, status in LASTING_STATUSES


def _batches(agent: subprocess.Popen[bytes]) -> Iterator[list[bytes]]:
    """Its lines as they come, or none for a while. It ends with the agent, though a child may hold the pipe open."""
    assert agent.stdout
    unfinished = b""
    while True:
        has_ended = agent.poll() is not None
        ready = select.select([agent.stdout], [], [], 0 if has_ended else _POLL_S)[0]
        chunk = os.read(agent.stdout.fileno(), 1 << 16) if ready else b""
        if not chunk and (ready or has_ended):
            yield [unfinished] if unfinished else []
            return
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        yield lines


def _parse(line: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(line), dict):
            return event
    return {}


def _codex_tokens(usage: dict[str, int]) -> Tokens:
    cached = usage["cached_input_tokens"]
    return Tokens(usage["input_tokens"] - cached, usage["output_tokens"], cached)


def _named_model(command: Sequence[str]) -> str | None:
    words = [part for word in command for part in (word.split("=", 1) if word.startswith("--model=") else [word])]
    return next((value for flag, value in pairwise(words) if flag in ("--model", "-m")), None)


def _parse_price(text: str) -> Price:
    try:
        return msgspec.convert(text.split("/"), Price, strict=False)
    except msgspec.ValidationError:
        hint = "Give dollars for a million tokens as INPUT/OUTPUT or INPUT/OUTPUT/CACHED, like 3/15/0.3."
        raise UsageError(f"--price {text} is not a price", hint) from None
