"""The page, used in a real browser. Any console error or request fails the test."""

import json
import re
import tomllib

import attrs
import pytest
from playwright.sync_api import expect

import planted
from loopwalk.report.page import as_html
from report.runs import SHOWN, long_run, parrot, saying

pytestmark = [pytest.mark.qa, pytest.mark.xdist_group("browser")]


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def group_of(run, oracle):
    return next(group for group in run.groups if group.example.oracle == oracle)


def test_filtering_groups(visit, faulty):
    page = visit(as_html(faulty))
    expect(page.get_by_role("heading", level=1)).to_have_text("planted failed")
    cards = page.locator(".group:visible")
    expect(cards).to_have_count(len(faulty.groups))
    page.get_by_role("checkbox", name="New violations").uncheck()
    expect(cards).to_have_text([re.compile("prose")])
    page.get_by_role("checkbox", name="New violations").check()
    page.get_by_label("Oracle").select_option("round-trip")
    expect(cards).to_have_text([re.compile("round-trip")])
    page.get_by_label("Oracle").select_option("")
    page.get_by_role("heading", level=1).click()
    page.keyboard.type("/CRLF")
    expect(cards).to_have_text([re.compile("equivalence")])
    page.keyboard.type(" nonsense")
    expect(page.get_by_role("status")).to_have_text(f"0 of {len(faulty.groups)} groups")


@pytest.mark.parametrize("api", [True, False], ids=["clipboard API", "plain HTTP"])
def test_copying_a_repro(visit, faulty, api):
    group = group_of(faulty, "round-trip")
    page = visit(as_html(faulty), f"#findings/{group.id}")
    if not api:
        page.evaluate("navigator.clipboard.writeText = undefined")
    card = page.locator(f"[data-group='{group.id}']")
    card.get_by_role("button", name="Copy scenario").click()
    expect(card.get_by_role("button", name="Copied")).to_be_visible()
    assert tomllib.loads(clipboard(page))["shows"] == group.example.fingerprint
    card.get_by_role("button", name="Copy command").click()
    assert clipboard(page) == f"loopwalk replay {group.id}"


def test_from_a_finding_to_its_side_walk_and_back(visit, faulty):
    group = group_of(faulty, "collateral")
    page = visit(as_html(faulty), f"#findings/{group.id}")
    page.locator(f"[data-group='{group.id}'] dd a").click()
    expect(page.get_by_role("listbox")).to_be_focused()
    expect(page.locator(".chosen .finding").first).to_contain_text(group.example.expected)
    expect(page.locator(".chosen .diff .removed").first).to_be_visible()
    page.go_back()
    expect(page.locator(f"[data-group='{group.id}'] > summary")).to_be_focused()


def test_opening_a_step_shows_its_result_and_its_diff(visit, faulty):
    page = visit(as_html(faulty), "#walks")
    page.get_by_label("Walk", exact=True).select_option(index=1)
    page.get_by_role("option", name="rename 2").click()
    detail = page.get_by_role("article")
    assert json.loads(detail.locator(".stdout").first.inner_text())["changed"] is True
    expect(detail.locator(".diff .removed").first).to_contain_text("Mend the gate")
    expect(detail.locator(".diff .added").first).to_contain_text("Oil the gate")
    page.reload()
    expect(detail.get_by_role("heading")).to_have_text("rename 2 'Oil the gate'")


def test_the_timeline_plots_counters_and_picks_steps(visit, faulty):
    page = visit(as_html(faulty), "#walks/2")
    timeline = page.get_by_role("img", name="Timeline of tasks")
    expect(timeline.locator(":scope > text.end")).to_contain_text(["plan", "work", "review"])
    counter = timeline.locator("[data-counter='tasks created']")
    expect(counter.locator(".scale")).to_have_text(["3", "0"])
    levels = [float(level) for level in re.findall(r"V([\d.]+)", counter.locator(".line").get_attribute("d"))]
    assert levels == sorted(levels, reverse=True)
    assert len(set(levels)) >= 2
    band = counter.locator(".band").bounding_box()
    page.mouse.click(band["x"] + band["width"] - 2, band["y"] + 5)
    expect(page.get_by_role("article").locator("p").first).to_contain_text(
        f"Step {len(faulty.traces[1].steps)} "
    )


def test_by_keyboard_alone(visit, faulty):
    page = visit(as_html(faulty))
    heading = page.get_by_role("article").get_by_role("heading")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("listbox")).to_be_visible()
    for key in ["Tab"] * 6:
        page.keyboard.press(key)
    expect(page.get_by_role("listbox")).to_be_focused()
    for key, label in (("Home", "init"), ("n", "about"), ("ArrowDown", "commands"), ("End", "get colour")):
        page.keyboard.press(key)
        expect(heading).to_have_text(label)
    page.keyboard.press("p")
    expect(page.locator("[role=option][aria-selected=true]")).to_contain_text("set colour Green")


def test_the_grid_leads_to_the_step(visit, faulty):
    page = visit(as_html(faulty), "#mutations")
    first = page.locator(".grid a").first
    first.focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".grid tbody tr:nth-child(2) a").first).to_be_focused()
    page.get_by_role("link", name=re.compile("^crlf, then .*: a violation")).first.click()
    expect(page.locator(".chosen")).to_contain_text("After crlf on TODO.md")


def test_coverage_marks_what_was_not_reached(visit, clean):
    page = visit(as_html(attrs.evolve(clean, findings=())))
    expect(page.get_by_text("There are no findings")).to_be_visible()
    page.get_by_role("link", name="Coverage").click()
    expect(page.get_by_role("heading", name="Points")).to_contain_text("0 of 3 covered")
    for name in ("reopen", "lost-update"):
        expect(page.get_by_role("row", name=re.compile(f"^{name} "))).to_contain_text("none")
    expect(page.get_by_role("row", name="round-trip")).not_to_contain_text("none")


def test_a_run_with_no_walk(visit, clean):
    page = visit(as_html(attrs.evolve(clean, traces=(), findings=(), oracles={}, loop=())), "#walks/9/x/7")
    expect(page.get_by_text("No scenario was walked")).to_be_visible()
    for name in ("Mutations", "Coverage", "Findings"):
        page.get_by_role("link", name=name).click()
    expect(page.get_by_role("banner")).to_contain_text("Nothing was checked")


def test_the_comparison(visit, comparison):
    page = visit(as_html(comparison))
    for sort, oracle in (("new", "round-trip"), ("fixed", "json-contract"), ("unchanged", "determinism")):
        expect(page.locator(f"[data-sort={sort}]")).to_contain_text(oracle)
    page.locator("[data-sort=fixed] summary").first.click()
    expect(page.locator("[data-sort=fixed] dl").first).to_contain_text("expected")
    row = page.get_by_role("row", name="$.value").last
    expect(row.locator(".removed")).to_have_text('"Green"')
    expect(row.locator(".added")).to_have_text('"green"')
    row.get_by_role("link").click()
    expect(page.locator(".detail .stdout").first).to_contain_text('"green"')
    page.get_by_role("link", name="Findings").click()
    expect(page.locator(".group.new:visible")).to_have_count(1)


def test_engine_output_stays_text(visit, hostile):
    page = visit(as_html(hostile))
    expect(page.locator(".title").first).to_have_text(SHOWN)
    expect(page.locator("dd.verbatim").nth(2)).to_have_text(SHOWN)
    page.get_by_role("link", name="Walks").click()
    markup = SHOWN.partition(" \\x1b")[0]  # the classifier takes escapes out of what was printed
    for number, place, text in ((1, ".diff", SHOWN), (2, ".stderr", markup), (3, ".stdout", markup)):
        page.locator(f"#step-{number}").click()
        expect(page.locator(f".detail {place}").first).to_contain_text(text)
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_a_call_shows_its_env_stdin_and_cwd_as_text(visit, tmp_path):
    stdin = "<img src=x onerror=alert(1)>\n'it' </script>\n"
    line = r"""(cd sub && printf '<img src=x onerror=alert(1)>\n'"'"'it'"'"' </script>\n' | MODE=x say hi)"""
    step = saying("hi", "bye") | {"env": {"MODE": "x"}, "stdin": stdin, "cwd": "sub"}
    page = visit(as_html(planted.run(parrot(tmp_path, echo=[{"write": "sub/file", "text": ""}, step]))))
    expect(page.locator("dd.verbatim").first).to_have_text(line)
    page.get_by_role("link", name="Walks").click()
    expect(page.locator(".detail h3")).to_have_text(
        "(cd sub && printf '<img src=x onerror=alert…' | MODE=x say hi)"
    )
    assert page.locator(".detail .stdin").first.text_content() == stdin
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_ten_thousand_steps(visit, faulty):
    tasks = attrs.evolve(
        faulty.traces[1], steps=tuple(attrs.evolve(step, branches=()) for step in faulty.traces[1].steps)
    )
    run = long_run(attrs.evolve(faulty, traces=(tasks,), findings=()), 10_000)
    late = attrs.evolve(faulty.failed[0], scenario="tasks", step=8764, branch=())
    page = visit(as_html(attrs.evolve(run, findings=(late,))), "#walks/1/1")
    chosen = page.locator("[role=option][aria-selected=true]")
    for key, number in (("n", "8,765"), ("End", "10,000"), ("PageUp", "9,990")):
        page.get_by_role("listbox").press(key)
        expect(chosen.locator(".number")).to_have_text(number)
        expect(chosen).to_be_in_viewport()
    page.get_by_role("listbox").evaluate("list => list.scrollTop = list.scrollHeight / 2")
    page.locator("#step-5002").click()
    expect(page.get_by_role("article")).to_contain_text("Step 5,002")
    assert page.locator("*").count() < 1000


def brightness(page):
    return sum(map(int, re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))))


def test_light_and_dark(visit, faulty):
    page = visit(as_html(faulty))
    assert brightness(page) > 700
    page.emulate_media(color_scheme="dark")
    assert brightness(page) < 100
    page.get_by_role("button", name="Light or dark").click()
    assert brightness(page) > 700


def test_a_phone_needs_no_sideways_scrolling(visit, faulty):
    page = visit(as_html(faulty))
    page.set_viewport_size({"width": 375, "height": 700})
    for name in ("Walks", "Mutations", "Coverage", "Findings"):
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.get_by_role("link", name=name, exact=True)).to_have_attribute("aria-current", "page")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, name
