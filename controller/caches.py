"""Lending the user's cached models to a job: links in its private HOME, so that it can still download beside them."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path


def model_caches() -> dict[str, str]:
    """Where the user has each cache, by where a job looks for it."""
    caches = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    hub = os.environ.get("HF_HUB_CACHE", Path(os.environ.get("HF_HOME", caches / "huggingface"), "hub"))
    return {
        ".cache/huggingface/hub": str(hub),
        ".cache/torch/hub": str(Path(os.environ.get("TORCH_HOME", caches / "torch"), "hub")),
    }


def lend_models(caches: dict[str, str], home: Path) -> Iterator[str]:
    """Yields the files that the links lead to. Cached data sets are not lent: they may be the truth."""
    for place, cache in caches.items():
        for pattern in ("models--*/snapshots", "models--*/refs", "checkpoints"):
            for parent, _, names in (each for folder in Path(cache).glob(pattern) for each in os.walk(folder)):
                (copy := home / place / os.path.relpath(parent, cache)).mkdir(parents=True, exist_ok=True)
                for name in names:
                    source = os.path.realpath(f"{parent}/{name}")
                    if pattern.endswith("refs"):  # the client writes these
                        shutil.copyfile(source, copy / name)
                    else:
                        os.symlink(source, copy / name)
                        yield source
