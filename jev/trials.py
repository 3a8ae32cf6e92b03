"""Running many tasks: to record decisions, or to compare ways of sharing control."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from jevctl.errors import UsageError
from jevctl.jev.arena import Arena
from jevctl.jev.decider import Decider, Deciding
from jevctl.jev.decisions import Decision, Point
from jevctl.jev.harness.episode import Tally
from jevctl.jev.harness.modes import CASCADE, MODES_AT, Modes, checked, spell
from jevctl.jev.resumable import Tick, gather
from jevctl.jev.verdict import MARGIN, Verdict, verdicts
from jevctl.llm.budget import BudgetSpentError
from jevctl.llm.chat import ModelError

MOST_FAULTS = 4  # tasks in a row


class Played(Struct, frozen=True):
    tally: Tally
    series: str | None
    notes: list[str]
    decisions: list[Decision] = []


def collect(
    arena: Arena,
    part: str,
    count: int,
    points: Iterable[Point],
    slips: float = 0.0,
    tick: Tick | None = None,
    decider: Deciding | None = None,
) -> list[Played]:
    """The large model works, with `slips` as its rate of injected mistakes, and each decision is recorded.

    A `decider` is followed wherever the answer key accepts its choice. Where several are right, its own lead to
    other states than the large model's do, and those are the states to calibrate on.
    """
    modes: Modes = {point: "coached" if decider and point in CASCADE else "shadow" for point in points}
    notes = _Notes()

    def one(number: int, earlier: Sequence[Played]) -> Played:
        environment = arena.tasks(part, number)
        episode = arena.play(
            environment, decider, modes, notes.after(earlier[notes.tasks :], environment.series), slips
        )
        decisions = episode.decisions()
        try:
            if teacher := arena.teacher:
                decisions = [replace(each, teacher=teacher(each, each.answer)) for each in decisions]
        except BudgetSpentError:
            raise
        except ModelError as error:
            episode.tally.fault, decisions = error.cause, []
        _stop_if_down([*(each.tally for each in earlier[-MOST_FAULTS:]), episode.tally])
        return Played(episode.tally, environment.series, episode.notes, decisions)

    return gather(count, Played, one, tick)


def compare(
    arena: Arena,
    decider: Deciding,
    controls: Sequence[Modes],
    part: str,
    count: int,
    margin: float = MARGIN,
    tick: Tick | None = None,
) -> tuple[list[Verdict], dict[str, list[Tally]]]:
    """Each task with the large model alone, and then under each control."""
    arms: dict[str, Modes] = {"alone": {}} | {spell(modes): checked(modes) for modes in controls}
    seen = decider.seen if isinstance(decider, Decider) else None
    notes = {name: _Notes() for name in arms}

    def one(number: int, earlier: Sequence[dict[str, Played]]) -> dict[str, Played]:
        played = {}
        for name, modes in arms.items():
            environment = arena.tasks(part, number)
            if seen and seen.has_task(f"task {environment.task}"):
                raise UsageError(f"the model was trained on the task {environment.task}", "Give another --part.")
            new = (each[name] for each in earlier[notes[name].tasks :])
            episode = arena.play(environment, decider, modes, notes[name].after(new, environment.series))
            played[name] = Played(episode.tally.judged(), environment.series, episode.notes)
            _stop_if_down([*(each[name].tally for each in earlier[-MOST_FAULTS:]), episode.tally])
        return played

    results = gather(count, dict[str, Played], one, tick)
    tallies = {name: [each[name].tally for each in results] for name in arms}
    return verdicts(tallies["alone"], {name: tallies[name] for name in list(arms)[1:]}, margin), tallies


def one_at_a_time(points: Iterable[Point]) -> list[Modes]:
    """The controls of a screening: each point in each of its modes."""
    beside: dict[tuple[Point, bool], Modes] = {("argument", True): {"tool": "cascade"}}
    return [{**beside.get((point, mode != "guard"), {}), point: mode} for point in points for mode in MODES_AT[point]]


def _stop_if_down(latest: Sequence[Tally]) -> None:
    if len(latest) > MOST_FAULTS and all(each.fault for each in latest):
        raise ModelError(f"{len(latest)} tasks in a row failed: {latest[-1].fault}", "Check the spec, and its server.")


class _Notes:
    """What earlier tasks left for the later ones of their series."""

    def __init__(self) -> None:
        self.tasks = 0
        self._by_series: defaultdict[str, list[str]] = defaultdict(list)

    def after(self, new: Iterable[Played], series: str | None) -> list[str]:
        """`new` follows the `tasks` that it has taken in: one more, or after a resume all so far."""
        for each in new:
            self.tasks += 1
            self._by_series[each.series or ""] += each.notes
        return self._by_series[series] if series else []
