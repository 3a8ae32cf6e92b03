"""How control is shared at each decision point."""

from collections.abc import Mapping
from typing import Literal

from jevctl.errors import UsageError, suggest
from jevctl.jev.decisions import Point

Mode = Literal["shadow", "coached", "replace", "cascade", "assist", "guard", "trigger"]
Modes = Mapping[Point, Mode]

MODES_AT: dict[Point, tuple[Mode, ...]] = {
    "tool": ("replace", "cascade", "assist", "guard"),
    "argument": ("replace", "cascade", "assist", "guard"),
    "action": ("replace", "cascade", "assist", "guard"),
    "memory_read": ("replace", "cascade", "assist"),
    "memory_write": ("trigger",),
    "reflect": ("trigger",),
    "stop": ("replace", "cascade", "guard"),
    "route": ("replace", "cascade"),
}
CASCADE: Modes = {"tool": "cascade", "argument": "cascade", "action": "cascade"}


def parse_modes(text: str) -> Modes:
    """From `tool=cascade,stop=guard`."""
    pairs = (part.strip().partition("=") for part in text.split(","))
    return checked({point: mode for point, _, mode in pairs})


def checked(modes: Mapping[str, str] | Modes, *, coaching: bool = False) -> Modes:
    """A coached model is steered by the answer key, so that mode is for recording, and never for a verdict."""
    for point, mode in modes.items():
        if point not in MODES_AT:
            raise UsageError(f"there is no decision point {point!r}", suggest(point, MODES_AT))
        if mode not in (allowed := ("shadow", *MODES_AT[point], *["coached"] * (coaching and point in CASCADE))):
            raise UsageError(f"{point} has no mode {mode!r}", f"Write {point}= and one of: {', '.join(allowed)}.")
    valid: Modes = modes  # type: ignore[assignment]
    if valid.get("argument") in ("replace", "cascade", "assist") and valid.get("tool") not in ("replace", "cascade"):
        hint = "Add tool=cascade: a large model that picks the tool writes its arguments in the same call."
        raise UsageError(f"argument={valid['argument']} needs the tool to be chosen first", hint)
    return valid


def spell(modes: Modes) -> str:
    return ",".join(f"{point}={mode}" for point, mode in modes.items())
