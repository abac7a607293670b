"""The small versioned JSON files that validate and the guard keep in git's folder."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from loopwalk.storage import write_atomic

FORMAT = 1


def load(path: Path, **shape: type) -> dict[str, Any] | None:
    """The record, or None if it is absent, damaged, of another format, or lacks a key of `shape`."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        return None
    return record if all(isinstance(record.get(key), kind) for key, kind in shape.items()) else None


def save(path: Path, record: Mapping[str, object], *, indent: int | None = None) -> None:
    write_atomic(path, json.dumps({"format": FORMAT, **record}, indent=indent) + "\n", mode=0o600)
