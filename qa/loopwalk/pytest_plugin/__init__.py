"""The pytest plugin's entry point. Every pytest run imports it, so it loads the rest only if [run] is set."""

import tomllib
from pathlib import Path

import pytest

_REPORTS = {"json": "JSON", "html": "a page", "junit": "JUnit XML, a case a step", "markdown": "Markdown"}
_SWITCHES = {
    "perturb": "Also vary each step: its arguments, its files, its timing and more.",
    "no-baseline": "Ignore held/, so that known findings fail too.",
    "no-cache": "Reuse no result from an earlier run.",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("loopwalk", "the loopwalk lane, which `-m qa` selects")
    for name, form in _REPORTS.items():
        group.addoption(f"--loopwalk-{name}", metavar="FILE", help=f"Write the lane's report as {form}.")
    group.addoption("--loopwalk-engine", metavar="PATH", help="Test a local build of the engine.")
    for name, doc in _SWITCHES.items():
        group.addoption(f"--loopwalk-{name}", action="store_true", help=doc)


def pytest_configure(config: pytest.Config) -> None:
    here = config.invocation_params.dir
    if path := _settings_with_run(here if here.is_relative_to(config.rootpath) else config.rootpath):
        from loopwalk.pytest_plugin.selection import turn_on

        if turn_on(config, path):
            return
    for name in (*_REPORTS, "engine", *_SWITCHES):
        if config.getoption(f"--loopwalk-{name}"):
            raise pytest.UsageError(
                f"--loopwalk-{name}: this project has no lane. Set `target` under [run] in loopwalk.toml."
            )


def _settings_with_run(start: Path) -> Path | None:
    """The search of settings.find_settings, without its imports."""
    for folder in (start, *start.parents):
        for path, place in (
            (folder / "loopwalk.toml", ()),
            (folder / "pyproject.toml", ("tool", "loopwalk")),
        ):
            try:
                content = path.read_bytes()
                table = (
                    tomllib.loads(content.decode("utf-8-sig")) if b"loopwalk" in content or not place else {}
                )
                for key in place:
                    table = table[key]
                return path if "run" in table else None
            except (OSError, KeyError, TypeError):
                continue
            except ValueError:  # the real reader knows more encodings, and explains an error
                if ".".join((*place, "run")).encode() in content.replace(b"\0", b""):
                    return path
                if not place:
                    return None
        if (folder / ".git").exists():
            break
    return None
