"""Noticing that something which a lock fingerprints, but cannot freeze, has changed under the ring."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable

import msgspec

from jevctl.controller.core.keys import key_of
from jevctl.controller.core.lock import Command, DataFolder, Runtime
from jevctl.controller.environment import Environment, changed_parts, fingerprint, survey_of
from jevctl.errors import some
from jevctl.ledger import trees
from jevctl.ledger.fingerprint import FileHashes
from jevctl.ledger.objects import Store


class Drift:
    """Each method says what has changed, if anything has."""

    def __init__(self, store: Store, hashes: FileHashes) -> None:
        self._store, self._hashes = store, hashes
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._sound_at: dict[str, float] = {}
        self._surveys: dict[str, str | None] = {}  # by runtime, the last at which it was as locked

    def of_data(self, data: DataFolder) -> str | None:
        return self._shared(data.path, lambda: self._of_data(data))

    def of_environment(self, command: Command, runtime: Runtime) -> str | None:
        return self._shared(command.runtime, lambda: self._of_environment(command, runtime))

    def _shared(self, subject: str, look: Callable[[], str | None]) -> str | None:
        """One look serves all jobs that asked before it began."""
        asked_at = time.monotonic()
        with self._locks[subject]:
            if self._sound_at.get(subject, 0) > asked_at:
                return None
            began_at = time.monotonic()
            if (drift := look()) is None:
                self._sound_at[subject] = began_at
            return drift

    def _of_data(self, data: DataFolder) -> str | None:
        if (known := self._hashes.unchanged(data.path)) and known.tree == data.tree:
            return None
        try:
            scanned, listing = self._hashes.scan_data(data.path)
        except (OSError, trees.UnstorableError) as error:
            return f"{data.path} can no longer be read: {error}"
        if scanned.tree == data.tree:
            return None
        changed = trees.changed_paths(self._store.read_tree(data.tree), trees.decode(listing))
        return f"{data.path} changed under the ring: {some(changed)}"

    def _of_environment(self, command: Command, runtime: Runtime) -> str | None:
        if (surveyed := survey_of(runtime)) and surveyed == self._surveys.get(command.runtime):
            return None
        if key_of(now := fingerprint(runtime, self._hashes)) == command.environment:
            self._surveys[command.runtime] = surveyed
            return None
        locked = msgspec.json.decode(self._store.read(command.environment), type=Environment)
        return f"the environment changed under the ring: {some(changed_parts(locked, now))}"
