"""GSD's fixtures and shared steps, read as files: no engine is needed."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from loopwalk.scenario.templates import read_fixture

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "fixtures" / "gsd"
TARGET = ROOT / "scenarios" / "gsd"
NAMES = sorted(path.relative_to(FIXTURES).as_posix() for path in FIXTURES.rglob("*") if path.is_file())


def read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def with_shared(steps: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for step in steps:
        yield step
        if "use" in step:
            yield from with_shared(read(TARGET / f"{step['use']}.toml")["steps"])


@cache
def reachable_steps() -> list[dict[str, Any]]:
    agent = read(TARGET / "target" / "agent.toml")
    starts = [*map(read, TARGET.glob("*.toml")), *agent["seeds"].values(), *agent["moves"].values()]
    return [step for start in starts for step in with_shared(start.get("steps", []))]


@pytest.mark.parametrize("name", NAMES)
def test_a_fixture_states_its_provenance_and_does_not_write_it(name: str) -> None:
    fixture = read_fixture(FIXTURES / name)
    assert fixture.provenance in ("template", "grammar")
    assert "provenance:" not in fixture.template


def test_the_fixtures_are_exactly_those_that_are_used() -> None:
    assert sorted({step["fixture"] for step in reachable_steps() if "fixture" in step}) == NAMES


def test_rejected_fixtures_name_the_rule_that_they_break() -> None:
    rejected = {step["fixture"] for step in reachable_steps() if step.get("rejected")}
    assert {read_fixture(FIXTURES / name).provenance for name in rejected} == {"grammar"}


def test_every_part_is_used() -> None:
    used = {step["use"] for step in reachable_steps() if "use" in step}
    assert used == {f"parts/{path.stem}" for path in TARGET.glob("parts/*.toml")}


def test_a_seed_varies_only_what_the_garden_knows_and_starts_from_its_defaults() -> None:
    defaults = read(TARGET / "parts" / "garden.toml")["vars"]
    for name, seed in read(TARGET / "target" / "agent.toml")["seeds"].items():
        if seed["steps"][0].get("use") == "parts/garden":
            usual = {key: choices[0] for key, choices in seed["vary"].items()}
            assert usual == {key: defaults.get(key) for key in usual}, name
