"""Finding a project, and the places within its workspace."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from jevctl.errors import UsageError
from jevctl.ledger.chain import Ledger
from jevctl.ledger.durable import sync
from jevctl.ledger.objects import Store

CONFIG_NAME = "jevctl.toml"
DEFAULT_WORKSPACE = "runs"


class Workspace:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.ledger = Ledger(path / "ledger.db", self._has_remote_controller)
        self.store = Store(path / "objects", path / "scratch")
        self.hash_cache = path / "hashes.cache"
        self.lock_file = path / "controller.lock"
        self.owner_file = path / "controller.json"
        self.end_request_file = path / "controller.end"
        self.order_file = path / "controller.order"
        self.order_parcel = path / "controller.parcel"
        self.controller_log = path / "controller.log"

    def ring_folder(self, ring: str) -> Path:
        return self.path / ring

    def stop_manifest(self, ring: str) -> Path:
        return self.path / ring / "stop.json"

    def deadlines_file(self, ring: str, lane: str) -> Path:
        return self.path / ring / f"deadlines-{lane}.json"

    def result_folder(self, ring: str, node: str) -> Path:
        return self.path / ring / "results" / node

    def job_folder(self, ring: str, job: int) -> Path:
        return self.path / ring / "jobs" / str(job)

    def create(self) -> None:
        if not self.lock_file.exists() and not self.ledger.path.exists():
            ours = (self.store.objects, self.store.scratch, self.ring_folder("r1"))
            if taken := [path for path in ours if path.exists()]:
                raise UsageError(
                    f"{taken[0]} exists, but {self.path} holds no ledger",
                    f'Restore its ledger.db, or set workspace = "ANOTHER_FOLDER" in {CONFIG_NAME}.',
                )
            self.path.mkdir(parents=True, exist_ok=True)
            with suppress(PermissionError):  # a folder may be writable without being readable
                sync(self.path.parent)
            with (self.path / ".gitignore").open("a") as ignored:  # by name, as TensorBoard may be using runs/ too
                ignored.write(
                    "\n/.gitignore\n/controller.*\n/hashes.cache\n/ledger.db*\n/objects/\n/r[0-9]*/\n/scratch/\n"
                )
            self.lock_file.touch()
        self.store.objects.mkdir(exist_ok=True)
        self.store.scratch.mkdir(exist_ok=True)

    def _has_remote_controller(self) -> bool:
        from jevctl.controller.ownership import has_remote_controller  # which imports this module

        return has_remote_controller(self)


def find_config() -> Path:
    start = Path.cwd()
    for folder in (start, *start.parents):
        if (folder / CONFIG_NAME).is_file():
            return folder / CONFIG_NAME
    raise UsageError(f"there is no {CONFIG_NAME} in {start} or above it", "Pass -C DIR, or run `jevctl init`.")


def parse_config(path: Path, content: bytes) -> dict[str, Any]:
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text (byte {error.start})", "Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}", "Fix that line; text and durations need quotes."
        ) from error


def find_workspace() -> Workspace:
    config = find_config()
    try:
        folder = parse_config(config, config.read_bytes()).get("workspace", DEFAULT_WORKSPACE)
    except UsageError:
        # A half-edited file must not keep anybody from watching or sealing a ring.
        if not Workspace(config.parent / DEFAULT_WORKSPACE).ledger.path.exists():
            raise
        folder = DEFAULT_WORKSPACE
    return Workspace(locate(config.parent, str(folder)))


def locate(root: Path, setting: str) -> Path:
    return Path(os.path.realpath(root / os.path.expanduser(setting)))
