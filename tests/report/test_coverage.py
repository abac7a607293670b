"""The counts of what a run tried are true, and the same wherever they are shown."""

import json

import attrs

import planted
from loopwalk.judge.coverage import coverage_of
from loopwalk.report.terminal import terminal_text
from loopwalk.store.merge import merged
from loopwalk.store.record import as_json
from report.runs import flat


def effects(run):
    return {
        name: {command: cell.effect for command, cell in row.items()}
        for name, row in coverage_of(run).grid.items()
    }


def test_the_grid_blames_only_the_mutation_that_mattered(faulty):
    grid = effects(faulty)
    assert "violation" in grid["crlf"].values()
    assert set(grid["bom"].values()) == {"same"}
    assert (grid["canary-comment"]["add"], grid["canary-prose"]["add"]) == ("violation", "same")
    assert grid["bom"]["about"] == "same"  # its smell has nothing to do with the mutation


def test_commands_that_were_never_called_are_counted_too(clean):
    uses = coverage_of(clean).commands
    assert (uses["done"].calls, uses["done"].declared) == (0, True)
    assert uses["get"].calls == uses["get"].answered >= 2


def test_a_crash_under_a_mutation_counts_although_a_plain_call_has_it_too(tmp_path):
    script = (
        'grep -q "$2" bed.md || { printf "Traceback (most recent call last):\\nKeyError: 1\\n" >&2; exit 1; }'
    )
    bed, cut = {"write": "bed.md", "text": "kale\n" * 9 + "leek\n"}, {"mutate": "truncate", "files": "bed.md"}
    declared = '[commands.show]\nrun = "show {name}"\neffect = "read"'
    run = planted.walk_script(tmp_path, script, declared, bed, "show okra", cut, "show leek")
    assert len({finding.fingerprint for finding in run.failed}) == 1 < len(run.failed)
    assert effects(run) == {"truncate": {"show": "violation"}}
    assert "`show` crashes with KeyError when bed.md is cut short" in [found.title for found in run.failed]


def test_an_exploration_counts_the_walks_that_found_nothing(explored):
    coverage, kept = coverage_of(explored), attrs.evolve(explored, exploration=None)
    answered = {name for name, use in coverage.commands.items() if use.answered}
    assert len(answered) > 2 * sum(bool(use.answered) for use in coverage_of(kept).commands.values())
    assert set(explored.exploration.never_succeeded).isdisjoint(answered)
    assert f"commands {len(answered)} of {len(coverage.commands)} answered" in flat(terminal_text(explored))
    stored = json.loads(as_json(explored))["coverage"]
    assert {name for name, use in stored["commands"].items() if use.get("answered")} == answered
    assert stored["mutations"] == effects(explored)


def test_the_counts_of_shards_add_up(explored):
    both = merged([attrs.evolve(explored, shard=(number, 2)) for number in (1, 2)])
    assert coverage_of(both).commands["add"].calls == 2 * coverage_of(explored).commands["add"].calls > 0


def test_an_oracle_that_is_off_is_named(tmp_path):
    folder = planted.target(tmp_path, more='[oracles.determinism]\nseverity = "off"\nreason = "too slow"')
    assert "turned off by the target: determinism" in flat(terminal_text(planted.run(folder, "settings")))


def test_the_loop_is_shown_by_the_names_of_its_steps(faulty):
    assert flat(terminal_text(faulty)).partition("The loop ")[2].startswith("plan ")


def test_a_cell_is_a_smell_if_that_is_all_that_its_mutation_led_to(tmp_path):
    script = 'grep -q "$2" bed.db || { echo "KeyError: 1" >&2; exit 1; }'
    steps = (
        {"write": "bed.db", "text": "kale\n"},
        "show okra",
        {"mutate": "empty", "files": "bed.db"},
        "show kale",
    )
    run = planted.walk_script(tmp_path, script, '[files.store]\nglob = "bed.db"\nprivate = true', *steps)
    assert [finding.fails for finding in run.groups[0].findings] == [True, False]
    assert effects(run) == {"empty": {"show": "smell"}}
