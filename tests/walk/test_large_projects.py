import pytest

from loopwalk import Invocation
from loopwalk.compare import bulk
from loopwalk.state import pool

FILL = "(mkdir -p tool/modules; cd tool/modules; mkdir a b; echo NaN | tee a/1 a/2 a/3 b/1 b/2 > b/3)"


@pytest.fixture(autouse=True)
def small_thresholds(monkeypatch):
    monkeypatch.setattr(bulk, "MOST_RECORDED", 5)
    monkeypatch.setattr(pool, "_FAR", 5)


def changes(record):
    return [(change.path, change.how, *change.edits) for change in record.results[0].changes]


def test_many_new_files_get_one_record_and_declared_or_changed_ones_keep_theirs(shell):
    shell.declare('files.own.glob = "tool/modules/a/1"')
    added, changed, removed = shell.walk(
        f"{FILL}; echo a > tool/state", "echo b > tool/modules/b/3", "rm -r tool/modules"
    )
    assert changes(added) == [
        ("tool", "added"),
        ("tool/modules", "added", "+7 files and folders, of 20 bytes"),
        ("tool/modules/a/1", "added", "+NaN"),
        ("tool/state", "added", "+a"),
    ]
    assert changes(changed) == [("tool/modules/b/3", "changed", "-NaN", "+b")]
    assert changes(removed)[0] == ("tool/modules", "removed", "-7 files and folders, of 18 bytes")


def test_files_that_were_not_read_are_no_pass(shell):
    shell.scenario(FILL)
    run = shell.run()
    assert any(doubt.oracle == "value-hygiene" and "not read" in doubt.message for doubt in run.doubts)


def test_a_command_that_declares_what_it_owns_is_judged_on_each_file_that_it_removes(shell):
    shell.declare('commands.wipe = { run = "\'rm -r tool\'", effect = "write", owns = { files = ["x"] } }')
    _, removed = shell.walk(FILL, "rm -r tool")
    assert sum(bool(change.losses) for change in removed.result.changes) == 6


def test_many_ignored_files_are_no_change(shell):
    shell.declare('state.ignore = ["tool/modules/**/[1-3]"]')
    assert [path for path, *_ in changes(*shell.walk(FILL))] == [
        f"tool{folder}" for folder in ("", "/modules", "/modules/a", "/modules/b")
    ]


def test_a_large_world_is_laid_out_again_only_after_calls_have_queued_for_it(shell, monkeypatch):
    with shell.bench().calling(jobs=2) as executor:
        large = executor.call(executor.start, Invocation((FILL,))).world
        with executor.pool.holding(executor.start) as other:
            pass
        with executor.pool.holding(large) as first:
            assert first is not other
            assert executor.pool._take(large) is None
            monkeypatch.setattr(pool, "_QUEUED_SECONDS_PER_ENTRY", 0)
        with executor.pool.holding(large), executor.pool.holding(large) as second:
            assert (second.root / "project/tool/modules/b/3").read_text() == "NaN\n"
