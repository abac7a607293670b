import os
import shlex
import sqlite3
import subprocess
import zlib
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopwalk import Invocation
from loopwalk.errors import HarnessError
from loopwalk.state import workspace as limits
from loopwalk.state.edits import with_files
from loopwalk.state.workspace import Workspace
from loopwalk.state.world import Entry, World, name_of, path_of
from target.shell import PYTHON, SEEDED

FILE, FOLDER = Entry("file", 0o644, 5, b"x"), Entry("folder", 0o755, 5)


def test_a_world_is_restored_whole_after_another_walk_used_its_workspace(shell):
    build = "mkdir -p empty d/e; echo 1 > d/f; chmod 751 d/f; ln -s d/f link; mkfifo pipe; echo 2 > ~/own"
    listing = ("find . ~ -printf '%p %y %m %T@ %l\\n' | sort; cat link ~/own",)
    with shell.bench().calling() as executor:
        built = executor.call(
            executor.start, Invocation((f"{build}; touch -d 2001-01-01 d/f empty; chmod 555 d",))
        ).world
        before = executor.call(built, Invocation(listing)).result.value
        executor.call(
            built, Invocation(("chmod 755 d; rm -r d link ~/own; mkdir link; ln -s link d; touch empty/x",))
        )
        assert executor.uncached("again").call(built, Invocation(listing)).result.value == before
    assert "./empty d 755 978307200." in before and before.endswith("1\n2\n")


ENTRIES = [
    None,
    FILE,
    FOLDER,
    Entry("file", 0, 7, b"y"),
    Entry("folder", 0o500, 9),
    Entry("link", 0o777, 3, b"b"),
]
EDITS = st.lists(
    st.tuples(st.sampled_from(["a", "b", "a/b", "a/b/c", "a-b", "~/a", "./~"]), st.sampled_from(ENTRIES))
)


def test_any_world_can_follow_any_other(shell):
    workspace = Workspace(shell.root / "w", {})

    @SEEDED
    @given(EDITS)
    def restores(edits):
        world = World.empty()
        for name, entry in edits:
            try:
                world = with_files(world, {name: entry})
            except HarnessError:
                continue
        workspace.restore(world)
        assert Workspace(workspace.root, {}).snapshot(World({})).entries == world.entries

    restores()


@pytest.mark.parametrize(
    "path", ["project", "project/a/b", "project/~/a", "project/$TMPDIR", "home/a", "tmp", "beside"]
)
def test_names_lead_back_to_their_paths(path):
    assert path_of(name_of(path)) == path


def test_a_rewrite_that_keeps_size_and_time_is_seen(shell):
    records = shell.walk("echo a > f; touch -d 2001-01-01 f; sleep 0.03", "echo b > f; touch -d 2001-01-01 f")
    assert [(change.path, change.how) for change in records[1].result.changes] == [("f", "changed")]


def test_a_world_that_holds_its_own_path_stays_at_that_path(shell):
    with shell.bench().calling(jobs=2) as executor:
        free = executor.call(executor.start, Invocation(("echo a > f",))).world
        pinned = executor.call(free, Invocation(("pwd > f; pwd | cksum > sum",))).world
        assert (free.pinned, pinned.text("f")) == (None, "/@workspace/project\n")
        with executor.pool.holding(free), executor.pool.holding(free) as second:
            assert second.root != pinned.pinned
        with executor.pool.holding(pinned), executor.pool.holding(free):
            pass
        assert executor.call(pinned, Invocation(("cksum < f | cmp - sum && pwd | cmp - f",))).result.ok


@pytest.mark.parametrize(
    "step",
    [
        pytest.param({"write": "folder/new", "text": "x"}, id="write-in-linked-folder"),
        pytest.param({"write": "file", "text": "x"}, id="write-linked-file"),
        pytest.param({"append": "relative/precious", "text": "x"}, id="append-through-relative-link"),
        pytest.param({"edit": "file", "old": "safe", "new": "x"}, id="edit"),
        pytest.param({"delete": "folder/precious"}, id="delete"),
        pytest.param({"mkdir": "folder/new"}, id="mkdir"),
        pytest.param({"mutate": "empty", "files": "file"}, id="mutate"),
        pytest.param({"write": "{{ '..' }}/new", "text": "x"}, id="templated-parent"),
    ],
)
def test_no_edit_leaves_the_workspace(shell, step):
    precious = shell.put("outside/precious", "safe")
    links = f"ln -s {precious.parent} folder; ln -s {precious} file; ln -s ../../../../tool/outside relative"
    _, refused = shell.walk(f"{links}; test -f relative/precious", step)
    assert "leads outside the workspace" in refused.fault
    assert (os.listdir(precious.parent), precious.read_text()) == (["precious"], "safe")


def test_edits_follow_links_that_stay_inside_and_delete_only_the_link(shell):
    steps = [{"write": "link/f", "text": "in"}, {"delete": "link"}, "cat ~/f; ls"]
    assert shell.answers("ln -s ~ link", *steps)[1] == "in"


@pytest.mark.parametrize(
    ("step", "said"),
    [
        pytest.param({"write": "loop", "text": ""}, "loop of links", id="link-loop"),
        pytest.param({"write": "file/a", "text": ""}, "file is not a folder", id="file-as-folder"),
        pytest.param({"write": "~", "text": ""}, "it is a folder", id="folder-as-file"),
        pytest.param({"write": "x" * 256, "text": ""}, "no file can have this name", id="long-name"),
        pytest.param({"mkdir": "file"}, "a file has that name", id="mkdir-over-file"),
        pytest.param({"delete": "."}, "the walk needs that folder", id="delete-root"),
        pytest.param({"delete": "other"}, "no such file", id="missing-file"),
        pytest.param({"edit": "file", "old": "a", "new": ""}, "'a' is not in it", id="missing-text"),
    ],
)
def test_an_edit_that_cannot_be_made_is_a_fault_and_the_walk_goes_on(shell, step, said):
    _, refused, later = shell.walk("touch file; ln -s loop loop", step, "ls")
    assert said in refused.fault and later.result.value == "file\nloop\n"


@pytest.mark.parametrize("name", ["link/f", "../../f"])
def test_a_world_made_by_hand_cannot_write_outside(shell, name):
    link = Entry("link", 0o777, 1, bytes(shell.root))
    with pytest.raises(HarnessError, match="not in a folder of the workspace"):
        Workspace(shell.root / "w", {}).restore(World({**World.empty().entries, "link": link, name: FILE}))
    assert not (shell.root / "f").exists()


def test_each_edit_is_newer_than_the_one_before(shell):
    edits = [{"write": name, "text": ""} for name in "ba"]
    assert shell.answers("touch c", *edits, "touch d; ls -tr")[1].split() == ["c", "b", "a", "d"]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("truncate -s 129M big", "big is over the limit of 128 MiB"),
        ("touch $(seq 20)", "over the limit of 512 MiB or 10 files"),
    ],
)
def test_a_workspace_over_the_limits_is_a_fault_and_is_rolled_back(shell, monkeypatch, script, said):
    monkeypatch.setattr(limits, "MAX_ENTRIES", 10)
    _, refused, later = shell.walk("touch a", script, "ls")
    assert said in refused.fault and later.result.value == "a\n"


def test_keep_leaves_the_last_state_and_a_way_to_call_the_engine(shell):
    shell.scenario("mkdir empty; pwd > where")
    [trace] = shell.run(keep=True).traces
    printed = subprocess.check_output([f"{trace.kept}/engine", "cat where; ls; echo $HOME"], text=True)
    assert printed.split() == [f"{trace.kept}/project", "empty", "where", f"{trace.kept}/home"]
    shell.run()
    assert [str(path) for path in shell.temporary.iterdir()] == [trace.kept]


def test_keep_leaves_binary_state_that_holds_its_own_path_whole(shell):
    store = (
        "import os, sqlite3, zlib; db = sqlite3.connect('db'); db.execute('create table t (a, b)');"
        "db.execute('insert into t values (?, ?)', (os.getcwd(), zlib.crc32(os.getcwdb()))); db.commit()"
    )
    for name in ("one", "two"):
        shell.scenario(f"{PYTHON} -S -c {shlex.quote(store)}", "echo > later", name=name)
    for trace in shell.run(keep=True, jobs=2).traces:
        project = f"{trace.kept}/project"
        with closing(sqlite3.connect(f"{project}/db")) as kept:
            assert kept.execute("select * from t").fetchall() == [(project, zlib.crc32(project.encode()))]
