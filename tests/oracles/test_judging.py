"""What holds for all oracles: counts, groups, severities, and probes that leave the walk alone."""

import json
from pathlib import Path

import attrs
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import planted
from loopwalk import PASS, InputError, Objection, Unknown, oracle
from loopwalk.judge.judge import Judge
from loopwalk.judge.repro import repro_of
from loopwalk.properties.registry import load_plugins
from loopwalk.report.terminal import terminal_text
from loopwalk.runner.bench import Bench
from loopwalk.store.record import as_json, run_from


def walk(tmp_path, faults, *steps, more="", **options):
    folder = planted.target(tmp_path, *faults.split(), more=more)
    return planted.run(folder, planted.scenario(folder, "short", *steps), **options)


def plain(line, **keys):
    """A call with no probes."""
    return {"run": line.split(), "probes": [], **keys}


def test_checks_are_counted_one_by_one(tmp_path):
    steps = [
        plain("add a", probes=["read-back", "again"], expect={"$.id": "1", "exit": 0}),
        plain("show 9", outcome="error"),
        plain("stats", outcome="any"),
    ]
    run = walk(tmp_path, "", *steps)
    assert {name: tally.checked for name, tally in run.oracles.items() if tally.checked} == {
        "exit-contract": 6,  # four steps with `init`, its repeat, and one read-back
        "crash": 6,
        "json-contract": 6,
        "value-hygiene": 6,  # five answers and one percentage
        "read-only-idempotence": 3,
        "expectation": 5,  # three outcomes and two values
        "determinism": 2,
        "honest-outcome": 2,
        "write-idempotence": 1,
        "round-trip": 1,
        "collateral": 1,
        "untyped-success": 3,
        "soft-error-exit-zero": 4,
        "contract-conflict": 4,
        "left-running": 4,
        "stray-write": 4,
    }


def test_one_defect_met_by_many_commands_is_one_group(tmp_path):
    [group] = walk(tmp_path, "crash", "show 7", "done 8", "remove 9", "show 6").groups
    assert group.commands == ["done", "remove", "show"]
    assert len({finding.fingerprint for finding in group.findings}) == 3


def test_one_lookup_that_misreads_ids_is_one_group(tmp_path):
    [group] = walk(tmp_path, "padded-id", "add a", "done 1", "remove 1", perturb=["spellings"]).groups
    assert group.commands == ["done", "remove"]


def test_two_defects_met_by_one_command_are_two_groups(tmp_path):
    run = walk(tmp_path, "nan over-100", plain("add a"), plain("done 1"), plain("stats"))
    assert [(group.example.title, group.commands) for group in run.groups] == [
        ("`stats` answers with NaN after `done`", ["stats"]),
        ("`stats` gives an impossible percentage after `done`", ["stats"]),
    ]


def test_a_fingerprint_outlasts_the_folder_the_values_and_the_place(tmp_path):
    one = walk(tmp_path, "lowers-values", "set owner Ash")
    other = walk(tmp_path, "lowers-values", "list", "set place Shed")
    assert [finding.fingerprint for finding in one.failed] == [other.failed[0].fingerprint]


def test_a_provoked_violation_is_shown_and_fails_only_when_it_is_gone(tmp_path):
    step = {"run": ["show", "9"], "provokes": "json-contract"}
    shown = walk(tmp_path, "plain-error", step)
    assert ([(finding.oracle, finding.provoked) for finding in shown.findings], shown.status) == (
        [("json-contract", True)],
        0,
    )
    assert [finding.title for finding in walk(tmp_path, "", step).failed] == [
        "`show` no longer provokes json-contract"
    ]


def test_provoking_one_oracle_excuses_no_other_and_no_other_step(tmp_path):
    step = {"run": ["done", "9"], "provokes": "json-contract"}
    run = walk(tmp_path, "plain-error refusal-writes", step, "done 8")
    assert sorted((finding.step, finding.oracle) for finding in run.failed) == [
        (1, "honest-outcome"),
        (2, "honest-outcome"),
        (2, "json-contract"),
    ]


def test_a_failed_step_hides_no_later_finding(tmp_path):
    failing = plain("show 9", capture={"id": "$.id"})
    run = walk(tmp_path, "lowers-values", failing, plain("done {{id}}"), "set owner Ash")
    assert [(finding.step, finding.oracle) for finding in run.failed] == [
        (1, "expectation"),
        (3, "round-trip"),
    ]
    assert [bool(record.skipped) for record in run.traces[0].steps] == [False, False, True, False]


def test_probes_leave_the_walk_as_it_would_be_without_them(tmp_path):
    """Here every repeat and every `list` leaves a mark, which a later step would see."""
    lines, faults = ["add a", "done 1"], "ticks-twice read-writes"
    look = {"exec": ["sh", "-c", "ls -A . .todo; cat TODO.md .todo/state.json"], "outcome": "ok"}
    probed = walk(tmp_path, faults, *lines, look, perturb=["canaries", "clones", "old-writes", "spellings"])
    bare = walk(tmp_path, faults, *map(plain, lines), look)
    assert {"write-idempotence", "read-only-idempotence"} <= {finding.oracle for finding in probed.findings}
    seen, expected = (run.traces[0].steps[-1].results[0].value for run in (probed, bare))
    assert (seen, '"ticks": 1' in seen) == (expected, True)


@pytest.mark.parametrize(
    ("fault", "step", "severity", "found", "status"),
    [
        pytest.param("lowers-values", "set owner Ash", "smell", ["smell"], 0, id="to-smell"),
        pytest.param("lowers-values", "set owner Ash", "off", [], 0, id="to-off"),
        pytest.param("prose", "about", "violation", ["violation"], 1, id="to-violation"),
    ],
)
def test_a_target_may_regrade_an_oracle(tmp_path, fault, step, severity, found, status):
    name = planted.FAULTS[fault].oracle
    run = walk(tmp_path, fault, step, more=f'[oracles.{name}]\nseverity = "{severity}"\nreason = "Agreed"')
    assert [(finding.severity, finding.reason) for finding in run.findings] == [
        (grade, "Agreed") for grade in found
    ]
    assert (run.status, name in run.oracles) == (status, severity != "off")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('[oracles.crash]\nseverity = "off"', "reason"),
        ('[oracles.crush]\nreason = "x"', "did you mean 'crash'"),
    ],
)
def test_a_regrade_needs_a_reason_and_an_oracle(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        Bench.open(str(planted.target(tmp_path, more=table)))


def test_a_run_that_checked_nothing_exits_3(tmp_path):
    folder = planted.target(tmp_path)
    (folder / "idle.toml").write_text('setup = false\nsteps = [{ write = "a", text = "a" }]')
    smelly = oracle("smelly", "Always passes", severity="smell")(lambda scene: [PASS])
    run = planted.run(folder, "idle", plugins=[smelly])
    assert (run.oracles["smelly"].checked, run.verdict, run.status) == (1, "inconclusive", 3)


def test_a_violation_oracle_that_raises_is_no_pass(tmp_path):
    run = walk(tmp_path, "", "about", plugins=[oracle("broken", "Raises")(lambda scene: 1 / 0)])
    assert (run.status, run.findings) == (3, ())
    assert attrs.astuple(run.oracles["broken"]) == ("violation", 0, 0, 2)
    assert "ZeroDivisionError" in run.doubts[0].message


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """A run that passes and one that fails, with the built-in oracles."""
    tmp_path = tmp_path_factory.mktemp("judged")
    runs = [walk(tmp_path, faults, "set owner Ash", "show 9") for faults in ("", "lowers-values")]
    built_in = list(Bench.open(str(tmp_path / "planted")).plugins.oracles.values())
    return lambda: (runs, built_in)  # hypothesis would print them in full


JUNK = (
    st.none() | st.integers() | st.text(max_size=3) | st.lists(st.integers(), max_size=2) | st.builds(object)
)
WORDS = st.text(max_size=3)
SOUND = st.builds(
    Objection,
    cause=st.tuples(WORDS) | st.just(("missing", "set", "get $.value")),
    title=WORDS,
    expected=WORDS,
    seen=WORDS,
    evidence=st.dictionaries(WORDS, JUNK | st.floats(), max_size=2),
    needs=st.lists(WORDS, max_size=1).map(tuple),
    since=st.integers(-2, 9),
    smell=st.booleans(),
)
SPOILT = st.builds(
    lambda sound, name, junk: attrs.evolve(sound, **{name: junk}),
    SOUND,
    st.sampled_from(list(attrs.fields_dict(Objection))),
    JUNK,
)
ERRORS = st.sampled_from([ValueError(), SystemExit(1), RecursionError(), InputError("x"), AssertionError()])
VERDICTS = st.one_of(st.just(PASS), st.builds(Unknown, JUNK), SOUND, ERRORS, JUNK)
BEHAVIOURS = st.lists(VERDICTS, max_size=3) | st.tuples(SPOILT)


def smell_oracle(number, behaviour):
    def check(scene):
        for verdict in behaviour:
            if isinstance(verdict, BaseException):
                raise verdict
            yield verdict

    return oracle(f"smell-{number}", "Does anything", severity="smell")(check)


@settings(max_examples=120, derandomize=True, database=None, deadline=None, phases=[Phase.generate])
@given(behaviours=st.lists(BEHAVIOURS, min_size=1, max_size=2))
def test_no_smell_oracle_changes_the_status_of_a_run(judged, behaviours):
    runs, built_in = judged()
    added = [smell_oracle(number, behaviour) for number, behaviour in enumerate(behaviours)]
    for run, status in zip(runs, (0, 1), strict=True):
        again = Judge(
            run.declarations, [*added, *built_in], load_plugins(None, run.declarations).schedule
        ).again(run)
        assert (again.status, again.failed) == (status, run.failed)
        # A fault on the way to the reports would change the exit status too.
        assert run_from(json.loads(as_json(again)), Path("run.json")).status == status
        assert again.verdict.upper() in terminal_text(again)
        assert all(repro_of(finding, again.history(finding)).steps for finding in again.findings)


def test_nor_does_one_in_a_real_run(tmp_path):
    added = [smell_oracle(0, [Objection(("all",), "Smells", "a", "b")]), smell_oracle(1, [SystemExit(1)])]
    run = walk(tmp_path, "", "set owner a", plugins=added, perturb=["spellings", "mixed-values"])
    assert (run.status, {finding.oracle for finding in run.smells}) == (0, {"smell-0"})
    assert run.oracles["smell-1"].unknown
