import re

import pytest

import planted
from loopwalk.errors import InputError
from loopwalk.target.load import bundled_names
from onboarding.driving import invoke


def section(printed, title):
    """Its rows by name, each on one line."""
    [block] = [block for block in printed.split("\n\n") if block.startswith(title)]
    rows = re.findall(r"^  (\S+) *(.*(?:\n   .*)*)", block, re.MULTILINE)
    return {name: " ".join(rest.split()) for name, rest in rows}


def listed(tmp_path, declarations="", release=""):
    (tmp_path / "target.toml").write_text(f'command = ["not-installed"]\n{declarations}')
    return invoke("list", f".{release}")


def test_the_bundled_targets_are_listed_with_the_projects_own(tmp_path):
    (tmp_path / "loopwalk.toml").write_text(f'[run]\ntarget = "{planted.target(tmp_path).name}"')
    printed = invoke("list")
    assert list(section(printed, "Bundled targets")) == bundled_names()
    assert "does not load" not in printed
    assert "2 scenarios A to-do list" in "".join(section(printed, "This project's").values())


def test_a_declaration_moves_its_oracle_from_off_to_on(tmp_path):
    bare = listed(tmp_path)
    off = section(bare, "Oracles that are off")
    assert off["soft-error-exit-zero"] == "errors.soft"
    assert section(bare, "Oracles that make only some")["fresh-checkout"] == "state.committed = true"
    assert "crash" in section(bare, "Oracles that are on")
    declared = listed(tmp_path, 'state.committed = true\nerrors.soft = ["$.failure"]')
    assert off.keys() - section(declared, "Oracles that are off").keys() == {"soft-error-exit-zero"}
    assert {"fresh-checkout", "soft-error-exit-zero"} <= section(declared, "Oracles that are on").keys()


def test_regrades_show_with_their_reasons_on_their_releases(tmp_path):
    regrades = (
        'oracles.crash = { severity = "off", reason = "Too noisy", releases = "<2" }\n'
        'oracles.determinism = { severity = "smell", reason = "It has a clock" }'
    )
    old, new = listed(tmp_path, regrades, "@1.0"), listed(tmp_path, regrades, "@2.0")
    assert "Too noisy" in section(old, "Oracles that are off")["crash"]
    assert re.match("smell .*It has a clock", section(old, "Oracles that are on")["determinism"])
    assert "crash" in section(new, "Oracles that are on")


def test_scenarios_and_mutations_are_shown_and_a_broken_scenario_is_named(tmp_path):
    (tmp_path / "good.toml").write_text('description = "Plain \\u001b[31m text"')
    (tmp_path / "bad.toml").write_text("stepz = []")
    printed = listed(
        tmp_path, 'files.notes = { glob = "*.md", keeps = ["encoding"] }\nmutations.own.from = "a"'
    )
    assert section(printed, "Scenarios")["good"] == r"Plain \x1b[31m text"
    assert "did you mean 'steps'" in section(printed, "Scenarios")["bad"]
    assert section(printed, "Mutations")["grammar"] == "own"
    assert section(printed, "Kinds of file")["notes"] == "promises encoding (2 mutations)"


def test_an_unknown_target_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'git'"):
        invoke("list", "gti")
