"""The page keeps the reader's place, agrees with the other reports, and works on a phone."""

import json
import re

import pytest
from playwright.sync_api import expect

import planted
from loopwalk.report.page import as_html
from loopwalk.report.terminal import terminal_text
from loopwalk.store.record import as_json
from report.runs import flat, parrot
from report.test_page import brightness, clipboard, group_of
from report.test_shell_lines import pasted

pytestmark = [pytest.mark.qa, pytest.mark.xdist_group("browser")]

PHONE = {"width": 390, "height": 700}


@pytest.mark.parametrize("name", ["faulty", "explored"])
def test_the_page_the_terminal_and_the_json_agree(visit, request, name):
    run = request.getfixturevalue(name)
    data, text = json.loads(as_json(run)), flat(terminal_text(run, width=110))
    page = visit(as_html(run))
    assert page.locator(".group .aside code").all_inner_texts() == [
        group["group"] for group in data["groups"]
    ]
    for group in data["groups"]:
        assert group["group"] in text
        assert (
            f"{group['count']} occurrences" in page.locator(f"[data-group='{group['group']}']").inner_text()
        ) == (group["count"] > 1)
    assert f"{data['totals']['calls']:,} engine calls" in text
    expect(page.get_by_role("banner")).to_contain_text(f"{data['totals']['calls']:,} engine calls")

    page.get_by_role("link", name="Coverage").click()
    for heading in ("Commands", "Oracles"):
        assert flat(page.get_by_role("heading", name=heading).inner_text()).lower() in text
    for command, use in data["coverage"]["commands"].items():
        row = page.locator("tr", has=page.locator("code", has_text=re.compile(f"^{command}$")))
        expect(row.locator("[data-heading=Calls]")).to_have_text(
            f"{use['calls']:,}" if use.get("calls") else "none"
        )

    grid = data["coverage"]["mutations"]
    page.get_by_role("link", name="Mutations").click()
    for effect in ("same", "changed", "smell", "violation"):
        count = sum(list(row.values()).count(effect) for row in grid.values())
        expect(page.locator(f".grid .cell.{effect}")).to_have_count(count)
    cells = len(grid) * len(data["coverage"]["commands"])
    expect(page.locator(".grid .never")).to_have_count(cells - sum(map(len, grid.values())))


def test_coverage_shows_faults_laws_what_is_off_and_what_was_never_tried(visit, tmp_path):
    folder = planted.target(tmp_path, more='[oracles.determinism]\nseverity = "off"\nreason = "too slow"')
    run = planted.run(
        folder, planted.scenario(folder, "short", "set colour green"), perturb=["kills", "frame"]
    )
    page = visit(as_html(run), "#coverage")
    row = page.get_by_role("row", name=re.compile("^set "))
    expect(row.locator("[data-heading=Kills]")).to_have_text(re.compile("^[1-9]"))
    expect(row).to_contain_text("read-back")
    expect(page.get_by_role("row", name="determinism")).to_contain_text(re.compile("off.*too slow"))
    never = flat(page.locator("section", has_text="Never tried").inner_text())
    assert re.search("commands .*reopen.* with a failed write .*set.* mutations .*crlf.* upgrades", never)


def test_back_and_reload_keep_the_place(visit, faulty):
    page, group = visit(as_html(faulty)), faulty.groups[2]
    page.set_viewport_size({"width": 900, "height": 400})
    card = page.locator(f"[data-group='{group.id}']")
    page.get_by_role("button", name="Light or dark").click()
    page.get_by_role("checkbox", name="Smells").uncheck()
    page.get_by_label("Search findings").fill("planted")
    card.locator("summary").first.click()
    assert f"#findings/{group.id}?" in page.url
    card.locator("dd a").scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    card.locator("dd a").click()
    expect(page.get_by_role("listbox")).to_be_visible()
    for move in (page.go_back, page.reload):
        move()
        expect(card.locator("dd a")).to_be_in_viewport()
        assert page.evaluate("scrollY") == place > 400
        expect(page.get_by_role("checkbox", name="Smells")).not_to_be_checked()
        expect(page.get_by_label("Search findings")).to_have_value("planted")
        assert brightness(page) < 100


def test_searching_for_a_step_a_grade_or_a_pasted_command(visit, faulty):
    page, lowered = visit(as_html(faulty)), group_of(faulty, "round-trip")
    cards, search = page.locator(".group:visible .aside code"), page.get_by_label("Search findings")
    for query in (f"loopwalk replay {lowered.id}", "planted set colour 'Green'", lowered.example.title):
        search.fill(query)
        expect(page.locator(f"[data-group='{lowered.id}']")).to_be_visible()
        assert cards.count() < len(faulty.groups)
    search.fill("smell")
    expect(cards).to_have_text([finding.group for finding in faulty.smells[:1]])
    search.fill("step 2")
    expect(cards).to_have_text(
        [group.id for group in faulty.groups if any(one.step == 1 for one in group.findings)]
    )


def test_a_page_sent_on_alone_gives_lines_and_a_scenario_that_work(visit, tmp_path):
    folder = parrot(tmp_path, echo=[{"run": ["say", "hello"], "expect": {"stdout": "bye"}}])
    page = visit(as_html(planted.run(folder)))
    expect(page.locator(".group").first).to_contain_text("loopwalk replay repro.toml TARGET")
    page.get_by_role("button", name="Copy shell lines").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert pasted(clipboard(page), ENGINE=str(folder / "parrot.sh")) == "hello\n"


def test_a_step_shows_its_line_break_no_extra_line_and_the_call_that_failed(visit, tmp_path):
    script = """case $1 in add) echo "$2" > list ;;
list) [ "$(wc -l < list)" = 1 ] ||
  { printf 'Traceback (most recent call last):\\nKeyError: 1\\n' >&2; exit 1; }; cat list ;; esac"""
    declared = """[commands.add]\nrun = "add {text}"\neffect = "write"
reads_back = [{ read = "list", select = "stdout", value = "{text}", test = "contains" }]
[commands.list]\neffect = "read\""""
    run = planted.walk_script(tmp_path, script, declared, "add one", {"run": ["add", "a\nb"]})
    page = visit(as_html(run), "#walks/1/1")
    expect(page.locator(".detail .diff .added")).to_have_text(["+one"])
    page.get_by_role("link", name="Findings").click()
    page.locator(f"[data-group='{group_of(run, 'crash').id}']").evaluate("card => card.open = true")
    page.locator(f"[data-group='{group_of(run, 'crash').id}'] dd a").click()
    expect(page.locator(".detail h3")).to_have_text("add 'a\\nb'")
    expect(page.locator(".blamed .stderr")).to_contain_text("KeyError")


def test_the_timeline_takes_the_keys_and_the_chosen_row_comes_into_view(visit, faulty):
    page = visit(as_html(faulty), "#walks/2")
    page.set_viewport_size({"width": 900, "height": 420})
    timeline, chosen = page.get_by_role("group", name="Timeline"), page.locator("[aria-selected=true]")
    for key, number in (("Home", 1), ("ArrowRight", 2), ("End", len(faulty.traces[1].steps))):
        timeline.press(key)
        expect(chosen.locator(".number")).to_have_text(str(number))
        expect(chosen).to_be_in_viewport()
        expect(timeline).to_be_focused()


def test_a_comparison_calls_nothing_held_that_nobody_held(visit, comparison):
    page = visit(as_html(comparison), "#findings")
    expect(page.get_by_role("heading", name="Not shown to be new")).to_be_visible()
    assert not re.search("(?i)held|not digested", page.locator("body").inner_text())


def test_on_a_phone_no_word_is_split_and_a_link_lands_on_its_call(visit, faulty, comparison):
    group = group_of(faulty, "collateral")
    page = visit(as_html(faulty), f"#findings/{group.id}")
    page.set_viewport_size(PHONE)
    assert all(name.bounding_box()["height"] < 25 for name in page.locator(".aside span:visible").all())
    page.locator(f"[data-group='{group.id}'] dd a").click()
    expect(page.locator(".chosen .finding").first).to_be_in_viewport()
    page.get_by_role("link", name="Coverage").click()
    assert all(name.bounding_box()["height"] < 25 for name in page.locator(".whole").all())
    page.goto("about:blank")
    page = visit(as_html(comparison))
    new = page.locator("[data-heading=New] .added").first.bounding_box()
    assert new["x"] + new["width"] <= 390 >= page.evaluate("document.documentElement.scrollWidth")
