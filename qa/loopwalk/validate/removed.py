"""Finding the tests, scenarios and checks that a change takes away. A moved one is not among them."""

import posixpath
from collections import Counter
from collections.abc import Callable

from loopwalk.validate.change import Change, use_up
from loopwalk.validate.config import Config
from loopwalk.validate.inventory import (
    Item,
    is_pytest_file,
    scenarios_before_and_after,
    tests_before_and_after,
)
from loopwalk.validate.scope import matcher


def removed(change: Change, config: Config, old_config: Config, pattern: str) -> list[str]:
    checks = [
        [Item("", check.name, repr(check.run)) for check in version.checks]
        for version in (old_config, config)
    ]
    return [
        *_tests(change, config, old_config, pattern),
        *(f"scenario {scenario.path}" for scenario in _lost(*scenarios_before_and_after(change))),
        *(f"check {check.name}" for check in _lost(*checks)),
    ]


def _tests(change: Change, config: Config, old_config: Config, pattern: str) -> list[str]:
    is_test, was_test = matcher(config.tests), matcher(old_config.tests)
    # Rust keeps its tests among the sources.
    paths = [path for path in change.files if is_test(path) or was_test(path) or path.endswith(".rs")]
    old, new = tests_before_and_after(change, paths, pattern)
    # Moving a test to where pytest does not look takes it away just the same.
    collected = {test.name for test in old if is_pytest_file(test.path)}
    new = [t for t in new if is_pytest_file(t.path) or t.name not in collected or _stayed(t, old)]
    declaring = {test.path for test in old}
    opaque = [path for path in paths if path not in declaring and "test" in posixpath.basename(path).lower()]
    old_files = [_file(path, text) for path, text in change.old_texts(opaque).items() if text]
    new_files = [_file(path, change.new_text(path)) for path in paths if change.exists(path)]
    return [
        *(f"test {test.label}" for test in _lost(old, new)),
        *(f"test file {file.path}" for file in _lost(old_files, new_files) if file.name != "conftest.py"),
    ]


def _stayed(test: Item, old: list[Item]) -> bool:
    return any(earlier.label == test.label for earlier in old)


def _file(path: str, text: str) -> Item:
    return Item(path, posixpath.basename(path), text)


def _lost(old: list[Item], new: list[Item]) -> list[Item]:
    """Pair each old item with one new one: in the same place, else by body, else by name."""
    keys: list[Callable[[Item], str]] = [
        lambda item: item.label,
        lambda item: item.body,
        lambda item: item.name,
    ]
    for key in keys:
        old_keys, new_keys = Counter(map(key, old)), Counter(map(key, new))
        old = [item for item in old if not use_up(new_keys, key(item))]
        new = [item for item in new if not use_up(old_keys, key(item))]
    return old
