"""Explaining a failure that confinement caused."""

import os
import re

from jevctl.controller.grants import within
from jevctl.supervisor.records import Confinement

_DENIAL = re.compile(r"Permission denied|EACCES|PermissionError")
_PATH = re.compile(r"""(?<=['"‘`])/[^'"’`]+|(?<![\w.'"‘`])/[^\s'":,)]+""")  # noqa: RUF001


def explain_denial(stderr: list[str], confinement: Confinement, secret: set[str], own: str) -> str | None:
    """From the last line that tells of a path which the job had no grant for."""
    for line in reversed(stderr):
        for path in reversed(_PATH.findall(line)) if _DENIAL.search(line) else ():
            real = os.path.realpath(path)
            readable, writable = (
                any(within(real, each) for each in paths) for paths in (confinement.read, confinement.write)
            )
            if writable:
                continue
            if within(real, own):
                return f"it may not write {path}: copy that into its own folder first"
            if any(within(real, each) for each in secret):
                return f"it was denied {path}, which no setting grants: it may hold the truth"
            if not os.path.exists(real) and any(within(each, os.path.dirname(real)) for each in secret):
                return f"it was denied {path}: make that file or folder first, and add it to [sandbox] write"
            grant = "[sandbox] write" if readable or not os.path.exists(real) else "[sandbox] read, or to write,"
            return f"it was denied {path}: add that or its folder to {grant} in jevctl.toml"
    return None
