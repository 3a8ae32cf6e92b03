"""Variables on their way into an allocation.

Slurm stores a job's script and environment, and shared folders are backed up. So the variables wait in a file under a
key that is used once, and only the key goes through Slurm. Neither tells anything alone.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

_KEY = "JEVCTL_PARCEL_KEY"


def wrap(file: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """Returns what the allocation must be given to unwrap them."""
    key = os.urandom(32).hex()
    file.unlink(missing_ok=True)
    with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
        stream.write(_masked(json.dumps({"variables": dict(variables)}).encode(), key))
    return {_KEY: key}


def unwrap(file: Path) -> dict[str, str] | None:
    """Deletes the file. None if it was withdrawn, or is meant for another allocation."""
    try:
        variables: dict[str, str] = json.loads(_masked(file.read_bytes(), os.environ.pop(_KEY)))["variables"]
        file.unlink()
    except (FileNotFoundError, ValueError):
        return None
    return variables


def _masked(content: bytes, key: str) -> bytes:
    stream = hashlib.shake_256(key.encode()).digest(len(content))
    return bytes(one ^ other for one, other in zip(content, stream, strict=True))
