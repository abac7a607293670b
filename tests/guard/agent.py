"""A coding agent's side of the hooks, in process."""

import contextlib
import io
import json
import sys
from pathlib import Path
from unittest import mock

from loopwalk.guard.hook import run_hook


def hook(name: str, folder: Path, **event: object) -> dict[str, str]:
    text = json.dumps({"session_id": "one", "cwd": str(folder), **event})
    out = io.StringIO()
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(out),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode()))),
    ):
        assert run_hook(name) == 0
    return json.loads(out.getvalue() or "{}")


def start(checkout, **event: object) -> None:
    assert hook("turn-start", checkout.root, **event) == {}


def end(checkout, **event: object) -> dict[str, str]:
    return hook("turn-end", checkout.root, **event)


def blocks(checkout, **event: object) -> bool:
    return end(checkout, **event).get("decision") == "block"
