"""Telling the formats apart."""

from collections.abc import Iterable
from pathlib import Path

from jevctl.errors import UsageError
from jevctl.jev.decisions import Decision
from jevctl.jev.logs.bfcl import read_bfcl
from jevctl.jev.logs.chats import read_chats
from jevctl.jev.logs.when2call import read_when2call
from jevctl.jsonl import read_log

_OPTIONS = {"BFCL": ("--answers", "--no-none", "--arguments"), "chats": ("--successful", "--no-none"), "When2Call": ()}


def read_logs(
    file: Path,
    *,
    answers: Path | None = None,
    offer_none: bool = True,
    successful_only: bool = False,
    arguments: bool = False,
) -> Iterable[Decision]:
    """Chats give theirs one by one, since together they can be many times the size of the log."""
    fields = next(read_log(file)).fields()
    kind = "When2Call" if "correct_answer" in fields else "BFCL" if {"function", "question"} <= fields else "chats"
    if "options" in fields and "state" in fields:
        raise UsageError(f"{file} holds decisions already", "Give it to `jevctl jev train` as it is.")
    given = {
        "--answers": answers,
        "--no-none": not offer_none,
        "--successful": successful_only,
        "--arguments": arguments,
    }
    if unfit := [option for option, value in given.items() if value and option not in _OPTIONS[kind]]:
        raise UsageError(f"{file} holds {kind}, for which there is no {unfit[0]}", "Leave it out.")
    if kind == "BFCL":
        return read_bfcl(file, answers, offer_none=offer_none, arguments=arguments)
    if kind == "chats":
        return read_chats(file, offer_none=offer_none, successful_only=successful_only)
    return read_when2call(file)
