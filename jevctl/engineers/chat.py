"""An engineer that is a large model with a few tools. Its transcript is a line of JSON for each message."""

from pathlib import Path

import msgspec

from jevctl import job
from jevctl.engineers.tools import FINISH, TOOLS, Workbench
from jevctl.errors import UsageError
from jevctl.llm.budget import BudgetSpentError
from jevctl.llm.chat import ChatModel, Message, ModelError
from jevctl.llm.faults import LASTING_STATUSES, RejectedError

TRANSCRIPT_FILE = "transcript.jsonl"

_SYSTEM = (
    "You are a careful machine learning engineer, who works alone and only through tools. Call `finish` when done."
)
_MOST_FAULTS = 3  # in a row
_MOST_FILES = 200


def engineer(model: ChatModel, brief: Path, bench: Workbench, most_turns: int) -> None:
    messages: list[Message] = []

    def note(message: Message) -> None:
        messages.append(message)
        with (job.output() / TRANSCRIPT_FILE).open("ab") as transcript:
            transcript.write(msgspec.json.encode(message) + b"\n")

    # These two are stored with the job already. Quoted again in each handoff, they would crowd out the rest.
    messages += [Message("system", _SYSTEM), Message("user", _opening(brief))]
    faults = 0
    for _ in range(most_turns):
        if bench.is_out_of_time or job.wrap_up_requested():
            job.leave_unfinished()
        try:
            reply = model.complete(messages, tools=TOOLS, must_call=True, temperature=0.7)
        except ModelError as error:
            if isinstance(error, RejectedError) and error.status in LASTING_STATUSES:
                raise UsageError(error.cause, error.hint) from None
            # The client has tried again already where that can help, but not after a reply that makes no sense.
            if (faults := faults + 1) < _MOST_FAULTS and not isinstance(error, RejectedError | BudgetSpentError):
                note(Message("user", f"That reply could not be used: {error.cause}"))
                continue
            if not any(message.calls for message in messages):
                raise
            print(error.cause)
            job.leave_unfinished()  # what has been paid for is not thrown away
        faults = 0
        note(Message("assistant", reply.text, reply.calls))
        for call in reply.calls:
            note(Message("tool", bench.use(call), call_id=call.id))
        if any(call.name == FINISH.name for call in reply.calls) and not bench.is_out_of_time:
            return
    print(f"It has had its {most_turns} turns.")
    job.leave_unfinished()


def _opening(brief: Path) -> str:
    files = sorted(ascii(str(each))[1:-1] for each in Path().rglob("*") if each.is_file())[:_MOST_FILES]
    texts = [each.read_text("utf-8") for each in (brief / "prompt.md", brief / "handoff.md") if each.exists()]
    return "\n".join([*texts, "# The node's files\n", *files])
