"""The errors that users see: a kind (the exit code), a cause, and a hint that names the fix."""

from collections.abc import Iterable


class JevctlError(Exception):
    exit_code = 1

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.hint = hint


class UsageError(JevctlError):
    """A wrong setting, path, name or input file."""

    exit_code = 2


class IntegrityError(JevctlError):
    """Recorded bytes are missing or changed."""

    exit_code = 3


class RefusedError(JevctlError):
    """A sound request that the rules forbid just now."""

    exit_code = 4


def suggest(word: str, known: Iterable[str]) -> str:
    """A hint for a word that is not among the `known` ones."""
    from difflib import get_close_matches  # only on the way out, to keep every command's start quick

    choices = sorted(known)
    if nearest := get_close_matches(word, choices, n=1):
        return f"Did you mean {nearest[0]}?"
    if not choices:
        return "There are none to choose from."
    return f"Choose from: {', '.join(choices[:20])}{', …' if choices[20:] else '.'}"


def require_extra(extra: str, *modules: str) -> None:
    from importlib.util import find_spec

    if missing := [name for name in modules if not find_spec(name)]:
        hint = f'Install the {extra} extra: in a clone of jevctl, run pip install ".[{extra}]"'
        raise UsageError(f"this needs {', '.join(missing)}", hint)


def some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
