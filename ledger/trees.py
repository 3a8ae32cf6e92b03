"""A tree: the listing of a folder, whose hash stands for all of its content."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

from jevctl.errors import UsageError

HEADER = "jevctl tree 1\n"
_PLAIN = re.compile(r"[A-Za-z0-9_.~/-]*").fullmatch
_MOST_HOPS = 40  # past that many links, the kernel gives up on a path


class Entry(NamedTuple):
    kind: str  # file, exec, link or dir
    content: str  # a file's hash, a link's target, or "-"
    size: int
    path: str

    @property
    def is_file(self) -> bool:
        return self.kind in ("file", "exec")


Tree = list[Entry]
Hasher = Callable[[str, os.stat_result], str]
Filter = Callable[[str, bool], bool]  # (path within the tree, is a folder) -> keep


class UnstorableError(UsageError):
    """A folder holds something that a tree cannot stand for."""


def encode(tree: Tree) -> bytes:
    lines = (
        f"{kind} {_escape(content) if kind == 'link' else content} {size} {_escape(path)}\n"
        for kind, content, size, path in tree
    )
    return (HEADER + "".join(lines)).encode()


def decode(listing: bytes) -> Tree:
    """Raises ValueError for anything but a listing whose every path lies in a folder listed before it."""
    if not listing.startswith(HEADER.encode()):
        raise ValueError("not a tree")
    tree, folders = [], {""}
    for line in listing.decode("ascii").splitlines()[1:]:
        kind, content, size, escaped = line.split(" ")
        path = unquote(escaped, errors="surrogateescape")
        parent, _, name = path.rpartition("/")
        if parent not in folders or name in ("", ".", "..") or path.startswith("/"):
            raise ValueError(f"{escaped} leaves the tree")
        if kind == "dir":
            folders.add(path)
        tree.append(Entry(kind, unquote(content, errors="surrogateescape"), int(size), path))
    return tree


def require_contained(tree: Tree) -> None:
    """For a listing that was made elsewhere: raises ValueError unless `scan` could have made it."""
    if len({entry.path for entry in tree}) < len(tree):
        raise ValueError("a tree lists a path twice")
    links = {entry.path: entry.content for entry in tree if entry.kind == "link"}
    for kind, content, _, path in tree:
        if kind not in ("file", "exec", "link", "dir") or "\0" in path + content:
            raise ValueError(f"{_escape(path)} cannot be part of a tree")
        if kind == "link" and not _stays_within(path, links):
            raise ValueError(f"{_escape(path)} is a link that leaves its tree")


def _stays_within(path: str, links: dict[str, str]) -> bool:
    """Follows a path as the kernel would."""
    at: list[str] = []
    ahead, hops = path.split("/")[::-1], 0
    while ahead and hops <= _MOST_HOPS:
        if (name := ahead.pop()) == "..":
            if not at:
                return False
            at.pop()
        elif (target := links.get("/".join([*at, name]))) is not None:
            if target.startswith("/"):
                return False
            ahead, hops = ahead + target.split("/")[::-1], hops + 1
        elif name not in ("", "."):
            at.append(name)
    return True


def _escape(name: str) -> str:
    return name if _PLAIN(name) else quote(name, errors="surrogateescape")  # which is slow to find nothing to do


def scan(root: str | os.PathLike[str], hasher: Hasher, keep: Filter | None = None, follow_links: bool = False) -> Tree:
    """List `root`. As in git, a folder that `keep` has emptied is left out too."""
    top = os.path.realpath(root)

    def entries(folder: str, prefix: str, above: frozenset[tuple[int, int]]) -> Iterator[Entry]:
        with os.scandir(folder) as found:
            children = sorted(found, key=lambda child: child.name)
        for child in children:
            path = prefix + child.name
            if keep and not keep(path, child.is_dir(follow_symlinks=follow_links)):
                continue
            try:
                info = child.stat(follow_symlinks=follow_links)
            except OSError as error:
                raise UnstorableError(f"{path} cannot be read: {error.strerror}") from error
            if stat.S_ISREG(info.st_mode):
                kind = "exec" if info.st_mode & stat.S_IXUSR else "file"
                yield Entry(kind, hasher(child.path, info), info.st_size, path)
            elif stat.S_ISDIR(info.st_mode):
                if (identity := (info.st_dev, info.st_ino)) in above:
                    raise UnstorableError(f"{path} is a link to a folder that holds it")
                inside = list(entries(child.path, f"{path}/", above | {identity}))
                if inside or not os.listdir(child.path):
                    yield Entry("dir", "-", 0, path)
                    yield from inside
            elif stat.S_ISLNK(info.st_mode):
                yield Entry("link", _target_within(top, path), 0, path)
            else:
                raise UnstorableError(f"{path} is a device, pipe or socket")

    return list(entries(top, "", frozenset()))


def _target_within(top: str, path: str) -> str:
    link = os.path.join(top, path)
    target = os.readlink(link)
    # By its words it must hold wherever the tree is restored, and by other links it must not get out either.
    as_written = os.path.normpath(os.path.join(os.path.dirname(path), target))
    if as_written.split("/")[0] in ("", "..") or os.path.commonpath([top, os.path.realpath(link)]) != top:
        note = "; an absolute one always does" if os.path.isabs(target) else ""
        raise UnstorableError(f"{path} is a link that leaves its folder (to {target}{note})")
    return target


def prune(root: str | os.PathLike[str]) -> list[str]:
    """Delete what `scan` would refuse: devices, pipes, sockets, and links that leave the folder. Gives the paths."""
    top, pruned = os.path.realpath(root), []
    for parent, folders, files in os.walk(top):
        for path in (os.path.relpath(f"{parent}/{name}", top) for name in (*folders, *files)):
            mode = os.lstat(f"{top}/{path}").st_mode
            with suppress(UnstorableError):
                if stat.S_ISREG(mode) or stat.S_ISDIR(mode) or (stat.S_ISLNK(mode) and _target_within(top, path)):
                    continue
            os.unlink(f"{top}/{path}")
            pruned.append(path)
    return sorted(pruned)


def size(tree: Tree) -> tuple[int, int]:
    """Its files, and their bytes."""
    return sum(entry.is_file for entry in tree), sum(entry.size for entry in tree)


def changed_paths(old: Tree, new: Tree) -> list[str]:
    return sorted({entry.path for entry in set(old) ^ set(new)})
