"""A workspace that another host writes to. These need no Slurm."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from jevctl.controller.ownership import Owner
from jevctl.controller.workspace import Workspace
from jevctl.ledger.chain import GENESIS
from jevctl.ledger.writer import LedgerWriter
from jevctl.supervisor.folder import write_record


@pytest.mark.parametrize("dies", [False, True])
def test_a_reader_rolls_back_no_commit_of_a_live_controller_whose_locks_it_cannot_see(tmp_path, dies):
    workspace = Workspace(tmp_path)
    ledger = workspace.ledger
    with closing(LedgerWriter(ledger.path, GENESIS)) as writer:
        writer.append([("old", "{}")] * 50)
    write_record(workspace.owner_file, Owner("elsewhere", "another boot", 1, "1"))
    # Without locks, as it looks from here; and with so small a cache that it writes before it commits.
    remote = sqlite3.connect(f"{ledger.path.as_uri()}?vfs=unix-none", uri=True)
    with ThreadPoolExecutor() as pool, closing(remote):
        remote.execute("PRAGMA cache_size = 1")
        remote.execute(
            "INSERT INTO event SELECT seq + 50, at, 'new', prev || seq, hash || seq, zeroblob(9000) FROM event"
        )
        reading = pool.submit(ledger.positions, "new")
        time.sleep(0.2)
        assert not reading.done()
        workspace.owner_file.unlink() if dies else remote.commit()
        assert len(reading.result()) == (0 if dies else 50)
