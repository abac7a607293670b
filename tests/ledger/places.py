"""What other people can do to a ledger's comments, behind loopwalk's back."""

import json
from pathlib import Path
from typing import Protocol


class Place(Protocol):
    address: str
    issue: int

    def add(self, text: str) -> int: ...
    def edit(self, comment: int, text: str) -> None: ...
    def delete(self, comment: int) -> None: ...
    def texts(self) -> dict[int, str]: ...
    def spoil(self) -> None:
        """Make the next listing fail."""


class FolderPlace:
    issue = 0

    def __init__(self, path: Path):
        path.mkdir()
        self.path = path
        self.address = str(path)

    def add(self, text):
        comment = max(self.texts(), default=0) + 1
        self.edit(comment, text)
        return comment

    def edit(self, comment, text):
        (self.path / f"{comment}.md").write_bytes(text.encode())

    def delete(self, comment):
        (self.path / f"{comment}.md").unlink()

    def texts(self):
        return dict(sorted((int(file.stem), file.read_bytes().decode()) for file in self.path.glob("*.md")))

    def spoil(self):
        (self.path / "99.md").symlink_to("nowhere")


def header(ordinal, kind="phase-outcome", skill="qa"):
    return f"<!-- {kind}:v1 id=PO-57-{ordinal} skill={skill} -->"


def unsealed(ordinal, body=None, **naming):
    """A record as another tool would write it: no stamp and no digest."""
    fence = json.dumps({"old": ordinal} if body is None else body)
    return f"{header(ordinal, **naming)}\nA summary.\n\n```json\n{fence}\n```\n"


def run_body(*groups, **fields):
    totals = {"scenarios": 2, "steps": 9, "calls": 30, "violations": len(groups), "smells": 0, "held": 0}
    return {
        "target": "gsd",
        "release": "1.8.0",
        "verdict": "failed" if groups else "passed",
        "totals": totals,
        "groups": list(groups),
        "started": "2026-03-01T10:00:00Z",
        "seconds": 4.5,
        **fields,
    }


def group(name, **fields):
    return {"group": name, "oracle": "crash", "severity": "violation", "title": name, "held": False, **fields}
