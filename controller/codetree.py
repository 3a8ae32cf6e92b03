"""Which files of a code folder are frozen, and why the others are not."""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from pathspec import GitIgnoreSpec

from jevctl.controller.workspace import CONFIG_NAME
from jevctl.ledger import trees

MOST_BYTES = 1 << 30  # every job gets a copy
MOST_FILES = 100_000

_ALWAYS = {
    ".git": "version control",
    ".env": "may hold secrets",
    ".env.*": "may hold secrets",
    CONFIG_NAME: "configuration",
    "nohup.out": "jevctl's own output",
    "__pycache__": "bytecode",
}


def scan_code(
    root: Path,
    project: Path | None,
    hasher: trees.Hasher,
    exclude: list[str],
    apart: Mapping[Path, str],
    kept: Collection[str] = (),
) -> tuple[trees.Tree, dict[str, str]]:
    """The tree, and the reason for each path left out. `apart` has the folders that are something else than code.

    Without a `project`, no ignore file above `root` counts.
    """
    excluded, ignored = _patterns(exclude), _Ignores(root, project)
    left_out: dict[str, str] = {}
    files = size = 0

    def reason(path: str, is_folder: bool) -> str | None:
        full, marked = root / path, path + "/" * is_folder
        if always := [why for pattern, why in _ALWAYS.items() if fnmatch(full.name, pattern)]:
            return always[0]
        if role := apart.get(Path(os.path.realpath(full)) if full.is_symlink() else full):
            return role
        if os.path.isfile(full / "pyvenv.cfg") or os.path.isdir(full / "conda-meta"):
            return "virtual environment"
        return "exclude" if excluded.match_file(marked) else ".gitignore" if ignored(marked) else None

    def keep(path: str, is_folder: bool) -> bool:
        nonlocal files, size
        if path not in kept and (why := reason(path, is_folder)):
            left_out[path] = why
            return False
        files, size = files + 1, size + os.lstat(root / path).st_size
        if files > MOST_FILES or size > MOST_BYTES:
            raise trees.UnstorableError(f"with {path} it is over the limit of 1 GiB or {MOST_FILES:,} files")
        return True

    return trees.scan(root, hasher, keep), left_out


class _Ignores:
    """The repository's ignore files. As in git, the nearest one that matches decides."""

    def __init__(self, root: Path, project: Path | None) -> None:
        self._root = root
        self._inside: dict[str, GitIgnoreSpec] = {}
        self._above: list[tuple[str, GitIgnoreSpec]] = []
        if project is None:
            return
        folders = [root, *root.parents]
        top = next((each for each in folders if (each / ".git").exists()), project if project in folders else root)
        files = [(each, each / ".gitignore") for each in folders[1 : folders.index(top) + 1]]
        for folder, file in [*files, (top, top / ".git/info/exclude")]:
            prefix, spec = "" if folder == root else f"{root.relative_to(folder)}/", _read(file)
            if not (prefix and spec.match_file(prefix)):  # a folder that the user named is code, ignored or not
                self._above.append((prefix, spec))

    def __call__(self, path: str) -> bool:
        parts = path.rstrip("/").split("/")
        folders = ["".join(f"{part}/" for part in parts[:depth]) for depth in reversed(range(len(parts)))]
        checks = [(self._of(folder), path.removeprefix(folder)) for folder in folders]
        checks += [(spec, prefix + path) for prefix, spec in self._above]
        verdicts = (spec.check_file(relative).include for spec, relative in checks if len(spec))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def _of(self, folder: str) -> GitIgnoreSpec:
        if folder not in self._inside:
            self._inside[folder] = _read(self._root / folder / ".gitignore")
        return self._inside[folder]


def _read(file: Path) -> GitIgnoreSpec:
    lines = file.read_text("utf-8-sig", "surrogateescape").splitlines() if file.is_file() else []
    return _patterns(lines)


def _patterns(lines: list[str]) -> GitIgnoreSpec:
    """As in git, a pattern that makes no sense matches nothing."""
    sound = []
    for line in lines:
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            sound.append(line)
    return GitIgnoreSpec.from_lines(sound)
