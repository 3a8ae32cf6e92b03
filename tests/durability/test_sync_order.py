"""What a kill cannot show: whether each thing was on the disk before whatever depends on it."""

import os
import re

import pytest
from durability.chain import COMMANDS, events, lay_out

from jevctl.ledger import trees

REMOVED = {
    "bytes before link": "import jevctl.ledger.intake as m; real = m.sync_all\n"
    "m.sync_all = lambda paths: real([path for path in paths if m.os.path.isdir(path)])",
    "name before event": "import jevctl.ledger.intake as m; real = m.sync_all\n"
    "m.sync_all = lambda paths: real([path for path in paths if '/objects/' not in path])",
    "folder before event": "import jevctl.ledger.intake as m; real = m.sync_all\n"
    "m.sync_all = lambda paths: real([path for path in paths if not path.endswith('/objects')])",
    "event before launch, event before answer, event before manifest": "import jevctl.ledger.writer as m\n"
    "m._PRAGMAS = m._PRAGMAS.replace('FULL', 'OFF')",
    "manifest synced": "import jevctl.controller.manifests as m\n"
    "m.write_durably = lambda path, data: [(draft := path.with_suffix('')).write_bytes(data), draft.replace(path)]",
}


class Trace:
    """A call's time is its place in the log."""

    def __init__(self, root, calls):
        self.runs, self.calls, self.events = root / "runs", calls, events(root)
        self.ledger = str(self.runs / "ledger.db")

    def times(self, name, path):
        return [at for at, call in enumerate(self.calls) if (call.name, call.path) == (name, path)]

    def synced(self, path, after):
        """When the path was next synced; never is infinity."""
        syncs = (at for at, call in enumerate(self.calls) if call.name == "syncfs" or call[:2] == ("sync", path))
        return next((at for at in syncs if at > after), float("inf"))

    def bytes_synced(self, path):
        """A file with no write in the log is a job's."""
        return self.synced(path, max(self.times("write", path), default=-1))

    def written(self, event):
        return next(at for at in self.times("write", self.ledger) if event["link"] in self.calls[at].text)

    def committed(self, event):
        """SQLite commits by syncing the database, and then voiding its journal and syncing that."""
        synced, journal = self.synced(self.ledger, self.written(event)), f"{self.ledger}-journal"
        return self.synced(journal, next((at for at in self.times("write", journal) if at > synced), float("inf")))

    def objects_of(self, event):
        """The path of each stored object that it names, itself or through a tree."""
        stored = {os.path.basename(call.path): call.path for call in self.calls if call.name == "link"}
        named = stored.keys() & re.findall("[0-9a-f]{64}", str(event))
        for file in [self.runs / stored[hash] for hash in named]:
            if file.exists() and file.read_bytes().startswith(trees.HEADER.encode()):
                named |= stored.keys() & {entry.content for entry in trees.decode(file.read_bytes())}
        return [stored[hash] for hash in named]


def requirements(trace):
    """Each rule, with whether it held, once for every place where it applies."""
    for at, call in enumerate(trace.calls):
        if call.name == "link":
            yield "bytes before link", trace.bytes_synced(call.source) < at
    for event in trace.events:
        written, job = trace.written(event), trace.runs / event["ring"] / "jobs" / str(event.get("job"))
        for path in trace.objects_of(event):
            folder = os.path.dirname(path)
            yield "name before event", trace.synced(folder, trace.times("link", path)[0]) < written
            yield (
                "folder before event",
                trace.synced(os.path.dirname(folder), trace.times("mkdir", folder)[0]) < written,
            )
        if event["type"] == "job_started":
            launched = next(at for at in trace.times("launch", "") if f'"{job}"' in trace.calls[at].text)
            yield "event before launch", trace.committed(event) < launched
        elif event["type"] == "query_answered":
            answered = trace.times("rename", f"{job}/given/answers/{event['token']}")[0]
            yield "event before answer", trace.committed(event) < answered
        elif event["type"] == "ring_locked":
            made = trace.times("mkdir", str(trace.runs))[0]
            yield "workspace before event", trace.synced(str(trace.runs.parent), made) < written
        elif event["type"] == "ring_settled":
            yield from of_manifest(trace, event)


def of_manifest(trace, settled):
    ring = trace.runs / settled["ring"]
    (at,) = trace.times("rename", f"{ring}/stop.json")
    end = next(later for later in trace.times("exit", "") if later > at)
    yield "event before manifest", trace.committed(settled) < at
    yield "manifest synced", trace.bytes_synced(trace.calls[at].source) < at and trace.synced(str(ring), at) < end
    yield "manifest last", all(call[:2] == ("sync", str(ring)) for call in trace.calls[at + 1 : end])


def judged(rig, folder, patch=""):
    root = lay_out(folder / "project")
    calls = [call for words in COMMANDS.values() for call in rig.succeed(root, *words, fault="none", patch=patch).calls]
    return list(requirements(Trace(root, calls)))


def test_everything_is_synced_before_what_depends_on_it(rig, tmp_path):
    found = judged(rig, tmp_path)
    assert {rule for rule, held in found if not held} == set()
    assert len({rule for rule, _ in found}) == 9


@pytest.mark.parametrize("rules", REMOVED)
def test_a_removed_sync_is_found(rig, tmp_path, rules):
    assert {rule for rule, held in judged(rig, tmp_path, REMOVED[rules]) if not held} == set(rules.split(", "))
