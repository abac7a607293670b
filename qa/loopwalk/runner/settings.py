"""The [run] section of a project's settings."""

from pathlib import Path

import attrs

from loopwalk.documents.convert import described
from loopwalk.documents.names import MANIFEST
from loopwalk.errors import InputError
from loopwalk.settings import find_settings
from loopwalk.target.load import bundled_names


@attrs.frozen
class RunSettings:
    target: str | None = described("The target to use when none is given. It also turns the pytest lane on.")
    scenarios: tuple[str, ...] = described("The scenarios of the pytest lane. By default, all.", ())
    perturb: bool = described("Perturb in the pytest lane.", False)
    explore_calls: int = described("Also explore in the pytest lane, for this many calls.", 0)
    explore_seed: int = described("The seed of that exploration.", 0)
    memory_mib: int = described("The memory budget of loopwalk and its children.", 4096)
    contain: bool = described("False runs the pytest lane as --no-contain does.", True)


def run_settings(start: Path) -> RunSettings:
    """A folder in `target` is taken from where the settings are."""
    if (settings := find_settings(start)) is None:
        return RunSettings()
    found = settings.section("run", RunSettings)
    for key in ("explore_calls", "memory_mib"):
        if getattr(found, key) < 0:
            raise InputError(settings.document.error((*settings.at, "run", key), "must not be negative"))
    if found.target and found.target.partition("@")[0] not in bundled_names():
        return attrs.evolve(found, target=str(settings.root / found.target))
    return found


def names_target(word: str) -> bool:
    names = (word, word.rpartition("@")[0] or word)
    return any(
        name in bundled_names() or Path(name).is_dir() or Path(name).name == MANIFEST for name in names
    )


def default_target() -> str | None:
    """The configured one, or else the working directory if it is a target."""
    return run_settings(Path.cwd()).target or ("." if Path(MANIFEST).is_file() else None)


def chosen_target(given: str | None) -> str:
    if (chosen := given or default_target()) is None:
        raise InputError(
            f"say which target: a folder with a {MANIFEST}, or one of {', '.join(bundled_names())}. "
            "To leave it out, set `target` under [run] in loopwalk.toml."
        )
    return chosen
