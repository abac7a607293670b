import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopwalk.documents.convert import structure
from loopwalk.model.step import ScenarioFile, Step
from loopwalk.scenario.templates import TemplateError, resolve
from loopwalk.scenario.write import scenario_text
from target.shell import SEEDED

NAMES = {"ids": [1, 2], "item": {"keys": "a"}}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        pytest.param("{{ ids }}", [1, 2], id="a list"),
        pytest.param("{{- ids[0] -}}", 1, id="trimmed"),
        pytest.param("{{ ids[0] }}{{ ids[1] }}", "12", id="two expressions"),
        pytest.param("{{ ids | map('string') }}", ["1", "2"], id="a generator"),
        pytest.param("{{ range(2) }}", [0, 1], id="a range"),
        pytest.param("{{ other | default('<&>') }}\n", "<&>\n", id="no HTML escapes"),
        pytest.param("{{ ids[0] }}\r\n\r", "1\r\n\r", id="line endings"),
        pytest.param("${#ids} {a}", "${#ids} {a}", id="shell braces"),
    ],
)
def test_one_expression_keeps_its_type(text, value):
    assert resolve(text, NAMES) == value


@pytest.mark.parametrize(
    "text",
    [
        "{{ other }}",
        "{{ [other] }}",
        "a{{ item.id }}",
        "{{ item.keys }}",
        "{{ ids.__class__ }}",
        "{{ 1 / 0 }}",
    ],
)
def test_what_has_no_value_is_never_filled_in(text):
    with pytest.raises(TemplateError):
        resolve(text, NAMES)


def test_a_captured_value_is_not_a_template_and_a_list_spreads(shell):
    shell.put("fixtures/a", "{{ found[0] }}")
    capture = {"run": [r"""printf '["{\173 1 + 1 }}", "b c"]'"""], "capture": {"found": "$"}}
    spread = {"run": ['printf "<%s>" "$@" "$(cat a)"', "sh", "{{ found }}"]}
    assert (
        shell.answers(capture, {"write": "a", "fixture": "a"}, spread)[1] == "<{{ 1 + 1 }}><b c><{{ 1 + 1 }}>"
    )


def test_only_steps_that_need_a_missing_value_are_skipped(shell):
    records = shell.walk({"run": ["echo {}"], "capture": {"id": "$.id"}}, "echo {{ id }}", "echo on")
    assert [bool(record.skipped) for record in records] == [False, True, False]


@pytest.mark.parametrize(
    "body", [pytest.param("one\ntwo\n", id="plain"), pytest.param("{{ 'one' }}\ntwo\n", id="a template")]
)
@pytest.mark.parametrize("ending", [pytest.param("\r\n", id="CRLF"), pytest.param("\r", id="CR")])
def test_a_fixture_loses_its_header_however_it_was_saved(shell, body, ending):
    shell.put("fixtures/a.md", f"\ufeff{{# provenance: template plan #}} \n{body}".replace("\n", ending))
    [record] = shell.walk({"write": "a.md", "fixture": "a.md"})
    assert record.written[0].text == "one\ntwo\n"


def test_shared_steps_take_values_and_fall_back_on_their_own(shell):
    shell.put(
        "parts/say.toml", 'vars = { a = "own", b = "own" }\nsteps = [{ run = ["printf {{ a }}-{{ b }}"] }]'
    )
    given = {"use": "parts/say", "repeat": 3, "when": "index != 2", "with": {"a": "n{{ index }}"}}
    assert shell.answers(given, {"use": "parts/say"}) == ["n1-own", "n3-own", "own-own"]


def test_at_reaches_shared_steps_whose_first_is_left_out(shell):
    steps = (
        '[{ mkdir = "a", when = "false" }, { mkdir = "b" }, { mkdir = "c", at = "inner" }, { mkdir = "d" }]'
    )
    shell.put("parts/p.toml", f"steps = {steps}")
    assert [record.at for record in shell.walk({"use": "parts/p", "at": "outer"})] == [
        "outer",
        "inner",
        "inner",
    ]


def test_a_literal_scenario_fills_in_nothing(shell):
    assert shell.answers("printf '{{ a }}'", literal=True) == ["{{ a }}"]


TEXTS = st.text("a'\"\\ \t\r\n\0\x7f\u2028\ufeff\udc80é😀", max_size=8)


@SEEDED
@given(TEXTS, st.recursive(st.none() | st.booleans() | st.integers() | TEXTS, st.lists, max_leaves=3))
def test_a_written_scenario_reads_back_the_same(text, wanted):
    file = ScenarioFile(steps=(Step(write="a", text=text), Step(run=(text,), expect={text: wanted})))
    spelt, suffix = scenario_text(file)
    assert structure((tomllib if suffix == ".toml" else json).loads(spelt), ScenarioFile) == file
    assert structure(json.loads(scenario_text(file, as_json=True)[0]), ScenarioFile) == file
