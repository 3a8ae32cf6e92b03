"""A job's folder on a file system that several hosts share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jevctl.supervisor.folder import JobFolder

NOBODY = "nobody"


class SharedFolder(JobFolder):
    def __init__(self, path: Path, claimant: str = NOBODY) -> None:
        super().__init__(path)
        self._claimant = claimant
        self.submitted = path / "submitted.json"  # the id of its Slurm job
        self.parcel = path / "parcel"
        self.slurm_log = path / "slurm.log"
        self.allocation = self.logs / "allocation.json"

    @property
    def holder(self) -> str | None:
        """The Slurm job that took it, or NOBODY once none may."""
        with suppress(FileNotFoundError):
            return os.readlink(self.path / "holder")
        return None

    def take(self) -> bool:
        """For good, and by a link: making one is atomic across hosts, where a lock may not be."""
        with suppress(FileExistsError):
            os.symlink(self._claimant, self.path / "holder")
        return self.holder == self._claimant

    @contextmanager
    def claim(self) -> Iterator[bool]:
        yield self.take()
