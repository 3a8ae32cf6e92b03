"""Where a command reads and writes: where it is told to, or inside a ring, where the ring says."""

import os
from pathlib import Path

from jevctl import job
from jevctl.errors import UsageError


def named_folders() -> dict[str, Path]:
    """This job's assets and needed nodes; none outside a ring."""
    return job.assets() | job.needs()


def find(path: Path) -> Path | None:
    """`path` in the job's inputs, as NAME/rest in an asset or a needed node, or else as it stands."""
    candidates = [job.inputs() / path, path]
    if path.parts and (folder := named_folders().get(path.parts[0])):
        candidates.insert(1, folder.joinpath(*path.parts[1:]))
    return next(filter(os.path.exists, candidates), None)


def input_file(path: Path) -> Path:
    if found := find(path):
        return found
    hint = "Check the path."
    if job.in_ring():
        names = ", ".join(named_folders()) or "this node has none"
        hint = f"Give a path within the job's inputs, or NAME/path within an asset or a needed node ({names})."
    raise UsageError(f"there is no file {path}", hint)


def scored_file(given: Path | None, argument: str, folder_in_ring: Path, name: str) -> Path:
    """The given file, or `name` in the given folder, or else in the score job's."""
    if not (given or job.in_ring()):
        raise UsageError(f"{argument} is needed outside a ring", "Run: jevctl jev score PREDICTIONS TRUTH")
    path = input_file(given) if given else folder_in_ring
    return path / name if path.is_dir() else path


def new_file(given: Path | None, option: str, name_in_ring: str) -> Path:
    return _vacant(given or _ring_output(option) / name_in_ring, option)


def new_folder(given: Path | None, option: str) -> Path:
    folder = given or _ring_output(option)
    return folder if os.path.isdir(folder) and not any(folder.iterdir()) else _vacant(folder, option)


def _ring_output(option: str) -> Path:
    if not job.in_ring():
        raise UsageError(f"{option} is needed outside a ring", f"Say where to write, with {option} PATH.")
    return job.output()


def _vacant(path: Path, option: str) -> Path:
    """Checked before the work, so that none is lost to a bad path."""
    if os.path.lexists(path):
        raise UsageError(f"{path} already exists", f"Remove it, or give another {option}.")
    parent = next(filter(os.path.lexists, path.absolute().parents))
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise UsageError(f"cannot write {path}: {parent} is not a writable folder", f"Give another {option}.")
    return path
