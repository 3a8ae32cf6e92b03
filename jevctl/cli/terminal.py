"""Writing for people and for programs: results on stdout, everything else on stderr."""

import re
import sys
from typing import Annotated

import msgspec
import typer

from jevctl.errors import UsageError

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def inert(text: str) -> str:
    """Text that a terminal shows and never obeys."""
    return _CONTROL_CODES.sub(lambda code: ascii(code[0])[1:-1], text)


def show(text: str) -> None:
    print(inert(text))


def show_json(value: object) -> None:
    print(msgspec.json.encode(value).decode())


def tell(text: str) -> None:
    print(inert(text), file=sys.stderr, flush=True)


def require_linux() -> None:
    if sys.platform != "linux":
        raise UsageError("rings need Linux", "Use WSL 2 or a container. `jevctl jev` runs anywhere.")
