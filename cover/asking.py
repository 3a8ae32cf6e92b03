"""Asking models for typed answers, several at a time, and keeping every prompt and reply."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from blake3 import blake3
from msgspec import Struct

from jevctl.jsonl import write_lines
from jevctl.llm.chat import ChatModel, Message, ModelError

CALLS_FILE = "calls.jsonl"

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class Exchange(Struct, frozen=True, omit_defaults=True):
    purpose: str
    model: str
    instructions: str
    prompt: str
    temperature: float = 0.0
    sample: int = 0
    reply: str | None = None
    error: str | None = None
    cost: float | None = None


class Asker:
    def __init__(self, workers: int = 8) -> None:
        self.workers = workers
        self.exchanges: list[Exchange] = []

    def ask(
        self,
        model: ChatModel,
        purpose: str,
        instructions: str,
        prompt: str,
        schema: Mapping[str, Any],
        read: Callable[[Any], Answer],
        *,
        temperature: float = 0.0,
        sample: int = 0,
    ) -> Answer | None:
        """None unless the whole reply is JSON that `read` accepts. Nothing is ever picked out of prose."""
        text = error = cost = answer = None
        try:
            messages = [Message("system", instructions), Message("user", prompt)]
            reply = model.complete(messages, schema=schema, temperature=temperature, sample=sample)
            text, cost = reply.text, None if math.isnan(reply.cost) else reply.cost
            answer = read(json.loads(text, object_pairs_hook=_unique))
        except ModelError as fault:
            error = fault.cause
        except (ValueError, RecursionError, msgspec.ValidationError) as fault:
            error = f"an unreadable reply: {fault}"
        self.exchanges.append(
            Exchange(purpose, model.name, instructions, prompt, temperature, sample, text, error, cost)
        )
        return answer

    def each(self, work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        with ThreadPoolExecutor(self.workers) as pool:
            return list(pool.map(work, items))

    @property
    def cost(self) -> float:
        return sum(exchange.cost or 0 for exchange in self.exchanges)

    def save(self, folder: Path) -> None:
        """In an order that does not depend on which reply came first."""
        write_lines(folder / CALLS_FILE, sorted(msgspec.json.encode(each).decode() for each in self.exchanges))

    def load(self, folder: Path) -> None:
        self.exchanges = msgspec.json.Decoder(Exchange).decode_lines((folder / CALLS_FILE).read_bytes())


def object_schema(**properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def choice_schema(*options: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(options)}


def as_json(value: object) -> str:
    return json.dumps(value, default=str)  # escaped to ASCII, so that no character of a record can pass for markup


def seal_of(prompt: str) -> str:
    """No text can hold its own hash, so a reply that was planted in one, and is echoed, lacks the seal."""
    return blake3(prompt.encode()).hexdigest(8)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("it repeats a key")
    return dict(pairs)
