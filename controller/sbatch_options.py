"""The options that sbatch is given."""

import math
import shlex
from collections.abc import Sequence

from jevctl.controller.core.lock import Slurm, Terms
from jevctl.errors import UsageError

_WARDEN_MIB = 256  # and room for it to see that a job is over its limit, before Slurm does
# These would start something else, elsewhere or twice, or undo what `submit` sets.
_RESERVED_NAMES = "array chdir clusters error export export-file get-user-env nodes output quiet requeue test-only"
_RESERVED = {f"--{name}" for name in (*_RESERVED_NAMES.split(), "wait", "wrap", "cluster")}
_RESERVED |= {f"-{letter}" for letter in "aDeMNoQW"}
# sbatch would run a word that follows one of these as the script, and pass it all that jevctl adds.
_FLAG_NAMES = "contiguous exclusive hold ignore-pbs nice no-kill no-requeue overcommit oversubscribe parsable propagate"
_FLAGS = {f"--{name}" for name in (*_FLAG_NAMES.split(), "reboot", "spread-job", "use-min-nodes", "verbose")}
_FLAGS |= {f"-{letter}" for letter in "HkOsv"}


def check_options(setting: str, words: Sequence[str]) -> None:
    for before, word, after in zip(("=", *words), words, (*words[1:], ""), strict=False):
        name = word.partition("=")[0] if word.startswith("--") else word[:2]
        one_node = name in ("-N", "--nodes") and (word.removeprefix(name).removeprefix("=") or after) == "1"
        if _is_among(name, _RESERVED) and not one_node:
            raise UsageError(f"{setting}: jevctl cannot work with {name}", "Remove it: see docs/slurm.md.")
        if word == "--" or not (word.startswith("-") or _awaits_value(before)):
            raise UsageError(
                f"{setting}: {word} is no option of sbatch", "Give only options: jevctl writes the script."
            )


def _is_among(name: str, names: set[str]) -> bool:
    """sbatch takes the beginning of a long name for all of it."""
    return name in names or (len(name) > 2 and any(each.startswith(name) for each in names))


def _awaits_value(word: str) -> bool:
    is_bare = "=" not in word if word.startswith("--") else word.startswith("-") and len(word) == 2
    return is_bare and not _is_among(word, _FLAGS)


def split_options(text: str) -> tuple[str, ...]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise UsageError(f"--sbatch: {error} in {text!r}", "Close the quote.") from error
    check_options("--sbatch", words)
    return tuple(words)


def job_options(slurm: Slurm | None, terms: Terms, name: str) -> tuple[str, ...]:
    """A later option overrides an earlier one."""
    if slurm is None:
        return ()
    memory = [f"--mem={math.ceil(terms.memory_bytes / 2**20) + _WARDEN_MIB}M"] if terms.memory_bytes else []
    gpus = [f"--gres=gpu:{terms.gpus}", *slurm.gpu_options] if terms.gpus else []
    return (f"--job-name={name}", *slurm.options, *gpus, *memory)
