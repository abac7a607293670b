"""Deciding what pytest collects and selects in a project that has a lane."""

import re
from pathlib import Path

import pytest

from loopwalk.errors import InputError
from loopwalk.expressions import evaluate
from loopwalk.pytest_plugin.keys import LAST_FAILED, MARK
from loopwalk.runner.settings import RunSettings, run_settings
from loopwalk.text import printable


def turn_on(config: pytest.Config, path: Path) -> bool:
    """False if the settings in `path` name no target."""
    try:
        settings = run_settings(path.parent)
        if settings.target is None:
            return False
        config.addinivalue_line("markers", f"{MARK}: walks a real engine; left out unless -m names it")
        selection = Selection(config, path, settings)
        config.pluginmanager.register(selection, "loopwalk-selection")
        if not hasattr(config, "workerinput") and (selection.wants_lane or _asks_for_reports(config)):
            from loopwalk.pytest_plugin.reporter import Reporter

            reporter = Reporter(config, path, settings.target, contain=settings.contain)
            config.pluginmanager.register(reporter, "loopwalk-summary")
    except InputError as error:
        raise pytest.UsageError(*map(printable, error.errors)) from None
    return True


def _asks_for_reports(config: pytest.Config) -> bool:
    return any(config.getoption(f"--loopwalk-{name}") for name in ("json", "html", "junit", "markdown"))


class Selection:
    """What is marked `qa` runs only when -m names that mark, an argument names it, or --lf asks for it."""

    def __init__(self, config: pytest.Config, path: Path, settings: RunSettings) -> None:
        self._path, self._settings = path, settings
        expression: str = config.getoption("markexpr")
        self._mark_is_named = MARK in re.split(r"[\s()]+", expression)
        arguments = [argument.partition("::") for argument in config.args]
        places = [((config.invocation_params.dir / file).resolve(), test) for file, _, test in arguments]
        self._named = {place for place, test in places if test or place == path.resolve()}
        self._failed_last = _failed_last(config) if not self._mark_is_named else set()
        failed_files = {(config.rootpath / name.partition("::")[0]).resolve() for name in self._failed_last}
        self._lane_failed = path.resolve() in failed_files
        is_named = path.resolve() in self._named or (self._mark_is_named and _admits_mark(expression))
        self.wants_lane = is_named or self._lane_failed

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        config = session.config
        if self.wants_lane and config.args_source is not pytest.Config.ArgsSource.ARGS:
            config.args.append(str(self._path))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        # A lane that nobody asked for is not collected, so an error in the target stops no other test.
        if not self.wants_lane or file_path.name != self._path.name or not file_path.samefile(self._path):
            return None
        from loopwalk.pytest_plugin.items import Lane

        return Lane.from_parent(parent, path=file_path, settings=self._settings)

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        if self._mark_is_named:
            return
        files = self._named | ({self._path.resolve()} if self._lane_failed else set())
        marked = (
            item for item in items if item.get_closest_marker(MARK) and item.nodeid not in self._failed_last
        )
        if left_out := dict.fromkeys(item for item in marked if item.path.resolve() not in files):
            config.hook.pytest_deselected(items=list(left_out))
            items[:] = [item for item in items if item not in left_out]


def _failed_last(config: pytest.Config) -> set[str]:
    """Under --lf, the ids of what failed last time."""
    if not config.getoption("lf", False):
        return set()
    return set(config.cache.get(LAST_FAILED, {}))


def _admits_mark(expression: str) -> bool:
    try:
        return evaluate(expression, lambda name: name == MARK)
    except ValueError:  # pytest reports it
        return False
