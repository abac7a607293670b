"""A snapshot passes over what seems unchanged. It must still equal a plain reading of the disk."""

import mmap
import os
import random
import shutil
import stat
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from loopwalk.model.globs import _matches, covers, matches
from loopwalk.process import watches
from loopwalk.state import scan
from loopwalk.state.edits import with_files
from loopwalk.state.workspace import Workspace, remove_tree
from loopwalk.state.world import Entry, World, name_of

NAMES = ["a", "b", "a/a", "a/b", "b/a", "a/a/a", "a/a/b", "b/a/a"]


def on_disk(root):
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (Path(folder, name) for name in folders + files):
            facts = path.lstat()
            content = os.readlink(bytes(path)) if path.is_symlink() else path.is_file() and path.read_bytes()
            time = None if stat.S_ISDIR(facts.st_mode) else facts.st_mtime_ns
            found[name_of(str(path.relative_to(root)))] = (stat.S_IMODE(facts.st_mode), time, content or b"")
    return found


def recorded(world):
    return {
        name: (entry.mode, None if entry.kind == "folder" else entry.mtime_ns, entry.content)
        for name, entry in world.entries.items()
    }


def started(root, files=()):
    workspace = Workspace(root / "w", {})
    world = with_files(World.empty(), {name: Entry("file", 0o644, 5, b"0000") for name in files})
    workspace.restore(world)
    return workspace, workspace.snapshot(world)


class Meddler:
    """Changes files in each way that a program can, also by way of a folder outside the workspace."""

    def __init__(self, project, outside, seed, stack):
        self.project, self.outside, self.stack = project, outside, stack
        self.random, self.mappings = random.Random(seed), []

    def act(self):
        acts = [name for name in vars(Meddler) if name.startswith("do_")]
        with suppress(OSError, ValueError):
            getattr(self, self.random.choice(acts))(self.path(), self.path())

    def path(self):
        if self.random.random() < 0.15:
            return self.outside / self.random.choice(NAMES)
        return self.project / self.random.choice(NAMES)

    def word(self):
        return b"%04d" % self.random.randrange(10_000)

    def do_write(self, path, _):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.word())

    do_write_too = do_write

    def do_rewrite_keeping_size_and_time(self, path, _):
        facts = path.stat()
        path.write_bytes(self.word())
        os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns))

    def do_remove(self, path, _):
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    def do_remove_while_open(self, path, other):
        self.stack.callback(os.close, os.open(path, os.O_PATH))
        self.do_remove(path, other)
        self.do_write(path / "a", other)

    def do_rename(self, path, other):
        path.rename(other)

    def do_swap(self, path, other):
        spare = self.outside / "spare"
        remove_tree(spare)
        path.rename(spare)
        other.rename(path)
        spare.rename(other)

    def do_link(self, path, other):
        os.link(path, other)

    def do_write_through_a_passing_link(self, path, _):
        os.link(path, link := self.outside / "link")
        try:
            link.write_bytes(self.word())
        finally:
            link.unlink()

    def do_symlink(self, path, other):
        path.symlink_to(other.name)

    def do_chmod(self, path, _):
        path.chmod(self.random.choice([0o700, 0o750, 0o755]))

    def do_truncate(self, path, _):
        os.truncate(path, self.random.randrange(4, 9))

    def do_touch(self, path, _):
        os.utime(path, (1, self.random.randrange(100)), follow_symlinks=False)

    def do_map(self, path, _):
        with path.open("r+b") as stream:
            self.mappings.append(self.stack.enter_context(mmap.mmap(stream.fileno(), 4)))

    def do_write_to_mappings(self, *_):
        for mapping in self.mappings:
            mapping[:4] = self.word()

    def do_unmap(self, *_):
        self.do_write_to_mappings()
        while self.mappings:
            self.mappings.pop().close()


@pytest.mark.parametrize("most_watches", [1000, 8, 0], ids=["watched", "out-of-watches", "plain"])
def test_no_change_is_missed_and_any_world_comes_back(tmp_path, monkeypatch, most_watches):
    monkeypatch.setattr(watches, "most_watches", lambda: most_watches)
    monkeypatch.setattr(scan, "IN_MEMORY_BYTES", 12)
    for seed in range(25 if most_watches > 8 else 5):
        workspace, world = started(tmp_path / str(seed), ["a/a/a", "a/b", "b/a/a"])
        (outside := tmp_path / f"{seed}/outside").mkdir()
        worlds = [(world, recorded(world))]
        with ExitStack() as stack:
            meddler = Meddler(workspace.root / "project", outside, seed, stack)
            for turn in range(1, 41):
                for _ in range(meddler.random.randrange(4)):
                    meddler.act()
                world = workspace.snapshot(world)
                worlds.append((world, recorded(world)))
                # To read the files fires their watches, so a second snapshot sets them again.
                assert worlds[-1][1] == on_disk(workspace.root), seed
                assert workspace.snapshot(world) is world
                if turn % 10 == 0:
                    meddler.do_unmap()
                    world, was = meddler.random.choice(worlds)
                    workspace.restore(world)
                    assert on_disk(workspace.root) == was, seed
                    assert workspace.snapshot(world) is world
        assert all(recorded(world) == was for world, was in worlds)
        workspace.close()


def test_a_change_is_seen_when_the_kernel_has_dropped_events(tmp_path):
    workspace, world = started(tmp_path, ["flood", "deep/file"])
    for _ in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())):
        workspace._scanner._watches.add("project/flood", watches.FILE)
        os.utime(workspace.root / "project/flood")
    for text in "12":
        (workspace.root / "project/deep/file").write_text(text)
        assert (world := workspace.snapshot(world)).text("deep/file") == text


def test_what_a_daemon_writes_between_calls_is_seen_or_undone(tmp_path):
    workspace, world = started(tmp_path, ["deep/file"])
    script = "exec 3>>deep/file; while read word; do echo $word >&3; touch deep/$word; echo; done"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(["sh", "-c", script], cwd=workspace.root / "project", **pipes) as daemon:
        for word in (b"a\n", b"b\n", b"late\n"):
            world = workspace.snapshot(world)
            daemon.stdin.write(word)
            daemon.stdout.readline()
    assert world.text("deep/file") == "0000a\nb\n"
    workspace.restore(world)
    assert on_disk(workspace.root) == recorded(world)


def test_a_call_reads_and_copies_only_the_folders_that_lead_to_its_change(tmp_path, monkeypatch):
    workspace, world = started(tmp_path, ["state/a", "state/b", "modules/x/y"])
    looked, scandir, opening = [], os.scandir, os.open
    monkeypatch.setattr(os, "scandir", lambda path: looked.append(path) or scandir(path))
    monkeypatch.setattr(os, "open", lambda path, flags: looked.append(path) or opening(path, flags))
    (workspace.root / "project/state/a").write_text("new")
    after = workspace.snapshot(world)
    assert workspace.snapshot(after) is after
    names = [os.path.relpath(path, workspace.root) for path in looked]
    assert names == [".", "project", "project/state", "project/state/a"]
    assert after.entries.below("modules") is world.entries.below("modules")


def test_entries_come_newest_first_and_then_by_name():
    times = random.Random(1)
    names = ["z", "a-b", "a/b", "a/c/d", "a/c/e", "~/a", "./~/a", "b/a", "$TMPDIR/a", "!"]
    for _ in range(50):
        files = {name: Entry("file", 0o644, times.randrange(3)) for name in names}
        entries = with_files(World.empty(), files).entries
        assert list(entries.newest_first()) == sorted(
            entries.items(), key=lambda at: (-at[1].mtime_ns, at[0])
        )


def test_a_search_that_skips_folders_finds_what_pathspec_finds():
    names = [f"{top}/{n % 3}/{n}.md" for top in ("a", "a b", "~", "[a]", "./~") for n in range(210)]
    world = with_files(World.empty(), dict.fromkeys([*names, "a.md"], Entry("file", 0o644, 5)))
    later = with_files(world, {"a/1/new.md": Entry("file", 0o644, 5), "a/0": None})
    globs = [
        "a",
        "a/",
        "./a/1",
        "a*",
        "**/1",
        "*/1/*.md",
        "a/**",
        "a/*",
        "~/1",
        "~",
        "[a]",
        "\\[a]",
        "a b/?",
        "**",
    ]
    for glob in [*globs, "a/**/1.md", "**/*.md", "a/*/*", "a/1/*.md", "a.md "]:
        for each in (world, later, world):
            assert each.find([glob]) == [name for name in each.files if _matches(glob, name)], glob
        for folder in ("a", "a/1", "~"):
            below = [name for name in world.entries if name.startswith(f"{folder}/")]
            assert not covers([glob], folder) or all(matches(glob, name) for name in below)
