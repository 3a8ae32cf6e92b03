"""Lending the user's cached models to a job: links in its private HOME, so that it can still download beside them."""

import os
from pathlib import Path


def model_caches() -> dict[str, str]:
    """Where the user has each cache, by where a job looks for it."""
    caches = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    hub = os.environ.get("HF_HUB_CACHE", Path(os.environ.get("HF_HOME", caches / "huggingface"), "hub"))
    return {
        ".cache/huggingface/hub": str(hub),
        ".cache/torch/hub": str(Path(os.environ.get("TORCH_HOME", caches / "torch"), "hub")),
    }


class Models:
    """What the caches hold. Cached data sets are not lent: they may be the truth."""

    def __init__(self, caches: dict[str, str]) -> None:
        self._folders: dict[Path, None] = {}  # each after its parent
        self._links: dict[Path, str] = {}
        self._refs: dict[Path, bytes] = {}  # the client writes these
        for place, cache in caches.items():
            for pattern in ("models--*/snapshots", "models--*/refs", "checkpoints"):
                for parent, _, names in (each for folder in Path(cache).glob(pattern) for each in os.walk(folder)):
                    copy = Path(place, os.path.relpath(parent, cache))
                    self._folders |= dict.fromkeys([*reversed(copy.parents[:-1]), copy])
                    if pattern.endswith("refs"):
                        self._refs |= {copy / name: Path(parent, name).read_bytes() for name in names}
                    else:
                        self._links |= {copy / name: os.path.realpath(f"{parent}/{name}") for name in names}

    def lend(self, home: Path) -> list[str]:
        """Gives the files that the links lead to."""
        for folder in self._folders:
            os.mkdir(f"{home}/{folder}")
        for link, source in self._links.items():
            os.symlink(source, f"{home}/{link}")
        for ref, commit in self._refs.items():
            (home / ref).write_bytes(commit)
        return list(self._links.values())
