import os
import random
import tempfile
import time
from pathlib import Path

import pytest
from blake3 import blake3
from hypothesis import given
from hypothesis import strategies as st
from projects import spoil

from jevctl.ledger import fingerprint, trees
from jevctl.ledger.intake import intake
from jevctl.ledger.objects import DamageError, Store
from jevctl.ledger.restore import restore


def new_store(folder):
    for name in ("objects", "scratch"):
        (folder / name).mkdir()
    return Store(folder / "objects", folder / "scratch")


@pytest.fixture
def store(tmp_path):
    return new_store(tmp_path)


def build(folder, content):
    os.mkdir(folder)
    for name, value in content.items():
        path = os.path.join(os.fsencode(folder), os.fsencode(name))
        if isinstance(value, dict):
            build(path, value)
        elif value == "link":
            os.symlink(b"odd \xff%20", path)
        else:
            with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o755 if value[1] else 0o644), "wb") as file:
                file.write(value[0])
    return folder


def read(folder):
    def of(entry):
        if entry.is_symlink():
            return "link" if os.readlink(entry.path) == b"odd \xff%20" else None
        if entry.is_dir():
            return read(entry.path)
        return Path(os.fsdecode(entry.path)).read_bytes(), bool(entry.stat().st_mode & 0o100)

    return {entry.name: of(entry) for entry in os.scandir(os.fsencode(folder))}


def take(store, folder):
    with intake(store) as batch:
        return batch.take(folder)


names = st.binary(min_size=1, max_size=12).filter(lambda name: not {*b"/\0"} & {*name} and name not in (b".", b".."))
leaves = st.tuples(st.binary(max_size=20), st.booleans()) | st.just("link")
contents = st.dictionaries(names, st.recursive(leaves, lambda inner: st.dictionaries(names, inner), max_leaves=6))


@given(contents)
def test_any_folder_comes_back_as_it_went_in(content):
    with tempfile.TemporaryDirectory() as scratch:
        store = new_store(Path(scratch))
        restore(store, take(store, build(Path(scratch, "in"), content)), Path(scratch, "out"))
        assert read(Path(scratch, "out")) == content
        assert all(blake3(Path(store.path(hash)).read_bytes()).hexdigest() == hash for hash in store.hashes())


@pytest.mark.parametrize(
    "make",
    [
        lambda folder: (folder / "x").symlink_to("/etc"),
        lambda folder: (folder / "x").symlink_to("../in/a"),
        lambda folder: [(folder / "here").symlink_to("."), (folder / "x").symlink_to("here/..")],
        lambda folder: os.mkfifo(folder / "x"),
    ],
)
def test_a_link_that_leaves_or_a_pipe_is_refused_and_nothing_is_stored(store, tmp_path, make):
    make(folder := build(tmp_path / "in", {"a": (b"a", False)}))
    with pytest.raises(trees.UnstorableError, match=r"^x is"):
        take(store, folder)
    assert store.hashes() == []


@pytest.mark.parametrize("lines", ["dir - 0 ..", "dir - 0 /x", "link /etc 0 a\ndir - 0 a/b", "dir - 0 a%2F..%2F.."])
def test_a_listing_that_reaches_outside_is_no_tree(lines):
    with pytest.raises(ValueError, match="leaves the tree"):
        trees.decode(f"{trees.HEADER}{lines}\n".encode())


def test_a_large_file_enters_without_a_copy(store, tmp_path):
    folder = build(tmp_path / "in", {"big": (os.urandom(3 << 20), False)})
    (entry,) = store.read_tree(take(store, folder))
    assert os.path.samefile(store.path(entry.content), folder / "big")
    assert entry.content == blake3((folder / "big").read_bytes()).hexdigest()


def test_a_file_that_somebody_could_still_write_is_copied(store, tmp_path):
    folder = build(tmp_path / "in", {"open": (b"one", False), "linked": (b"two", False)})
    os.link(folder / "linked", tmp_path / "elsewhere")
    with open(folder / "open", "ab") as writer:
        tree = take(store, folder)
        writer.write(b"late")
    (tmp_path / "elsewhere").write_bytes(b"late")
    Store(store.objects, store.scratch).check_tree(tree)


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize("harm", [spoil, Path.unlink])
def test_a_damaged_byte_never_leaves_the_store(store, tmp_path, harm, read_only):
    tree = take(store, build(tmp_path / "in", {"a": (b"a", False), "b": (b"b", False)}))
    harm(Path(store.path(blake3(b"b").hexdigest())))
    with pytest.raises(DamageError, match=r"\(b\)"):
        restore(Store(store.objects, store.scratch), tree, tmp_path / "out" / "tree", read_only, share=read_only)
    assert list((tmp_path / "out").iterdir()) == []


@pytest.mark.parametrize("shared", [False, True])
def test_a_read_only_tree_is_a_copy_unless_it_is_shared(store, tmp_path, shared):
    tree = take(store, build(tmp_path / "in", {"a": (b"a", False)}))
    restore(store, tree, tmp_path / "out", read_only=True, share=shared)
    assert os.path.samefile(tmp_path / "out/a", store.path(blake3(b"a").hexdigest())) == shared
    assert not (tmp_path / "out/a").stat().st_mode & 0o222


def test_storing_the_right_bytes_again_mends_an_object(store, tmp_path):
    tree = take(store, build(tmp_path / "in", {"a": (b"a", False)}))
    spoil(Path(store.path(blake3(b"a").hexdigest())))
    later = Store(store.objects, store.scratch)
    assert take(later, build(tmp_path / "again", {"a": (b"a", False)})) == tree
    Store(store.objects, store.scratch).check_tree(tree)


def test_releasing_a_tree_deletes_only_what_nothing_else_holds(store, tmp_path):
    older = take(Store(store.objects, store.scratch), build(tmp_path / "0", {"old": (b"old", False)}))
    first = take(store, build(tmp_path / "1", {name: (name.encode(), False) for name in ("old", "both", "own")}))
    second = take(store, build(tmp_path / "2", {"both": (b"both", False)}))
    store.release(first)
    assert set(store.hashes()) == {older, second, blake3(b"old").hexdigest(), blake3(b"both").hexdigest()}


def test_a_file_is_read_again_only_if_its_stat_data_changed(tmp_path, monkeypatch):
    folder = build(tmp_path / "data", {"a": (b"a", False), "b": (b"b", False)})
    reads, digest_file = [], fingerprint.digest_file
    monkeypatch.setattr(fingerprint, "digest_file", lambda path: reads.append(Path(path).name) or digest_file(path))
    monkeypatch.setattr(fingerprint, "_SETTLED_NS", 20_000_000)
    time.sleep(0.05)
    before = trees.scan(folder, hashes := fingerprint.FileHashes(tmp_path / "cache"))
    hashes.save()
    old = (folder / "b").stat()
    (folder / "b").write_bytes(b"B")
    os.utime(folder / "b", ns=(old.st_atime_ns, old.st_mtime_ns))
    after = trees.scan(folder, fingerprint.FileHashes(tmp_path / "cache"))
    assert (reads, trees.changed_paths(before, after)) == (["a", "b", "b"], ["b"])


DATA_CHANGES = {
    "a write of the same size and date": lambda data: [
        old := (data / "sub/a").stat(),
        (data / "sub/a").write_bytes(b"A"),
        os.utime(data / "sub/a", ns=(old.st_atime_ns, old.st_mtime_ns)),
    ],
    "a new file": lambda data: (data / "sub/c").touch(),
    "a deleted file": lambda data: (data / "sub/a").unlink(),
    "a renamed folder": lambda data: (data / "sub").rename(data / "other"),
    "a write behind a link": lambda data: (data.parent / "outside/b").write_bytes(b"B"),
    "a new file behind a link": lambda data: (data.parent / "outside/c").touch(),
}


@pytest.mark.parametrize("change", DATA_CHANGES)
def test_a_data_folder_is_known_by_its_survey_until_anything_in_it_changes(tmp_path, monkeypatch, change):
    monkeypatch.setattr(fingerprint, "_SETTLED_NS", 20_000_000)
    data = build(tmp_path / "data", {"sub": {"a": (b"a", False)}})
    (data / "link").symlink_to(build(tmp_path / "outside", {"b": (b"b", False)}))
    time.sleep(0.05)
    before, _ = (first := fingerprint.FileHashes(tmp_path / "cache")).scan_data(str(data))
    first.save()
    hashes = fingerprint.FileHashes(tmp_path / "cache")
    assert hashes.unchanged(str(data)).tree == before.tree
    DATA_CHANGES[change](data)
    time.sleep(0.05)
    assert hashes.unchanged(str(data)) is None
    assert hashes.scan_data(str(data))[0].tree != before.tree


def test_no_survey_vouches_for_a_file_that_was_written_just_now(tmp_path):
    assert fingerprint.survey([str(build(tmp_path / "data", {"a": (b"a", False)}))]) is None


def test_a_file_of_many_windows_and_chunks_is_stored_and_copied_whole_and_its_last_byte_is_checked(store, tmp_path):
    content = random.Random(0).randbytes((65 << 20) + 1)
    tree = take(store, build(tmp_path / "out", {"weights": (content, False)}))
    restore(store, tree, tmp_path / "copy")
    assert (tmp_path / "copy/weights").read_bytes() == content
    (stored := Path(store.path(blake3(content).hexdigest()))).chmod(0o644)
    stored.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    with pytest.raises(DamageError, match="was changed"):
        restore(store, tree, tmp_path / "again")
    assert not (tmp_path / "again").exists()
