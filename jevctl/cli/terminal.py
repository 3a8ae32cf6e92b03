"""Writing for people and for programs: results on stdout, everything else on stderr."""

import re
import sys

import msgspec

_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def inert(text: str) -> str:
    """Text that a terminal shows and never obeys."""
    return _CONTROL_CODES.sub(lambda code: ascii(code[0])[1:-1], text)


def show(text: str) -> None:
    print(inert(text))


def show_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def tell(text: str) -> None:
    print(inert(text), file=sys.stderr, flush=True)
