"""Claude Code's PreToolUse hook."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from jevctl.cover.guard import RulebookGuard
from jevctl.errors import UsageError
from jevctl.llm.chat import Call


class _Request(Struct):
    tool_name: str
    tool_input: dict[str, Any]
    hook_event_name: Literal["PreToolUse"] = "PreToolUse"


def answer_hook(request: bytes, guard: RulebookGuard, ask: bool = False) -> dict[str, Any] | None:
    """None where no rule objects. It never says "allow", which would skip the user's own permissions.

    With `ask`, a call that could not be checked is put to the user instead of being denied.
    """
    try:
        asked = msgspec.json.decode(request, type=_Request)
    except (msgspec.DecodeError, RecursionError) as error:
        hint = "Register this command as a PreToolUse hook; it reads that event's JSON from stdin."
        raise UsageError(f"the hook's input cannot be read: {error}", hint) from None
    assessment = guard.assess([], Call(asked.tool_name, asked.tool_input))
    if not assessment.objections:
        return None
    decision = "ask" if ask and "violation" not in assessment.verdicts.values() else "deny"
    reason = guard.explain(assessment)
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": decision,
            "permissionDecisionReason": reason,
        }
    }
