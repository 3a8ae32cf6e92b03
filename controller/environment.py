"""Fingerprinting what a job runs on: by content, so that the same packages in another place are the same."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from jevctl.controller.core.lock import Runtime
from jevctl.ledger import trees
from jevctl.ledger.fingerprint import Signature, signature, survey
from jevctl.ledger.hashing import digest

Environment = dict[str, str]  # what it is -> its hash; stored, and named by its own hash

_SOURCE_SUFFIXES = (".py", ".so")


def fingerprint(runtime: Runtime, hasher: trees.Hasher) -> Environment:
    found: Environment = {}
    files = {f"lock file {name}": path for name, path in runtime.lock_files.items()}
    if runtime.python:
        files[f"python {str(runtime.python_version).split()[0]}"] = runtime.python
    if runtime.executable and runtime.executable != runtime.python:
        with suppress(OSError):
            found["executable"] = _program_hash(runtime.executable, hasher)
    for name, path in files.items():
        with suppress(OSError):  # what is gone is left out, which changes the fingerprint
            found[name] = hasher(path, os.stat(path))
    for folder in reversed(runtime.package_folders):
        with suppress(OSError):
            found |= _packages(folder)
    for name, path in runtime.editable_sources.items():
        with suppress(OSError, trees.UnstorableError):
            found[f"editable {name}"] = _source_hash(path, hasher)
    return found


def survey_of(runtime: Runtime) -> str | None:
    """Of all that `fingerprint` reads."""
    programs = filter(None, (runtime.python, runtime.executable))
    try:
        records = [record for folder in runtime.package_folders for record in _records(folder).values()]
    except OSError:
        return None
    paths = [*runtime.lock_files.values(), *programs, *records, *runtime.editable_sources.values()]
    return survey(paths, lambda entry: _is_source(entry.name, entry.is_dir()))


def changed_parts(old: Environment, new: Environment) -> list[str]:
    return sorted({name for name, _ in old.items() ^ new.items()})


def _program_hash(path: str, hasher: trees.Hasher) -> str:
    with open(path, "rb") as file:
        if file.read(2) == b"#!":
            file.readline()  # holds the interpreter's path; the interpreter itself is hashed apart
            return digest(file.read())
    return hasher(path, os.stat(path))


def _records(folder: str) -> dict[str, str]:
    """By package. An installer lists each of its files, with its hash, in RECORD."""
    names = [name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info", ".egg-link"))]
    return {name.rpartition(".")[0]: f"{folder}/{name}/RECORD" for name in names}


def _packages(folder: str) -> Environment:
    packages = {}
    for label, record in _records(folder).items():
        try:
            packages[f"package {label}"] = _record_hash(record, signature(os.stat(record)))
        except OSError:  # a system package, or an old one: only its version can be told
            packages[f"package {label}"] = ""
    return packages


@lru_cache(maxsize=8192)
def _record_hash(record: str, _signature: Signature) -> str:
    lines = Path(record).read_bytes().splitlines()
    # Less those that tell where or how it was installed, rather than what.
    lines = [line for line in lines if line[-2:] != b",," and not line.startswith((b"../", b"__editable__"))]
    lines = [line for line in lines if b".dist-info/" not in line and b".pth," not in line.partition(b"/")[0]]
    return digest(b"\n".join(sorted(lines)))


def _source_hash(path: str, hasher: trees.Hasher) -> str:
    if os.path.isfile(path):
        return hasher(path, os.stat(path))
    tree = trees.scan(
        path, hasher, lambda within, is_dir: _is_source(os.path.basename(within), is_dir), follow_links=True
    )
    return digest(trees.encode([entry for entry in tree if entry.is_file]))


def _is_source(name: str, is_folder: bool) -> bool:
    return name.isidentifier() and name != "__pycache__" if is_folder else name.endswith(_SOURCE_SUFFIXES)
