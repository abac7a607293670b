"""Impossible values, stray files and stray processes."""

import pytest

import loopwalk_oracles as built_in
from loopwalk.model.result import Junk
from loopwalk.model.trace import Probe
from oracles.scenes import FOLDER, REFUSED, call, causes, change, objection, race, step, verdicts, write

RANGES = """
outside_paths = ["$.tool"]
values.share = { each = "$.rows[*]", select = "$.done", min = 1, max = 9, at_most = "$.all" }
values.date = { select = "$.date", matches = '\\d+', commands = ["put"] }
"""


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        pytest.param({"done": 1, "all": 1}, None, id="at-lower-end"),
        pytest.param({"done": 9}, None, id="at-upper-end"),
        pytest.param({"done": "many", "all": 1}, None, id="not-a-number"),
        pytest.param({"done": 0}, "at least 1", id="too-low"),
        pytest.param({"done": 10}, "at most 9", id="too-high"),
        pytest.param({"done": 3, "all": 2}, "at most $.all, which is 2", id="above-other-field"),
    ],
)
def test_ranges_include_their_ends(row, expected):
    result = call(value={"rows": [{"done": None}, {}, row]})
    _, found = verdicts(built_in.value_hygiene, step(result), target=RANGES)
    assert getattr(found, "expected", None) == expected


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        pytest.param(step(call(value={"date": "1x"})), ["pass", "date"], id="bad-date"),
        pytest.param(step(call("get", value={"date": "1x"})), ["pass"], id="other-command"),
        pytest.param(step(call(value={"date": "1x"}, args={"day": "1x"})), ["pass"], id="echoed-argument"),
        pytest.param(step(call(value={"date": "1x"}), damaged=True), ["pass"], id="damaged-files"),
        pytest.param(step(call(value={"date": "1x"}, **REFUSED)), [], id="refusal"),
        pytest.param(step(call(value={"a": {"at": ["/etc/x"]}})), ["outside/at?"], id="outside-path"),
        pytest.param(
            step(call("put /etc/x", value=["/etc/x", "/help", "/@workspace/project/a"])),
            ["pass"],
            id="harmless-paths",
        ),
        pytest.param(step(call(value={"tool": "/usr/bin/x"})), ["pass"], id="tool-path"),
        pytest.param(step(call(value="NaN\n", junk=(Junk("$", "NaN"),))), ["NaN/$"], id="bare-nan"),
        pytest.param(
            step(write(junk=(Junk("$.a", "NaN"), Junk("$.b", "NaN")), changes=(change(junk=("NaN",)),))),
            ["NaN/put"],
            id="repeated-nan",
        ),
    ],
)
def test_value_hygiene_blames_only_the_engine_and_only_once(record, expected):
    assert causes(built_in.value_hygiene, record, target=RANGES) == expected


def test_only_files_outside_the_state_are_strays():
    harmless = (
        change(),
        change("~/a", "added", FOLDER, in_state=False),
        change("~/b", "removed", in_state=False),
    )
    strays = change("~/c/d", "added", in_state=False), change("$TMPDIR/e", in_state=False)
    assert causes(built_in.stray_write, step(write(changes=harmless))) == ["pass"]
    assert causes(built_in.stray_write, step(write(changes=strays))) == ["$TMPDIR", "~"]


@pytest.mark.parametrize(
    ("probed", "cause", "told", "evidence"),
    [
        pytest.param(
            call("get", value={"a": "NaN"}, junk=(Junk("$.a", "NaN"),)),
            ("NaN", "get"),
            'NaN at $.a in {"a": "NaN"}',
            {"where": "$.a"},
            id="nan-in-answer",
        ),
        pytest.param(
            write("get", changes=(change(junk=("NaN",)),)),
            ("NaN", "get"),
            "NaN in a.md",
            {"diff": "a.md\n+x"},
            id="nan-in-file",
        ),
        pytest.param(
            call("get", value=["/etc/x"]), ("outside", "$"), "/etc/x", {"where": "$[*]"}, id="outside-path"
        ),
        pytest.param(
            call("get", value={"rows": [{"done": 0}]}),
            ("share",),
            "0",
            {"selector": "$.done", "value": 0},
            id="out-of-range",
        ),
    ],
)
def test_a_bad_value_is_shown_with_its_place_and_the_probe_that_gave_it(probed, cause, told, evidence):
    found = objection(
        built_in.value_hygiene, step(call(), Probe("ensures/0", probed, "after")), target=RANGES
    )
    assert (found.cause, found.seen, found.evidence) == (cause, told, evidence)
    assert (found.call, found.needs) == (probed, ("ensures/0",))


@pytest.mark.parametrize(
    ("path", "place"), [("/@engine/lib/x", "engine's own"), ("/etc/x", "outside the project")]
)
def test_a_path_into_the_engine_is_told_from_other_outside_paths(path, place):
    assert place in objection(built_in.value_hygiene, step(call(value={"at": path}))).title


def test_a_rule_sees_a_list_whole_and_goes_on_past_what_it_does_not_cover():
    target = """
    values.other = { commands = ["get"] }
    values.n = { select = "$[*].n", matches = '\\d' }"""
    result = call(value=[{"n": None}, {"n": 7}, {"n": 77}])
    assert causes(built_in.value_hygiene, step(result), target=target) == ["pass", "pass", "n"]


def test_processes_left_running_are_blamed_on_the_call_that_left_them():
    leaver = call("serve", left_running=2)
    found = objection(built_in.left_running, race(call(), leaver))
    assert (found.cause, found.seen, found.call) == (("serve",), "2", leaver)


def test_strays_are_blamed_on_the_call_that_wrote_them_and_the_first_few_are_named():
    strayer = write(changes=tuple(change(f"~/{name}", "added", in_state=False) for name in "abcdefg"))
    found = objection(built_in.stray_write, race(call(), strayer))
    assert (found.call, found.seen) == (strayer, "~/a added, ~/b added, ~/c added, ~/d added, ~/e added")
