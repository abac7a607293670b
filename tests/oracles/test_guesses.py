"""A finding that rests on a guessed key is a smell that names the guess."""

import json
import tomllib

import pytest

import planted
from loopwalk.documents.write import toml_lines
from loopwalk.explore import Budget, explore
from loopwalk.runner.bench import Bench
from oracles import shelf
from oracles.test_faults import CASES, SHOWN_BY_THE_STEPS
from triage.front import loopwalk

WHY = "it was seen only once"
# For each fault: a key that its finding rests on.
RESTS_ON = {
    "miscounts": ("quantities", "tasks", "sources", 1, "select"),
    "drops-comments": ("files", "list", "keeps"),
    "drops-notes": ("commands", "add", "owns", "lines"),
    "conflict": ("conflicts", "unset settings", "when"),
    "random-answer": ("masks",),
    "random-file": ("files", "state", "volatile"),
    "crlf-blind": ("files", "list", "keeps"),
    "padded-id": ("types", "id", "spellings"),
    "odd-exit": ("exits", "error"),
    "error-exit-zero": ("errors", "envelope", "required"),
    "needs-empty-folder": ("state", "committed"),
    "reopen-does-nothing": ("commands", "reopen", "ensures", 0, "value"),
    "refusal-writes": ("files", "state", "glob"),
    "dry-run-writes": ("flags", "--dry-run", "effect"),
    "absent-id-writes": ("types", "id", "ids"),
    "claims-falsely": ("commands", "init", "changed"),
    "keeps-latest": ("inverses", "add and remove", "undo"),
    "broken-json": ("output",),
    "plain-error": ("errors", "envelope"),
    "counter-falls": ("counters", "tasks created", "select"),
    "read-writes": ("commands", "list", "effect"),
    "lowers-values": ("commands", "set", "reads_back"),
    "cuts-at-pipe": ("types", "text", "pattern"),
    "bad-route": ("routes", "advice", "allowed"),
    "soft-error": ("errors", "soft"),
    "over-100": ("values", "percentage", "max"),
    "ticks-twice": ("commands", "done", "repeatable"),
    "ticks-again-later": ("commands", "done", "undone_by"),
}


def guess(folder, *places):
    data = tomllib.loads((folder / "target.toml").read_text())
    for *tables, key in places:
        table = data
        for name in tables:
            table = table[name]
        table.setdefault("guessed", {})[key] = WHY
    (folder / "target.toml").write_text(toml_lines(data))


def walk(folder, fault):
    family = planted.FAULTS[fault].family
    families = [family] if family and fault not in SHOWN_BY_THE_STEPS else []
    return planted.run(folder, planted.scenario(folder, "short", *CASES[fault][0]), perturb=families)


@pytest.mark.parametrize("fault", RESTS_ON)
def test_a_guess_makes_its_finding_a_smell_with_the_same_id(tmp_path, fault):
    folder = planted.target(tmp_path, fault)
    firm = walk(folder, fault).groups[0].example
    guess(folder, RESTS_ON[fault])
    run = walk(folder, fault)
    [finding] = (group.example for group in run.groups)
    assert (run.status, finding.severity, finding.ids) == (0, "smell", firm.ids)
    [(place, why)] = finding.guesses.items()
    assert place.endswith(RESTS_ON[fault][-1]) and why == WHY and not firm.guesses


@pytest.mark.parametrize(
    ("fault", "others"),
    [
        ("crash", [("commands", "show", "run"), ("errors", "crash"), ("exits", "error"), ("output",)]),
        (
            "lowers-values",
            [("commands", "set", "repeatable"), ("commands", "add", "reads_back"), ("exits", "error")],
        ),
        ("lowers-values", [("commands", "set", "options")]),
        ("refusal-writes", [("state", "ignore"), ("commands", "done", "effect"), ("files", "list", "keeps")]),
    ],
)
def test_other_guesses_leave_it_a_violation(tmp_path, fault, others):
    guess(folder := planted.target(tmp_path, fault), *others)
    assert [finding.oracle for finding in walk(folder, fault).failed] == [planted.FAULTS[fault].oracle]


@pytest.mark.parametrize(("pattern", "status"), [("^[0-9a-f]{4}", 0), ("never printed", 1)])
def test_a_guessed_mask_counts_only_where_it_matches(tmp_path, pattern, status):
    mask = f'[masks.id]\npattern = "{pattern}"\nguessed.pattern = "{WHY}"'
    run = walk(planted.target(tmp_path, "random-answer", more=mask), "random-answer")
    assert (run.status, [finding.oracle for finding in run.findings]) == (status, ["determinism"])


def test_a_step_that_must_work_still_fails_when_the_exit_codes_are_a_guess(tmp_path):
    guess(folder := planted.target(tmp_path, "odd-exit"), ("exits", "error"))
    run = planted.run(folder, planted.scenario(folder, "short", {"run": ["about"]}))
    assert [finding.oracle for finding in run.failed] == ["expectation"]


def two_claims(first, second):
    claim = '{{ read = "show", select = "stdout", test = "contains", value = "{{text}}"{} }}'.format
    return f"""
types.text.examples = ["sow beans"]
[commands.add]
run = "add {{text}}"
effect = "write"
reads_back = [{claim(first)}, {claim(second)}]"""


GUESSED = f', guessed.test = "{WHY}"'


@pytest.mark.parametrize("claims", [(GUESSED, ""), ("", GUESSED)])
def test_a_guessed_claim_does_not_hide_a_confirmed_one(tmp_path, claims):
    folder = shelf.target(tmp_path, two_claims(*claims), "sed s/beans//")
    assert len(shelf.walk(folder, {"run": ["add", "sow beans"]}).failed) == 1


def test_explore_reports_a_violation_in_a_group_that_began_as_a_smell(tmp_path):
    """The confirmed claim applies only from the second note on."""
    later = """, guards = [{ read = "show", select = "stdout | match '\\n.'" }]"""
    folder = shelf.target(tmp_path, two_claims(GUESSED, later), "sed s/beans//")
    run = explore(Bench.open(str(folder)), Budget(calls=150, seed=1, jobs=1), tmp_path / "out")
    failed = [finding for finding in run.failed if finding.cause[0] == "plain words"]
    assert failed and not any(finding.guesses for finding in failed)


def test_every_report_names_the_guess(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    guess(folder := planted.target(tmp_path, "lowers-values"), ("commands", "set", "reads_back", 0, "select"))
    scenario = planted.scenario(folder, "short", "set owner Ash")
    printed = loopwalk("run", str(folder), scenario, "--json", "run.json", "--html", "run.html").out
    place = "commands.set.reads_back[0].select"
    for text in (" ".join(printed.split()), (tmp_path / "run.html").read_text()):
        assert f"`{place}` in target.toml is not confirmed: {WHY}" in text
    assert json.loads((tmp_path / "run.json").read_text())["findings"][0]["guesses"] == {place: WHY}
