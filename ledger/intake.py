"""Putting bytes into the store. They reach the disk before their name does, and both before `commit` returns."""

import fcntl
import os
import signal
import stat
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path

from jevctl.ledger import trees
from jevctl.ledger.durable import sync, sync_all
from jevctl.ledger.hashing import LARGE_BYTES, Sink, digest, digest_file, digest_private_file
from jevctl.ledger.objects import READ_ONLY, Store

MOST_ENTRIES = 1_000_000
_SYNCS = ThreadPoolExecutor(4, thread_name_prefix="sync")


class Intake:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._device = store.scratch.stat().st_dev
        self._claimed: set[str] = set()
        self._staged: dict[str, str] = {}  # hash -> a file that holds its bytes
        self._linked: dict[str, os.stat_result] = {}
        self._drafts: list[str] = []
        self._syncs: list[Future[None]] = []

    def add_bytes(self, data: bytes) -> str:
        hash = digest(data)
        if self._lacks(hash):
            with open(self._draft(hash), "wb") as draft:
                draft.write(data)
        return hash

    def add_verified(self, hash: str, copy: Callable[[Sink], None]) -> None:
        """`copy` hands the object's bytes to its argument, and raises unless they have this hash."""
        if self._lacks(hash):
            with open(self._draft(hash), "wb") as draft:
                copy(draft.write)

    def add_copy(self, root: Path, tree: trees.Tree) -> str:
        """Store a folder that stays its owner's, and was scanned as `tree`."""
        for entry in tree:
            if entry.is_file:
                self._copy(os.path.join(root, entry.path), entry.content)
        return self.add_bytes(trees.encode(tree))

    def take(self, root: Path) -> str:
        """Store a folder that the caller will delete, by hard links wherever nobody could still change a file."""
        if any(count > MOST_ENTRIES for count in accumulate(len(a) + len(b) for _, a, b in os.walk(root))):
            raise trees.UnstorableError(
                f"it holds more than the limit of {MOST_ENTRIES:,} files; pack them into archives"
            )
        return self.add_bytes(trees.encode(trees.scan(root, self._take_file)))

    def commit(self) -> None:
        for pending in self._syncs:
            pending.result()
        sync_all(self._staged.values())
        store = self._store
        # An object that was there already may have been linked by a controller that died before it synced.
        places = {hash: store.path(hash) for hash in self._claimed}
        unsynced = {place for hash, place in places.items() if hash in self._staged or place not in store.synced}
        shards = {place.rpartition("/")[0] for place in unsynced}
        new_shards = shards - store.synced
        for shard in new_shards:
            with suppress(FileExistsError):
                os.mkdir(shard)
        for hash, source in self._staged.items():
            os.chmod(source, READ_ONLY)
            try:
                os.link(source, places[hash])
            except FileExistsError:  # damaged, or brought in by another thread just now
                spare = f"{store.scratch}/{os.urandom(8).hex()}"
                os.link(source, spare)
                os.replace(spare, places[hash])
        sync_all(shards | {str(store.objects)} if new_shards else shards)
        store.synced |= unsynced | shards
        store.trust({hash: self._linked.get(hash) or os.stat(source) for hash, source in self._staged.items()})

    def give_up(self) -> None:
        """A claim that was left standing would keep a later try's objects from ever being released."""
        self._store.disclaim(self._claimed)

    def discard_drafts(self) -> None:
        for draft in self._drafts:
            os.unlink(draft)

    def _take_file(self, path: str, info: os.stat_result) -> str:
        # A link shares its mode and its bytes with the original.
        linkable = info.st_nlink == 1 and info.st_dev == self._device and not info.st_mode & stat.S_IXUSR
        if not linkable or (unwritten := _open_unless_written(path)) is None:
            self._copy(path, hash := digest_file(path))
            return hash
        try:
            if info.st_size < LARGE_BYTES:
                hash = digest(data := os.read(unwritten, info.st_size + 1))
                if len(data) != info.st_size:
                    raise trees.UnstorableError(f"{path} changed while it was being stored")
            else:
                self._syncs.append(_SYNCS.submit(sync, path))
                hash = digest_private_file(unwritten)
        finally:
            os.close(unwritten)
        if self._lacks(hash):
            self._staged[hash], self._linked[hash] = path, info
        return hash

    def _copy(self, path: str, hash: str) -> None:
        if self._lacks(hash):
            with open(self._draft(hash), "wb") as draft:
                if digest_file(path, draft.write) != hash:
                    raise trees.UnstorableError(f"{path} changed while it was being stored")

    def _lacks(self, hash: str) -> bool:
        if hash in self._claimed:
            return False
        self._claimed.add(hash)
        return not self._store.claim(hash)

    def _draft(self, hash: str) -> int:
        descriptor, self._staged[hash] = tempfile.mkstemp(dir=self._store.scratch)
        self._drafts.append(self._staged[hash])
        return descriptor


@contextmanager
def intake(store: Store) -> Iterator[Intake]:
    """All that the block adds is durable when it ends. If it raises, nothing is stored."""
    batch = Intake(store)
    try:
        yield batch
        batch.commit()
    except Exception:
        batch.give_up()
        raise
    finally:
        batch.discard_drafts()


def may_have_writers(path: str) -> bool:
    if (descriptor := _open_unless_written(path)) is not None:
        os.close(descriptor)
    return descriptor is None


def _open_unless_written(path: str) -> int | None:
    """The kernel grants a read lease only on a file that nobody has open for writing. Closing it ends the lease."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # a broken lease sends SIGIO by default, which kills
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor
