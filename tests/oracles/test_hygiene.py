"""Impossible values, stray files and stray processes."""

import pytest

import loopwalk_oracles as built_in
from loopwalk.model.result import Junk
from oracles.scenes import FOLDER, REFUSED, call, causes, change, step, verdicts, write

RANGES = """
outside_paths = ["$.tool"]
values.share = { each = "$.rows[*]", select = "$.done", min = 1, max = 9, at_most = "$.all" }
values.date = { select = "$.date", matches = '\\d+', commands = ["put"] }
"""


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"done": 1, "all": 1}, None),
        ({"done": 9}, None),
        ({"done": "many", "all": 1}, None),
        ({"done": 0}, "at least 1"),
        ({"done": 10}, "at most 9"),
        ({"done": 3, "all": 2}, "at most $.all, which is 2"),
    ],
)
def test_ranges_include_their_ends(row, expected):
    result = call(value={"rows": [{"done": None}, {}, row]})
    _, found = verdicts(built_in.value_hygiene, step(result), target=RANGES)
    assert getattr(found, "expected", None) == expected


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (step(call(value={"date": "1x"})), ["pass", "date"]),
        (step(call("get", value={"date": "1x"})), ["pass"]),
        (step(call(value={"date": "1x"}, args={"day": "1x"})), ["pass"]),
        (step(call(value={"date": "1x"}), damaged=True), ["pass"]),
        (step(call(value={"date": "1x"}, **REFUSED)), []),
        (step(call(value={"a": {"at": ["/etc/x"]}})), ["outside/at?"]),
        (step(call("put /etc/x", value=["/etc/x", "/help", "/@workspace/project/a"])), ["pass"]),
        (step(call(value={"tool": "/usr/bin/x"})), ["pass"]),
        (step(call(value="NaN\n", junk=(Junk("$", "NaN"),))), ["NaN/$"]),
        (
            step(write(junk=(Junk("$.a", "NaN"), Junk("$.b", "NaN")), changes=(change(junk=("NaN",)),))),
            ["NaN/put"],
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
