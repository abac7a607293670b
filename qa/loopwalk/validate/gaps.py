"""Ways in which a check could fail in the export although it passes on the real base."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from loopwalk.validate.change import Change
from loopwalk.validate.config import Check
from loopwalk.validate.export import Export
from loopwalk.validate.scope import matching

# What these describe is installed once, and the run on the base uses that installation too.
_DEPENDENCIES = (
    *("*requirements*.txt", "**/requirements/*.txt", "constraints*.txt", "pyproject.toml", "setup.py"),
    *("setup.cfg", "Pipfile", "Pipfile.lock", "poetry.lock", "pdm.lock", "uv.lock", "pylock*.toml"),
    *("environment.yml", "package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock"),
    *("pnpm-lock.yaml", "bun.lock*", "composer.json", "composer.lock"),
    *("!**/fixtures/**", "!**/testdata/**"),
)


def gaps(change: Change, check: Check, export: Export) -> Iterator[str]:
    yield from export.lacking
    for path in matching(_DEPENDENCIES, change.files):
        yield f"{path} changed, and the base would run with the dependencies that are installed now"
    words = [*export.command(check.run), *map(export.moved, check.env.values())]
    shared = "|".join(re.escape(f"/{name}") for name in export.shared) or "(?!)"
    if any(re.search(rf"{re.escape(str(export.checkout))}(?![\w.-]|{shared})", word) for word in words):
        yield "its command names this checkout, so it would run the changed code on the base too"
    if re.search(r"\bpython[\d.]* (?:-\w+ )*?-[bBOPqsSu]*[IE]", " ".join(words)):
        yield "Python with -I or -E may import the changed code on the base too"
    for name in export.shared:
        for entry in _leading_to_change(change, export.checkout / name):
            yield f"{entry.relative_to(export.checkout)} would give the base the changed code"


def _leading_to_change(change: Change, folder: Path) -> Iterator[Path]:
    """Workspace links, and copies of the project that pip installed."""
    root = change.repo.root
    for link in filter(Path.is_symlink, [*folder.glob("*"), *folder.glob("@*/*")]):
        target = Path(os.path.realpath(link))
        if target.is_relative_to(root) and any((root / path).is_relative_to(target) for path in change.files):
            yield link
    for record in folder.glob("lib/*/site-packages/*.dist-info/direct_url.json"):
        with suppress(OSError, ValueError, KeyError):
            origin = json.loads(record.read_bytes())
            ours = f"{origin['url']}/".startswith(f"{root.as_uri()}/")
            if ours and not origin.get("dir_info", {}).get("editable"):
                yield record.parent
