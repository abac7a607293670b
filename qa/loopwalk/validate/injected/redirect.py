"""Copied to `sitecustomize`, so that each Python started on the base imports the base's code.

An editable install points at the checkout, through a path entry, an import hook or a tree of
links. Path entries are rewritten, and whatever any finder still finds there is looked up again
in the export.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import os
import sys
from typing import Any


class Redirect:
    def __init__(self, checkout: str, export: str, absent: list[str]) -> None:
        self.checkout, self.export, self.absent = checkout, export, set(absent)

    def relative(self, path: str) -> str | None:
        """The path from the checkout's root, if it is the project's own and not an installed package."""
        real = os.path.realpath(path)
        if not (real + os.sep).startswith(self.checkout + os.sep):
            return None
        inner = os.path.relpath(real, self.checkout)
        return None if "site-packages" in inner.split(os.sep) else inner

    def moved(self, path: str) -> str:
        inner = self.relative(path)
        if inner is None:
            return path
        there = os.path.normpath(os.path.join(self.export, inner))
        return there if os.path.exists(there) else path

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        # Only the later ones: a validation inside a validation has two of these, which would ask each other.
        finders = [
            finder
            for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]
            if hasattr(finder, "find_spec")
        ]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec is None or not spec.has_location or spec.origin is None:
            return spec
        if self.relative(spec.origin) in self.absent:
            raise ModuleNotFoundError(f"No module named {name!r} on the base", name=name)
        origin = self.moved(spec.origin)
        return spec if origin == spec.origin else importlib.util.spec_from_file_location(name, origin)


def _install() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    with open(os.path.join(here, "places.json"), encoding="utf-8") as stream:
        redirect = Redirect(**json.load(stream))
    sys.path[:] = [redirect.moved(entry) if entry else entry for entry in sys.path]
    sys.meta_path.insert(0, redirect)
    # This module hides the interpreter's own sitecustomize, which must still run.
    later = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if hidden and hidden.loader:
        hidden.loader.exec_module(importlib.util.module_from_spec(hidden))


if __name__ == "sitecustomize":
    _install()
