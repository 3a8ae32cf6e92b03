"""Writing a file that is meant to be written again as a chain goes on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from jevctl.cli.terminal import tell
from jevctl.controller.workspace import Workspace, locate
from jevctl.errors import UsageError


@contextmanager
def replacing(file: Path, opening: str) -> Iterator[TextIO]:
    """The file appears whole or not at all. It replaces only an earlier one of its kind, known by its `opening`."""
    target = Path(os.path.realpath(file))
    draft = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        if file.exists() and not (file.is_file() and _begins_with(file, opening.encode())):
            raise UsageError(f"{file} exists, and was not written by this command", "Give --out a new file's name.")
        target.parent.mkdir(parents=True, exist_ok=True)
        stream = draft.open("x", encoding="utf-8", errors="backslashreplace", newline="")
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}", "Give another --out.") from error
    try:
        with stream:
            yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def warn_if_code(workspace: Workspace, written: Path) -> None:
    """With `code = "."` a file in the project changes the training key, and the next ring would train anew."""
    place = Path(os.path.realpath(written))
    if not place.exists() or place.is_relative_to(workspace.path):
        return
    from jevctl.controller.codetree import scan_code  # these are slow to import
    from jevctl.controller.draft import read_source
    from jevctl.controller.secrecy import folders_apart

    with suppress(UsageError, OSError):  # `start` and `continue` say what is wrong with the project
        root, _, config, _ = read_source()
        for name, node in config.nodes.items():
            if node.code and place.is_relative_to(code := locate(root, node.code)):
                apart = folders_apart(config, root) | {workspace.path: "workspace"}
                frozen, _ = scan_code(code, root, lambda *_: "", node.exclude, apart)
                if any(code / entry.path == place for entry in frozen):
                    fix = f"Move it, say to {workspace.path}, or list it in .gitignore."
                    tell(f"warning: {written} is now part of the code of {name}, and so changes its key.\n{fix}")
                    return


def _begins_with(file: Path, opening: bytes) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(opening)) in (b"", opening)
