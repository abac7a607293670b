"""Rules about the diff itself. They start no program."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from loopwalk.documents.convert import ShapeError, structure
from loopwalk.documents.names import MANIFEST
from loopwalk.errors import InputError
from loopwalk.settings import unchecked_settings
from loopwalk.validate.change import Change
from loopwalk.validate.config import Config, Rule
from loopwalk.validate.inventory import first_group
from loopwalk.validate.removed import removed
from loopwalk.validate.results import Result, Status, listed
from loopwalk.validate.scope import SETTINGS_FILES, matching

_DEFAULTS = (Rule("removed"), Rule("protected"))
_STRICTNESS = ("off", "warning", "failure")


@attrs.frozen(slots=False)
class Rules:
    change: Change
    config: Config

    def results(self) -> Iterator[Result]:
        for rule in self._in_force():
            headline, lines = self._apply(rule)
            if lines:
                status = Status.FAIL if rule.level == "failure" else Status.WARN
                yield Result("rule", rule.name or rule.kind, status, rule.message or headline, listed(lines))
            elif rule in self.config.rules:
                yield Result("rule", rule.name or rule.kind, Status.PASS)

    def _in_force(self) -> list[Rule]:
        """The base's protections still hold, or one edit could lift a protection and break it."""
        own = _with_defaults(self.config)
        inherited = [rule for rule in _with_defaults(self._old_config) if rule.kind == "protected"]
        rules: dict[object, Rule] = {}
        for number, rule in enumerate([*own, *(inherited if self._old_settings else [])]):
            key = rule.paths if rule.kind == "protected" else number
            rules[key] = max(rules.get(key, rule), rule, key=lambda rival: _STRICTNESS.index(rival.level))
        return [rule for rule in rules.values() if rule.level != "off"]

    def _apply(self, rule: Rule) -> tuple[str, list[str]]:
        change = self.change
        paths = matching(rule.paths or ("**",), change.files)
        match rule.kind:
            case "together":
                alone = [] if matching(rule.with_, change.files) else paths
                return f"changed without {' or '.join(rule.with_)}", alone
            case "listed":
                return f"added, but not named in {' or '.join(rule.in_)}", self._unlisted(rule, paths)
            case "added-line":
                if not rule.paths:  # the rule's own pattern is often a match
                    paths = [path for path in paths if path not in SETTINGS_FILES]
                found = [hit for hit in change.added_lines(paths) if re.search(rule.pattern, hit[2])]
                return f"an added line matches {rule.pattern}", [f"{p}:{n}: {s.strip()}" for p, n, s in found]
            case "removed":
                gone = removed(change, self.config, self._old_config, rule.pattern)
                return "the change takes these away", gone
            case "protected":
                edited = paths if rule.paths else self._settings_and_baseline()
                return "a protected path was edited", edited if change.base.commit else []

    def _unlisted(self, rule: Rule, paths: list[str]) -> list[str]:
        """Names are what `pattern` captures, or without one the names of new files."""
        change = self.change
        if rule.pattern:
            pattern = re.compile(rule.pattern, re.MULTILINE)
            old = {
                first_group(hit)
                for text in change.old_texts(paths).values()
                for hit in pattern.finditer(text)
            }
            new = {
                first_group(hit): path for path in paths for hit in pattern.finditer(change.new_text(path))
            }
            names = {name: path for name, path in new.items() if name not in old}
        else:
            added = [path for path in paths if path not in change.at_base and change.exists(path)]
            names = {posixpath.splitext(posixpath.basename(path))[0]: path for path in added}
        if not names:
            return []
        there = "\n".join(map(change.new_text, matching(rule.in_, change.on_disk)))
        return [
            f"{name} (added in {path})"
            for name, path in names.items()
            if not re.search(rf"(?<!\w)(?<!\w-){re.escape(name)}(?!-?\w)", there)
        ]

    def _settings_and_baseline(self) -> list[str]:
        change = self.change
        edited = [name for name in SETTINGS_FILES if name in change.files]
        new = _settings({name: change.new_text(name) for name in SETTINGS_FILES})
        # Of a pyproject.toml only our table is protected, and a first configuration weakens nothing.
        if new == self._old_settings or not self._old_settings:
            edited = [name for name in edited if name == "loopwalk.toml" and name in change.at_base]
        held = {path: re.match(r"(.*/)?held/", path) for path in change.files}
        targets = {path: f"{found[1] or ''}{MANIFEST}" for path, found in held.items() if found}
        return edited + [
            path
            for path, manifest in targets.items()
            if manifest in change.at_base or change.exists(manifest)
        ]

    @cached_property
    def _old_settings(self) -> dict[str, Any]:
        return _settings(self.change.old_texts(SETTINGS_FILES))

    @cached_property
    def _old_config(self) -> Config:
        with suppress(ShapeError):
            return structure(self._old_settings.get("validate", {}), Config)
        return Config()


def _with_defaults(config: Config) -> list[Rule]:
    replaced = {rule.kind for rule in config.rules if not rule.paths}
    return [*config.rules, *(rule for rule in _DEFAULTS if rule.kind not in replaced)]


def _settings(texts: dict[str, str]) -> dict[str, Any]:
    """Unchecked, so that the base's protections hold even if another of its sections is misspelt."""
    with suppress(InputError):
        if settings := unchecked_settings(Path(), lambda path: texts[path.name] or None):
            return settings.table
    return {}
