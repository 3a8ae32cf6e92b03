"""Telling the formats apart."""

from pathlib import Path

from jevctl.errors import UsageError
from jevctl.jev.decisions import Decision
from jevctl.jev.logs.bfcl import read_bfcl
from jevctl.jev.logs.chats import read_chats
from jevctl.jev.logs.when2call import read_when2call
from jevctl.jsonl import read_documents


def read_logs(
    file: Path, *, answers: Path | None = None, offer_none: bool = True, successful_only: bool = False
) -> list[Decision]:
    fields = read_documents(file)[0].fields()
    kind = "When2Call" if "correct_answer" in fields else "BFCL" if fields & {"function", "question"} else "chats"
    if "options" in fields and "state" in fields:
        raise UsageError(f"{file} holds decisions already", "Give it to `jevctl jev train` as it is.")
    if kind != "BFCL" and (answers or not offer_none):
        raise UsageError(f"--answers and --no-none are for BFCL, and {file} holds {kind}", "Leave them out.")
    if kind != "chats" and successful_only:
        raise UsageError(f"--successful is for chats, and {file} holds {kind}", "Leave it out.")
    if kind == "BFCL":
        return read_bfcl(file, answers, offer_none=offer_none)
    return read_chats(file, successful_only=successful_only) if kind == "chats" else read_when2call(file)
