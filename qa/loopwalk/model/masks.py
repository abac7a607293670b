"""Hiding what a target says may vary, so that the rest can be compared whole."""

import copy
import re
from collections.abc import Iterable
from typing import Any

import attrs

from loopwalk.model.filters import as_text
from loopwalk.model.selectors import jsonpath, regex
from loopwalk.model.target import Mask, TargetSpec

MASKED = "<masked>"


class Masker:
    def __init__(self, masks: Iterable[Mask]) -> None:
        self._all = list(masks)
        masks = [mask for mask in self._all if not mask.commands]
        self._selects = [(jsonpath(mask.select), mask.unordered) for mask in masks if mask.select]
        self._patterns = [(regex(mask.pattern), mask.rename) for mask in masks if mask.pattern]

    @classmethod
    def of(cls, spec: TargetSpec, *, twins: bool = False) -> "Masker":
        return cls(mask for mask in spec.masks.values() if twins or not mask.twins_only)

    def for_command(self, name: str) -> "Masker":
        """With the masks that are for this command's answers alone."""
        own = [attrs.evolve(mask, commands=()) for mask in self._all if name in mask.commands]
        return Masker([*self._all, *own]) if own else self

    def text(self, text: str, names: dict[str, str] | None = None) -> str:
        """With `names`, ids are numbered in order of appearance, so that mixing two up still shows."""

        def renamed(found: re.Match[str]) -> str:
            return MASKED if names is None else names.setdefault(found[0], f"<id {len(names) + 1}>")

        for pattern, rename in self._patterns:
            text = pattern.sub(renamed if rename else MASKED, text)
        return text

    def value(self, value: Any) -> Any:
        holder = [copy.deepcopy(value) if self._selects else value]
        for query, unordered in self._selects:
            # Deepest first, so that a node is still there when its turn comes.
            for node in sorted(query.find(holder[0]), key=lambda node: -len(node.location)):
                parent: Any = holder
                *route, last = (0, *node.location)
                for part in route:
                    parent = parent[part]
                if not unordered:
                    parent[last] = MASKED
                elif isinstance(parent[last], list):
                    parent[last].sort(key=lambda item: self.text(as_text(item)))
        return self._strings(holder[0], {}) if self._patterns else holder[0]

    def _strings(self, value: Any, names: dict[str, str]) -> Any:
        if isinstance(value, dict):
            pairs = ((self.text(key, names), self._strings(inner, names)) for key, inner in value.items())
            return by_masked_key(pairs)
        if isinstance(value, list):
            return [self._strings(inner, names) for inner in value]
        return self.text(value, names) if isinstance(value, str) else value


def by_masked_key(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Keys that mask alike must neither hide one another nor pass for one key with a list."""
    groups: dict[str, list[Any]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return {
        key: {"alike": sorted(group, key=repr)} if group[1:] else group[0] for key, group in groups.items()
    }
