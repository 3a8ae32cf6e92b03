"""Run by a job's own Python, of any version from 3.6 on: prints where its packages are."""

import glob
import importlib.util
import json
import os
import sys


def editable_names(record_folder: str) -> "list[str]":
    """The top-level modules that an editable install provides."""
    if os.path.exists(os.path.join(record_folder, "top_level.txt")):
        return lines(record_folder, "top_level.txt")
    names = [os.path.basename(record_folder).split("-")[0]]
    site = os.path.dirname(record_folder)
    for installed in (line.split(",")[0] for line in lines(record_folder, "RECORD")):
        for folder in filter(os.path.isdir, lines(site, installed) if installed.endswith(".pth") else []):
            packages = glob.glob(os.path.join(glob.escape(folder), "*", "__init__.py"))
            names += [os.path.basename(os.path.dirname(package)) for package in packages]
    return [name for name in names if name != "tests"]


def lines(folder: str, name: str) -> "list[str]":
    with open(os.path.join(folder, name), encoding="utf-8") as file:
        return [line for line in file.read().splitlines() if line]


def main() -> None:
    folders = [folder for folder in sys.path if os.path.basename(folder) in ("site-packages", "dist-packages")]
    editable = {}
    for folder in folders:
        for origin in glob.glob(os.path.join(glob.escape(folder), "*.dist-info", "direct_url.json")):
            if json.loads("".join(lines(*os.path.split(origin)))).get("dir_info", {}).get("editable"):
                for name in filter(str.isidentifier, editable_names(os.path.dirname(origin))):
                    spec = importlib.util.find_spec(name)
                    place = spec and next(iter(spec.submodule_search_locations or []), spec.origin)
                    if place and os.path.exists(place):
                        editable[name] = place
    found = {"python": sys.executable, "python_version": sys.version, "package_folders": folders}
    print(
        "\n"
        + json.dumps(
            dict(found, editable_sources=editable, prefixes=[sys.prefix, sys.base_prefix], import_paths=sys.path)
        )
    )


if __name__ == "__main__":
    main()
