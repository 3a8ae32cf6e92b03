"""What a job's end means."""

import signal

from jevctl.controller.core.events import Outcome
from jevctl.job import UNFINISHED_EXIT_CODE
from jevctl.supervisor.records import Exit


def judge(ending: Exit, resumable: bool, marked_unfinished: bool, has_checkpoint: bool) -> tuple[Outcome, str | None]:
    if ending.lost:
        return "lost", ending.lost
    if ending.stalled:
        return "stalled", ending.stalled
    if ending.error:
        return "failed", ending.error
    if ending.signalled or ending.code is None:
        return "unfinished", f"not started: {ending.unstarted}" if ending.unstarted else "cut off"
    if resumable and (marked_unfinished or ending.code == UNFINISHED_EXIT_CODE):
        return "unfinished", "wrapped up" if ending.wrapped_up else "left unfinished"
    if ending.code == 0:
        return "finished", None
    how = f"exit code {ending.code}" if ending.code > 0 else f"signal {-ending.code} ({signal.strsignal(-ending.code)})"
    if ending.wrapped_up and has_checkpoint:
        return "unfinished", f"ended with {how} after wrap-up"
    return "failed", f"ended with {how}"
