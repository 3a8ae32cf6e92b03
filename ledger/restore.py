"""Making folders of stored trees. Every byte is verified on its way out."""

import os
import shutil
from pathlib import Path

from jevctl.ledger.objects import READ_ONLY, Store


def restore(store: Store, tree: str, folder: Path, read_only: bool = False, share: bool = False) -> None:
    """Write `tree` into the new `folder`, which does not appear unless all of it is whole.

    `share` hands out the stored files themselves, by hard link: only for a reader that is kept from writing them.
    """
    entries = store.read_tree(tree)
    writable = 0 if read_only else 0o222
    draft = (folder if folder.is_dir() else folder.parent) / f".{os.urandom(6).hex()}.tmp"
    draft.mkdir(parents=True)
    try:
        for kind, content, _, path in entries:
            target = f"{draft}/{path}"
            if kind == "dir":
                os.mkdir(target)
            elif kind == "link":
                os.symlink(content, target)
            elif not (share and kind == "file" and _link(store, content, path, target)):
                mode = READ_ONLY | writable | (0o111 if kind == "exec" else 0)
                with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as copy:
                    store.check(content, path, copy_to=copy.write)
        if folder.is_dir():  # empty, and perhaps somebody's current folder
            for child in list(draft.iterdir()):
                child.rename(folder / child.name)
            draft.rmdir()
        else:
            draft.rename(folder)
    except BaseException:
        shutil.rmtree(draft)
        raise


def _link(store: Store, hash: str, name: str, target: str) -> bool:
    store.check(hash, name)
    try:
        os.link(store.path(hash), target)
    except OSError:  # too many links to one file, or another user's file
        return False
    return True
