"""The content store: each file holds exactly the bytes that its name is the hash of."""

import os
import threading
from collections import Counter
from collections.abc import Mapping
from operator import attrgetter
from pathlib import Path

from jevctl.errors import IntegrityError
from jevctl.ledger import trees
from jevctl.ledger.hashing import Sink, digest, digest_file

READ_ONLY = 0o444

_stamp = attrgetter("st_ino", "st_size", "st_mtime_ns")  # not ctime, which every hard link changes


class DamageError(IntegrityError):
    def __init__(self, hash: str, fault: str, name: str = "") -> None:
        within = f" ({os.fsencode(name).decode(errors='backslashreplace')})" if name else ""
        super().__init__(f"stored object {hash}{within} {fault}", "`jevctl verify` shows what depends on it.")
        self.hash = hash
        self.fault = fault


class Store:
    """Reads verified bytes. `intake` writes them, and `restore` makes folders of them."""

    def __init__(self, objects: Path, scratch: Path) -> None:
        self.objects = objects
        self.scratch = scratch
        self._prefix = f"{objects}/"
        self.synced: set[str] = set()  # the objects and folders whose names are known to be on the disk, by path
        self._verified: dict[str, tuple[int, int, int]] = {}
        self._claims: Counter[str] = Counter()  # only for objects that this instance created
        self._claims_lock = threading.Lock()

    def path(self, hash: str) -> str:
        return f"{self._prefix}{hash[:2]}/{hash}"

    def hashes(self, prefix: str = "") -> list[str]:
        shards = [self.objects / prefix[:2]] if len(prefix) >= 2 else self.objects.glob("??")
        return [name for shard in shards if shard.is_dir() for name in os.listdir(shard) if name.startswith(prefix)]

    def read(self, hash: str) -> bytes:
        try:
            with open(self.path(hash), "rb", buffering=0) as file:
                data = file.read()
        except FileNotFoundError:
            raise DamageError(hash, "is missing") from None
        if digest(data) != hash:
            raise DamageError(hash, "was changed")
        return data

    def size(self, hash: str) -> int:
        try:
            return os.stat(self.path(hash)).st_size
        except FileNotFoundError:
            raise DamageError(hash, "is missing") from None

    def read_tree(self, hash: str) -> trees.Tree:
        return trees.decode(self.read(hash))

    def check(self, hash: str, name: str = "", copy_to: Sink | None = None) -> None:
        """Raise unless the object is whole. One that was verified before, and looks untouched, is not read again."""
        try:
            stamp = _stamp(os.stat(path := self.path(hash)))
            if (copy_to or self._verified.get(hash) != stamp) and digest_file(path, copy_to) != hash:
                raise DamageError(hash, "was changed", name)
        except FileNotFoundError:
            raise DamageError(hash, "is missing", name) from None
        self._verified[hash] = stamp

    def is_whole(self, hash: str) -> bool:
        try:
            self.check(hash)
        except DamageError:
            return False
        return True

    def check_tree(self, hash: str) -> None:
        for entry in self.read_tree(hash):
            if entry.is_file:
                self.check(entry.content, entry.path)

    def claim(self, hash: str) -> bool:
        """Announce that a new tree holds this object, and say whether the store already has it whole."""
        with self._claims_lock:
            present = os.access(self.path(hash), os.F_OK)
            if hash in self._claims or not present:
                self._claims[hash] += 1
        return present and self.is_whole(hash)

    def trust(self, objects: Mapping[str, os.stat_result]) -> None:
        """Note objects that were hashed on their way in."""
        self._verified.update(zip(objects, map(_stamp, objects.values()), strict=True))

    def release(self, tree: str) -> None:
        """Undo one intake of a tree."""
        self.disclaim({tree, *(entry.content for entry in self.read_tree(tree) if entry.is_file)})

    def disclaim(self, held: set[str]) -> None:
        """Undo one claim of each. Only bytes that this instance brought in, and nothing else claims, are deleted."""
        with self._claims_lock:
            for hash in held & self._claims.keys():
                self._claims[hash] -= 1
                if not self._claims[hash]:
                    del self._claims[hash]
                    self.synced.discard(self.path(hash))
                    Path(self.path(hash)).unlink(missing_ok=True)
