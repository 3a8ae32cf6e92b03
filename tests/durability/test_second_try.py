import errno
import os

import pytest

from jevctl.ledger.intake import intake
from jevctl.ledger.objects import Store


@pytest.mark.parametrize("refused", [1, 2])
def test_an_intake_that_met_a_full_disk_leaves_no_bytes_and_no_claims(tmp_path, monkeypatch, refused):
    store, folder = Store(tmp_path / "objects", tmp_path / "scratch"), tmp_path / "checkpoint"
    for each in (store.objects, store.scratch, folder):
        each.mkdir()
    (folder / "weights").write_text("1")
    with intake(store) as batch:
        other = batch.add_bytes(b"other")
    links, real_link = [], os.link

    def link(*paths):
        links.append(paths)
        if len(links) == refused:
            raise OSError(errno.ENOSPC, "full")
        real_link(*paths)

    monkeypatch.setattr(os, "link", link)
    with pytest.raises(OSError, match="full"), intake(store) as batch:
        batch.add_bytes(b"other")
        batch.take(folder)
    assert store.hashes() == [other]
    with intake(store) as batch:
        tree = batch.take(folder)
    store.check_tree(tree)
    store.release(tree)
    assert store.hashes() == [other]
