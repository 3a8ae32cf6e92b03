"""What candidates must not see, and the sandbox that keeps it from them."""

from collections.abc import Iterator
from pathlib import Path

from jevctl.controller.config import Config, SettingError
from jevctl.controller.core.lock import Sandbox
from jevctl.controller.grants import links_from
from jevctl.controller.hub import SCHEME
from jevctl.controller.workspace import locate
from jevctl.supervisor.confine import NETWORK_ABI, landlock_abi, namespaces_work

_OFF = "To run unconfined all the same, set enabled = false under [sandbox]."


def folders_apart(config: Config, root: Path) -> dict[Path, str]:
    """The folders that are something other than code. Refuses a layout that would show candidates the truth."""
    shown = {"train_inputs": config.train_inputs}
    hidden = {"scoring.code": config.scoring and config.scoring.code}
    for name, view in config.views.items():
        shown |= {f"views.{name}.inputs": view.inputs, f"views.{name}.train_inputs": view.train_inputs}
        hidden[f"views.{name}.truth"] = view.truth
    for name, node in config.nodes.items():
        local = {key: each for key, each in node.assets.items() if not each.startswith(SCHEME)}
        shown |= {f"nodes.{name}.assets.{key}": each for key, each in local.items()}
    code = {f"nodes.{name}.code": node.code for name, node in config.nodes.items()}
    for table, agent in ("engineer", config.engineer), ("review", config.review):
        code |= {f"{table}.code": agent.code, f"{table}.prompt": agent.prompt} if agent else {}
    seen, secret, frozen = (
        {key: locate(root, path) for key, path in each.items() if path} for each in (shown, hidden, code)
    )
    owners = {place: key for key, top in secret.items() for place in _with_links(top)}
    holders = {above: key for place, key in owners.items() for above in place.parents}
    for other, top in (seen | frozen).items():
        for place in _with_links(top) if other in seen else [top]:
            key = next(filter(None, map(owners.get, (place, *place.parents))), None)
            # Code may hold them, since freezing leaves them out.
            if key := key or (holders.get(place) if other in seen else None):
                cause = f"{hidden[key]} overlaps {other}, which candidates read"
                raise SettingError(key, cause, "Give it a folder of its own, beside that one.")
    apart = {place: "asset" if ".assets." in key else "data" for key, place in seen.items()}
    # An engineer should not find its reviewer, or its prompt, among the code that it edits.
    nodes = {place for key, place in frozen.items() if key.startswith("nodes.")} | {root}
    apart |= {place: key for key, place in frozen.items() if place not in nodes}
    return apart | {folder: "scorer" if key == "scoring.code" else "truth" for folder, key in owners.items()}


def sandbox_of(config: Config, root: Path, apart: dict[Path, str]) -> Sandbox:
    written, abi = config.sandbox, landlock_abi()
    hidden = {folder: what for folder, what in apart.items() if what in ("truth", "scorer", "workspace")}
    for folder in (root, *hidden) if "truth" in hidden.values() else ():
        hidden |= dict.fromkeys(_git_folders(folder), "git history")
    if written.enabled and not abi and "truth" in hidden.values():
        raise SettingError("sandbox", "this host has no Landlock, so jobs could read the truth", _OFF)
    confined = written.enabled and abi > 0
    namespaces = confined and namespaces_work(written.network)
    if not written.network and not (namespaces or (confined and abi >= NETWORK_ABI)):
        cause = "it cannot be closed here, or with the sandbox off"
        raise SettingError("sandbox.network", cause, "See `jevctl doctor`.")
    grants = {"read": written.read, "write": written.write}
    for key, path in ((key, path) for key, paths in grants.items() for path in paths):
        if not locate(root, path).exists():
            raise SettingError(f"sandbox.{key}", f"there is no {path}", "Make it first, or remove it here.")
        if inside := [what for folder, what in hidden.items() if locate(root, path).is_relative_to(folder)]:
            raise SettingError(f"sandbox.{key}", f"{path} is part of the {inside[0]}, which stays hidden", "Remove it.")
    read, write = (tuple(str(locate(root, path)) for path in paths) for paths in grants.values())
    return Sandbox(confined, written.network, namespaces, read, write, tuple(map(str, hidden)), str(_repository(root)))


def _repository(root: Path) -> Path:
    """The outermost one around the project that does not hold the home folder, or else the project."""
    tops = [each for each in (root, *root.parents) if (each / ".git").exists()]
    return next((top for top in reversed(tops) if not Path.home().is_relative_to(top)), root)


def _git_folders(folder: Path) -> Iterator[Path]:
    """The history of each repository that holds this folder."""
    for marker in (each / ".git" for each in (folder, *folder.parents)):
        if marker.is_dir():
            yield marker.resolve()
        elif marker.is_file():  # of a linked work tree or a submodule, whose history lies in another's .git
            own = (marker.parent / marker.read_text().removeprefix("gitdir:").strip()).resolve()
            yield own.parent.parent if (own / "commondir").exists() else own


def _with_links(folder: Path) -> list[Path]:
    return [folder, *map(Path, links_from(str(folder)))]
