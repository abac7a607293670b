import io
import os
import re
from pathlib import Path

import attrs
import pytest
from rich.cells import cell_len

import planted
from loopwalk.model.finding import Doubt
from loopwalk.model.run import Exploration, Stale
from loopwalk.report.summary import summarize
from loopwalk.report.terminal import Screen, show, terminal_text
from loopwalk.store.record import load_run
from loopwalk.triage.compare_runs import compare
from report.runs import SHOWN, flat, parrot, saying

SAMPLES = Path(__file__).parent / "samples"


def test_the_summary_of_the_frozen_run():
    assert terminal_text(load_run(SAMPLES / "report-1.json")) == (SAMPLES / "summary.txt").read_text()


def test_only_new_violations_are_shown_in_full(faulty):
    held, provoked, new, smell = (group.example for group in faulty.groups[:3] + faulty.groups[-1:])
    findings = (
        attrs.evolve(held, held=True, reason="known"),
        attrs.evolve(provoked, provoked=True),
        new,
        smell,
    )
    run = attrs.evolve(faulty, findings=findings)
    text = terminal_text(run)
    assert re.findall(r"loopwalk replay (\w+)", text) == [new.group]
    for heading, finding in (("Held", held), ("Provoked on purpose", provoked), ("Smells", smell)):
        assert f"{heading} (1) {finding.group} {finding.title}" in flat(text)
    assert text.splitlines()[-1] == "FAILED: 1 new violation, 1 held, 1 provoked, 1 smell"
    assert terminal_text(run, full=True).count("loopwalk replay") == 4
    assert "held known" in flat(terminal_text(run, full=True))


def test_a_run_that_was_not_saved_offers_no_replay(faulty):
    unsaved = attrs.evolve(faulty, findings=(attrs.evolve(faulty.failed[0], repro=None),))
    assert "replay" not in terminal_text(unsaved)


def test_a_flood_of_findings_is_cut_short(faulty):
    smells = [attrs.evolve(faulty.smells[0], group=f"s{n}", title=f"Smell {n}") for n in range(40)]
    failures = [attrs.evolve(faulty.failed[0], group=f"v{n}", title=f"Fault {n}") for n in range(40)]
    run = attrs.evolve(faulty, findings=(*smells, *failures))
    text = terminal_text(run)
    assert (text.count("Smell "), text.count("Fault "), text.count("loopwalk replay")) == (10, 40, 25)
    assert "and 30 more; `loopwalk report --all` shows them" in text
    assert terminal_text(run, full=True).count("loopwalk replay") == 80


def test_what_is_said_besides_findings(clean):
    far = "/a folder" * 12
    trace = clean.traces[0]
    run = attrs.evolve(
        clean,
        traces=(
            attrs.evolve(trace, kept=far),
            attrs.evolve(trace, name="old", steps=(), not_run="needs 2.0"),
        ),
        doubts=(
            *(Doubt("settings", step, "no answer", "agreement") for step in range(3)),
            Doubt("settings", 4, "the disk is full", blocking=True),
            *(Doubt("", 0, f"held/{n}.toml is empty", "baseline") for n in range(20)),
        ),
        stale=(Stale("abc", "It was lost", "held/a.toml"),),
        totals=attrs.evolve(clean.totals, reused=2, shared=0),
    )
    text = terminal_text(run)
    assert f"  settings: {far}\n" in text
    assert text.count(".toml is empty") == 20
    for phrase in (
        "Inconclusive checks blocking settings, step 5: the disk is full",
        "settings, step 1: agreement: no answer (and at 2 more steps)",
        "Held, but no longer seen abc It was lost",
        "Not run old: needs 2.0",
        "points 0 of 3 covered",
        "none by ",
        "reused 2 scenarios from the cache",
    ):
        assert phrase in flat(text)
    assert text.endswith("INCONCLUSIVE: some checks were inconclusive\n")


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        pytest.param({}, "PASSED: no new violation", id="passed"),
        pytest.param({"oracles": {}}, "INCONCLUSIVE: nothing was checked", id="no checks"),
        pytest.param({"interrupted": True}, "INCONCLUSIVE: interrupted", id="interrupted"),
    ],
)
def test_the_verdict_is_last(clean, change, verdict):
    assert terminal_text(attrs.evolve(clean, findings=(), **change)).splitlines()[-1] == verdict


def test_an_exploration_tells_its_coverage(clean):
    run = attrs.evolve(clean, mode="explore", exploration=Exploration(7, 1200, 30, 45, 3, ("done",), {}))
    text = flat(terminal_text(run))
    for phrase in ("from seed 7", "30 of 45 commands", "never succeeded: done", "1,200 generated steps"):
        assert phrase in text


def test_mutations_that_did_nothing_are_named(tmp_path):
    folder = planted.target(tmp_path)
    steps = {
        "harmless": [{"mutate": "bom", "files": "TODO.md"}],
        "idle": [{"mutate": "truncate-frontmatter", "files": "TODO.md"}],
        "telling": [{"mutate": "empty", "files": "TODO.md"}],
    }
    names = [planted.scenario(folder, name, "add one", *more, "list") for name, more in steps.items()]
    text = flat(terminal_text(planted.run(folder, *names)))
    assert "changed no file, so tested nothing: truncate-frontmatter in idle mutations" in text
    assert "changed no answer: bom reused" in text


@pytest.mark.parametrize("width", [40, 80])
def test_no_line_is_too_wide(tmp_path, faulty, comparison, width):
    wide = planted.run(parrot(tmp_path, wide=[saying("水" * 100 + "x" * 300, "never")]))
    texts = [terminal_text(run, width=width) for run in (wide, faulty)]
    shown = "".join([*texts, Screen(width).text(summarize(comparison))])
    lines = re.sub(r"(?ms)^env -i .*?^END$", "", shown).splitlines()  # what is to be pasted is never wrapped
    assert "水" in texts[0]
    assert [line for line in lines if cell_len(line) > width and "loopwalk replay" not in line] == []


def test_engine_output_cannot_steer_the_terminal(hostile):
    text = terminal_text(hostile, width=400)
    assert f"  seen      {SHOWN}\n" in text
    assert not re.search("[\x00-\x09\x0b-\x1f]", text)
    assert (
        re.sub(r"\x1b\[[\d;]+m", "", coloured := terminal_text(hostile, width=400, color=True))
        == text
        != coloured
    )


@pytest.mark.parametrize(
    ("terminal", "env", "color"),
    [
        pytest.param(True, {}, True, id="terminal"),
        pytest.param(True, {"NO_COLOR": "1"}, False, id="NO_COLOR"),
        pytest.param(True, {"TERM": "dumb"}, False, id="dumb terminal"),
        pytest.param(False, {}, False, id="pipe"),
        pytest.param(False, {"FORCE_COLOR": "1"}, True, id="pipe with FORCE_COLOR"),
        pytest.param(False, {"FORCE_COLOR": "1", "NO_COLOR": "1"}, False, id="NO_COLOR beats FORCE_COLOR"),
    ],
)
def test_colour_follows_the_stream_and_the_environment(monkeypatch, terminal, env, color):
    for name, value in ({"TERM": "xterm"} | env).items():
        monkeypatch.setenv(name, value)
    ends = os.openpty() if terminal else os.pipe()
    with open(ends[0], "rb"), open(ends[1], "w") as stream:
        screen = Screen.of(stream)
    assert screen.color == color
    assert terminal or screen.width == 80


def test_a_narrow_encoding_and_a_closed_pipe_are_borne():
    stream = io.TextIOWrapper(io.BytesIO(), "ascii")
    show("old → new", stream)
    assert stream.buffer.getvalue() == b"old \\u2192 new"
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        show("unheard", pipe)
        assert os.write(writer, b"and later") == 9


def test_a_comparison_lists_findings_and_then_changes(comparison):
    text = flat(Screen().text(summarize(comparison)))
    [new], [fixed] = comparison.failed, comparison.fixed_groups[:1]
    assert re.findall(r"loopwalk replay (\w+)", text) == [new.id]
    places = [
        text.index(part)
        for part in (new.example.title, "Fixed (", fixed.example.title, "Unchanged (", "Changed: `get`")
    ]
    assert places == sorted(places)
    assert '$.value: "Green" → "green"' in text
    assert re.search(r"FAILED: 1 new violation, \d fixed, \d+ changes? of behaviour in \d commands?$", text)


def test_a_release_compared_with_itself(clean):
    assert Screen().text(summarize(compare(clean, clean))).endswith("PASSED: no difference\n")
