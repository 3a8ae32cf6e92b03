"""The wording of a reserve, a leaderboard and a result."""

from collections.abc import Iterator

from jevctl.cli.wording import counted, number, span, text
from jevctl.controller.core.events import Reserve
from jevctl.controller.result import Guard, Result
from jevctl.controller.status import Rank

_MOST_RANKS = 10


def reserve_lines(reserve: Reserve) -> list[str]:
    """A heading, and then the sums."""
    priced = f", priced for {reserve.priced}" if reserve.priced else ""
    lines = [f"final reserve {span(reserve.total_s)}{priced}{'' if reserve.fits else ': it cannot fit this ring'}"]
    for part in reserve.parts:
        jobs = f", {counted(part.jobs, 'job')}" if part.jobs else ""
        unknown = f" ({'not' if part.unmeasured == part.jobs else f'{part.unmeasured} not'} measured yet)"
        lines.append(f"{span(part.seconds):>6}  {part.what}{jobs}{unknown if part.unmeasured else ''}")
    return lines


def shelved_line(names: list[str]) -> str:
    which = ", ".join(names[:5]) + ", …" * bool(names[5:])
    cause = "the project no longer has their written ancestor, or the first word of their commands"
    return f"{counted(len(names), 'node')} of the search left out ({which}): {cause}. Put that back to have them again."


def leaderboard_lines(ranks: list[Rank]) -> Iterator[str]:
    shown = [rank for place, rank in enumerate(ranks) if place < _MOST_RANKS or rank.stage == "baseline"]
    width = max(len(rank.node) for rank in shown)
    yield text(("leaderboard", "bold"))
    for rank in shown:
        note = f"{rank.stage}, {counted(rank.samples, 'seed')}"
        yield text(f"  {rank.node:{width}}  {number(rank.score):>10}  ", (note, "dim"))


def result_lines(result: Result) -> Iterator[str]:
    yield text(("result", "bold"), "  ", (result.winner, "green"), f"  {result.path}")
    lines = [result.reason, *(guard_lines(result.guard) if result.guard else ())]
    for check in result.checks:
        verdict = {True: "passed", False: "failed", None: "not complete"}[check.passed]
        scores = ", ".join(number(score) for score in check.scores)
        purpose = "required" if check.required else "for information"
        lines.append(f"{check.name} ({purpose}): {verdict}; scores {scores}")
    yield from (text(f"  {line}") for line in lines)


def guard_lines(guard: Guard) -> Iterator[str]:
    if not guard.complete:
        return
    mean = sum(filter(None, guard.differences)) / len(guard.seeds)
    bounds = [(counted(len(guard.seeds), "seed"), mean, guard.lcb, guard.corrected_lcb)]
    if len(set(guard.differences)) == 1:  # no spread, so nothing to be confident about
        yield f"On each of {bounds.pop()[0]}, {guard.candidate} gains {number(mean)}."
    if items := guard.items:
        bounds.append((counted(items.n, "item"), items.mean, items.lcb, items.corrected_lcb))
    for over, mean, lcb, corrected in bounds:
        again = f" ({number(corrected)} corrected for {guard.k} guards)" if guard.k != 1 else ""
        confidence = f"{100 * guard.confidence:g}%"
        yield f"Over {over}, {guard.candidate} gains {number(mean)}, and at {confidence} at least {number(lcb)}{again}."
    yield f"Evidence: {guard.evidence}. This truth has faced {counted(guard.k or 0, 'guard')}."
    yield str(guard.covers)
