"""JUnit, Markdown and the grid of mutations."""

from html import escape
from xml.etree import ElementTree

import attrs
import pytest
from markdown_it import MarkdownIt

from loopwalk.model.finding import Doubt
from loopwalk.report.junit import as_junit
from loopwalk.report.markdown import as_markdown, inline_text
from loopwalk.report.summary import summarize
from loopwalk.store.record import as_json
from report.runs import HOSTILE, SHOWN

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def parsed(junit):
    return ElementTree.fromstring(junit.encode())


def test_junit_has_a_case_for_each_step_and_fails_only_for_violations(faulty):
    root = parsed(as_junit(faulty))
    assert [(suite.get("name"), int(suite.get("tests"))) for suite in root] == [
        (f"planted.{trace.name}", len(trace.steps)) for trace in faulty.traces
    ]
    assert int(root.get("failures")) == len({(finding.scenario, finding.step) for finding in faulty.failed})
    cases = {case.get("name"): case for case in root.iter("testcase")}
    assert "02 [plan] add 'Sow beans'" in cases
    failure = cases["5 set colour Green"].find("failure")
    assert "Green" in failure.text
    assert "repro: loopwalk replay" in failure.text
    assert [child.tag for child in cases["2 about"]] == ["system-out"]


def test_junit_skips_what_is_held_and_errs_on_what_is_inconclusive(faulty):
    held = tuple(attrs.evolve(finding, held=True) for finding in faulty.findings)
    root = parsed(
        as_junit(attrs.evolve(faulty, findings=held, doubts=(Doubt("tasks", 0, "no disk", "", True),)))
    )
    assert root.get("failures") == "0"
    assert len(root.findall("*/*/skipped")) == len(
        {(finding.scenario, finding.step) for finding in faulty.failed}
    )
    assert root.find("*/*/error").get("message") == "tasks, step 1: no disk"


def test_a_junit_error_has_every_reason_in_its_text(clean, faulty):
    doubts = tuple(Doubt("tasks", 0, why, "", True) for why in ("no disk", "no \x1b memory"))
    step = parsed(as_junit(attrs.evolve(faulty, findings=(), doubts=doubts))).find("*/*/error")
    verdict = parsed(as_junit(attrs.evolve(clean, oracles={}))).find("*/*/error")
    assert step.text == "tasks, step 1: no disk\ntasks, step 1: no \\x1b memory"
    assert verdict.text == verdict.get("message") != ""


def test_junit_of_a_run_that_checked_nothing_is_no_pass(clean):
    assert parsed(as_junit(clean)).get("errors") == "0"
    assert parsed(as_junit(attrs.evolve(clean, oracles={}))).get("errors") == "1"


def test_junit_of_a_comparison_fails_only_for_what_is_new(comparison):
    root = parsed(as_junit(comparison))
    assert [failure.get("type") for failure in root.iter("failure")] == ["round-trip"]
    assert len({finding.oracle for finding in comparison.new.failed}) > 1
    names = [case.get("name") for case in root[-1].iter("testcase")]
    assert "changed: get" in names
    assert f"fixed: {comparison.fixed_groups[0].example.title}" in names


def test_engine_output_stays_text_in_junit_and_json(hostile):
    root = parsed(as_junit(hostile))
    assert f"seen: {SHOWN}" in root.find("*/*/failure").text
    assert root.find("*/testcase").get("name") == f"1 {SHOWN}"
    assert all(line.isprintable() and line.isascii() for line in as_json(hostile).split("\n"))


def test_engine_output_stays_text_in_markdown(hostile):
    tokens = GITHUB.parse(as_markdown(summarize(hostile)))
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in inline} <= {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
        "hardbreak",
    }
    assert not [token for token in tokens if token.type == "html_block" or token.tag in ("h1", "table")]
    assert SHOWN in [token.content for token in inline if token.type == "code_inline"]
    assert SHOWN in [token.content for token in inline if token.type == "text"]
    assert f"{SHOWN}\n```\n# {SHOWN}\n" in [token.content for token in tokens if token.type == "fence"]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("[a](b)", id="link"),
        pytest.param("![a](b)", id="image"),
        pytest.param("*a* __b__ ~~c~~", id="emphasis"),
        pytest.param("# a", id="heading"),
        pytest.param("- a", id="bullet"),
        pytest.param("---", id="rule"),
        pytest.param("12. a", id="number and dot"),
        pytest.param("1) a", id="number and bracket"),
        pytest.param("&amp; \\* <b>", id="entity, escape and tag"),
        pytest.param("`` a", id="open code span"),
        pytest.param("> a", id="quote"),
    ],
)
def test_inline_text_reads_as_it_was(text):
    opening, inline, _ = GITHUB.parse(inline_text(text))
    assert opening.type == "paragraph_open"
    assert [(child.type, child.content) for child in inline.children] == [("text", text)]


def test_engine_output_stays_text_in_a_list(clean):
    run = attrs.evolve(clean, doubts=(Doubt("", 0, f"{HOSTILE}\n\n# {HOSTILE}\n===\n    a"),))
    page = GITHUB.render(as_markdown(summarize(run)))
    assert f"<li>{escape(SHOWN)}<br />\n# {escape(SHOWN)}<br />\n===<br />\na</li>" in page


def test_markdown_says_what_the_terminal_does(faulty, comparison):
    page = GITHUB.render(as_markdown(summarize(faulty)))
    assert page.startswith("<h2>planted: failed</h2>")
    for group in faulty.groups:
        assert group.id in page
    assert "<h3>Changed: <code>get</code></h3>" in GITHUB.render(as_markdown(summarize(comparison)))
