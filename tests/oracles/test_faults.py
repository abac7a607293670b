"""Each planted fault, on the shortest walk that shows it."""

import pytest

import planted
from loopwalk.judge.repro import repro_of
from loopwalk.model.target import TargetSpec
from loopwalk.properties.registry import load_plugins
from loopwalk.runner.bench import Bench
from loopwalk.scenario.write import scenario_text
from loopwalk.store.record import as_json, load_run

RACE = {"parallel": [["set", "owner", "Ash"], ["set", "place", "Shed"]], "outcome": "any"}
NO_TASKS = [{"mutate": "empty", "files": "TODO.md"}, "list"]
FIRST = {"run": ["next"], "expect": {"$.id": "1"}}

# For each fault: the steps, and words that the finding must hold in its title, `expected` and `seen`.
CASES = {
    "miscounts": (
        ["add a", "done 1"],
        "`stats` and `list` disagree on tasks",
        "1, as from list",
        "0 from stats",
    ),
    "rename-reopens": (["add a", "done 1", "rename 1 b"], "on finished tasks", "0, as from", "1 from stats"),
    "null-place": (["add a"], "`add` stores a placeholder", 'no "null"', "state.json"),
    "removes-next": (["add a"], "`remove` loses another entry", "as from", "`remove 1`"),
    "finds-no-capitals": (["add a"], "a stored word with capitals", "as from `find", "from `find Z"),
    "leaves-a-gap": (["add a"], "makes a file longer", "lines", "in TODO.md"),
    "expands-variables": (["set owner a"], "alters the variable references", "${HOME}", "/home"),
    "resets-mode": (["add a"], "`add` resets the permissions", '"640"', '"644"'),
    "drops-comments": (["set owner a"], "`set` drops a user's comment in TODO.md", "is kept", "dropped"),
    "drops-notes": (["add a"], "`add` drops a user's line", "shed key", "dropped"),
    "conflict": (["get owner"], "unset settings", "as null (the manual)", "as unset (the help text)"),
    "crash": (["show 9"], "`show` crashes with IndexError in a new project", "clean refusal", "IndexError"),
    "crash-in-envelope": (["show 9"], "`show` crashes with TypeError", "clean refusal", "TypeError"),
    "random-answer": (["about"], "`about` gives another answer in $.session", '"', '"'),
    "random-file": (["add a"], "`add` writes state.json differently", "same files", "token"),
    "crlf-blind": (
        ["add a", "show 1"],
        "`add` writes TODO.md differently when that file has CRLF line ends",
        "the same result",
        "## Notes",
    ),
    "padded-id": (
        ["add a", "show 1"],
        "`show` fails when an id is spelt in another way",
        "exit 0",
        "no task 01",
    ),
    "odd-exit": (["about"], "`about` exits 7", "declared exit status", "unexpected-exit"),
    "error-exit-zero": (["about"], "reports an error but exits 0", "failure", "no licence"),
    "hang": (["about"], "`about` does not end", "within 2 s", "timeout"),
    "wrong-next": (["add a", "add b", FIRST], "`next` gave an unexpected $.id", '"1"', '"2"'),
    "needs-empty-folder": (["set owner a"], "`set` fails in a fresh clone", "success", "No such file"),
    "reopen-does-nothing": (
        ["add a", "done 1", "reopen 1"],
        "its effect does not show in `show`",
        "false",
        "true",
    ),
    "refusal-writes": (["done 9"], "although it refuses", "no change", "state.json changed"),
    "dry-run-writes": (["add a", "remove 1 --dry-run"], "in a dry run", "no change", "TODO.md changed"),
    "absent-id-writes": (
        ["remove 99"],
        "`remove` changes files for an unknown id",
        "no change",
        "state.json changed",
    ),
    "claims-falsely": (["init"], "`init` reports a change, but makes none", "a change", '"changed": true'),
    "torn-write": (["set owner a"], "leaves TODO.md half written", "old content or the new", "is empty"),
    "ignores-errors": (["add a"], "is reported as a success", "an error, or the whole effect", "exit 0"),
    "stale-lock": (["add a"], "block the next call", "works again", "File exists"),
    "keeps-latest": (["add a"], "`add` and then `remove` change `list` in $.latest", "null", '"1"'),
    "broken-json": (["commands"], "its declared format", "json", "Expecting"),
    "plain-error": (["show 9"], "`show` fails with plain text", "structured error", "no task 9"),
    "daemon": (["about"], "`about` leaves processes running", "none", "1"),
    "no-lock": ([RACE], "Racing `set` calls", "all 2", "missing"),
    "counter-falls": (["add a", "remove 1"], "tasks created goes down after `remove`", "at least 1", "0"),
    "read-writes": (["list"], "`list` is a read, but changes files", "no change", ".todo/seen added"),
    "lowers-values": (["set owner Ash"], "`set`", '"Ash"', '"ash"'),
    "cuts-at-pipe": (["add a"], "`add` mangles pipes", "a | b", '"Okra a"'),
    "bad-route": (["add a", "next"], "`next` suggests for advice", '["add", "done"]', '"finish"'),
    "quiet-damage": (["add a", *NO_TASKS], "when TODO.md is empty", "a warning", "after empty"),
    "soft-error": (["show 9"], "`show` reports a failure, but exits 0", "failing exit status", "no task 9"),
    "stray-file": (["add a"], "under ~/", "state.roots", "~/.todo-history added"),
    "prose": (["about"], "only in prose", "JSON", "version 1"),
    "nan": (["add a"], "`stats` answers with NaN", "a real value", "NaN at $.summary"),
    "over-100": (["add a", "done 1"], "impossible percentage", "at most 100", "200"),
    "stores-undefined": (["add a"], "`add` stores undefined", "a real value", "in .todo/state.json"),
    "outside-path": (
        ["stats"],
        "`stats` gives a path outside the project as `file`",
        "in the project",
        "/srv/todo/TODO.md",
    ),
    "ticks-twice": (["add a", "done 1"], "repeated at once", "no further change", "state.json changed"),
    "ticks-again-later": (["add a", "add b", "done 1", "done 2"], "repeated later", "no further", "changed"),
}
SMELLS = {"conflict", "daemon", "quiet-damage", "soft-error", "stray-file", "prose", "outside-path"}
SHOWN_BY_THE_STEPS = {"no-lock", "absent-id-writes"}


def test_every_oracle_has_a_fault_and_every_fault_a_case():
    oracles = load_plugins(None, TargetSpec()).oracles
    assert {fault.oracle for fault in planted.FAULTS.values()} == oracles.keys() - {
        "upgrade"
    }  # see tests/releases
    assert CASES.keys() == planted.FAULTS.keys()


@pytest.mark.parametrize("name", CASES)
def test_a_fault_is_found_by_its_oracle_alone_and_its_repro_shows_it(tmp_path, name):
    (steps, *words), fault = CASES[name], planted.FAULTS[name]
    folder = planted.target(tmp_path, name)
    families = [fault.family] if fault.family and name not in SHOWN_BY_THE_STEPS else []
    run = planted.run(folder, planted.scenario(folder, "short", *steps), perturb=families)

    assert [group.example.oracle for group in run.groups] == [fault.oracle]
    assert (run.status, run.doubts) == (0 if name in SMELLS else 1, ())
    finding = run.groups[0].example
    for wanted, said in zip(words, (finding.title, finding.expected, finding.seen), strict=True):
        assert wanted in said
    assert {oracle_id for oracle_id, tally in run.oracles.items() if tally.fired} == {fault.oracle}

    (tmp_path / "run.json").write_text(as_json(run))
    assert Bench.open(str(folder)).judge.again(load_run(tmp_path / "run.json")).findings == run.findings

    text, suffix = scenario_text(repro_of(finding, run.history(finding)))
    (repro := tmp_path / f"repro{suffix}").write_text(text)
    tries = (planted.run(folder, str(repro)) for _ in range(5 if finding.intermittent else 1))
    assert any(finding.fingerprint in {finding.fingerprint for finding in again.findings} for again in tries)
