"""The scenarios of a comparison, as each of its two releases can take them."""

from collections.abc import Sequence
from pathlib import Path

from loopwalk.errors import InputError
from loopwalk.model.step import ScenarioFile
from loopwalk.runner.bench import Bench
from loopwalk.scenario.find import find_scenarios, scenario_files
from loopwalk.scenario.plan import Scenario


def scenarios_for(old: Bench, new: Bench, names: Sequence[str]) -> tuple[list[Scenario], list[Scenario]]:
    """One that only one release can load is `not_run` for the other. One that neither can is an error."""
    theirs = scenario_files(old.engine.target)
    ours = find_scenarios(new.engine.target, names)
    if not ours:
        raise InputError(f"{new.engine.target.folder}: there is no scenario to compare. Add one.")
    named = scenario_files(new.engine.target).values()
    pairs = []
    errors: list[str] = []
    for path in ours:
        pair = _loaded(old, theirs.get(path.stem, path) if path in named else path), _loaded(new, path)
        if isinstance(pair[0], InputError) and isinstance(pair[1], InputError):
            errors += pair[1].errors
        pairs.append([side if isinstance(side, Scenario) else _not_run(path, side) for side in pair])
    if len(stems := [path.stem for path in ours]) > len(set(stems)):
        errors.append(f"two scenarios are named {max(stems, key=stems.count)}. Rename one.")
    if errors:
        raise InputError(*dict.fromkeys(errors))
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def _loaded(bench: Bench, path: Path) -> Scenario | InputError:
    try:
        return bench.loader().load([path])[0]
    except InputError as error:
        return error


def _not_run(path: Path, error: InputError) -> Scenario:
    return Scenario(path.stem, ScenarioFile(), (), path, not_run=error.errors[0])
