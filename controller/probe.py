"""Run by a job's own Python, of any version from 3.6 on: prints where its packages are."""

import glob
import importlib.util
import json
import os
import sys


def editable_names(site: str) -> "list[str]":
    """The top-level modules that the editable installs in a folder declare, or are named after."""
    names = []
    for origin in glob.glob(os.path.join(glob.escape(site), "*.dist-info", "direct_url.json")):
        if json.loads(read(origin)).get("dir_info", {}).get("editable"):
            declared = os.path.join(os.path.dirname(origin), "top_level.txt")
            own = os.path.basename(os.path.dirname(origin)).split("-")[0]
            names += read(declared).split() if os.path.exists(declared) else [own]
    return names


def loose_names(folder: str) -> "list[str]":
    """What can be imported from a folder that a .pth file or PYTHONPATH adds. Of a repository's top, its packages."""
    names = os.listdir(folder)
    if {"pyproject.toml", "setup.py", "jevctl.toml", ".git"}.intersection(names):
        return [name for name in names if name != "tests" and os.path.exists(f"{folder}/{name}/__init__.py")]
    return [name.split(".")[0] for name in names if name.endswith((".py", ".so")) or os.path.isdir(f"{folder}/{name}")]


def read(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()


def main() -> None:
    sites = [folder for folder in sys.path if os.path.basename(folder) in ("site-packages", "dist-packages")]
    installed = tuple(f"{folder}/" for folder in (*sites, os.path.dirname(os.__file__)))
    loose = [folder for folder in sys.path if os.path.isdir(folder) and not f"{folder}/".startswith(installed)]
    names = [name for site in sites for name in editable_names(site)]
    names += [name for folder in loose if not folder.endswith("lib-dynload") for name in loose_names(folder)]
    editable = {}
    for name in set(filter(str.isidentifier, names)) - {"__pycache__", "__main__"}:
        spec = importlib.util.find_spec(name)
        place = spec and next(iter(spec.submodule_search_locations or []), spec.origin)
        if place and os.path.exists(place) and not place.startswith(installed):
            editable[name] = place
    found = {
        "python": sys.executable,
        "python_version": sys.version,
        "prefixes": [sys.prefix, sys.base_prefix],
        "import_paths": sys.path,
        "package_folders": sites,
        "editable_sources": editable,
    }
    print("\n" + json.dumps(found))


if __name__ == "__main__":
    main()
