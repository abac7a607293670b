"""Changes of behaviour that are intended: the file that lists them, and the release notes that they make."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import attrs

from loopwalk.documents.convert import described, unstructure
from loopwalk.documents.read import read_document, read_text
from loopwalk.documents.write import toml_lines
from loopwalk.errors import InputError
from loopwalk.model.release_comparison import Comparison
from loopwalk.storage import write_atomic
from loopwalk.target.load import Target
from loopwalk.text import one_line, printable
from loopwalk.triage.entries import ACCEPTED, HELD

_FORMAT = 1


@attrs.frozen
class Accepted:
    ids: tuple[str, ...] = described(
        "The id of the change, and one for each other way in which it showed.", ()
    )
    command: str = described("The command that changed.", "")
    what: str = described("What changed, for readers.", "")
    since: str = described("The release that it was compared with.", "")
    reason: str = described("Why it is intended. It becomes a line of the release notes.", "")


@attrs.frozen
class AcceptedFile:
    format: Literal[1] = attrs.field(default=1, metadata={"doc": "The version of this file format."})
    changes: tuple[Accepted, ...] = described("The accepted changes, the oldest first.", ())


def accepted_path(target: Target) -> Path:
    return target.folder / HELD / ACCEPTED


def load_accepted(target: Target) -> tuple[Accepted, ...]:
    if not (path := accepted_path(target)).exists():
        return ()
    document = read_document(path)
    if isinstance(version := document.data.get("format"), int) and version > _FORMAT:
        raise InputError(
            document.error(("format",), f"this loopwalk reads format {_FORMAT}. Upgrade loopwalk.")
        )
    changes = document.structure(AcceptedFile).changes
    errors = [
        document.error(("changes", index, key), why)
        for index, change in enumerate(changes)
        for key, why in (("ids", "give the id that `compare` shows"), ("reason", "say why it is intended"))
        if not "".join(getattr(change, key)).strip()
    ]
    if errors:
        raise InputError(*errors)
    return changes


def with_accepted(comparison: Comparison, accepted: Iterable[Accepted]) -> Comparison:
    """A change that also shows in a way that nobody has accepted is not accepted."""
    reasons = {id: change.reason.strip() for change in accepted for id in change.ids}
    changes = {
        command: tuple(
            attrs.evolve(change, accepted=reasons[change.id])
            if reasons.keys() >= {change.id, *change.causes}
            else change
            for change in found
        )
        for command, found in comparison.changes.items()
    }
    return attrs.evolve(comparison, changes=changes)


def accept(target: Target, changes: Sequence[Accepted]) -> Path:
    """They are added at the end, so that what a user wrote in the file stays."""
    load_accepted(target)
    path = accepted_path(target)
    text = read_text(path).replace("\r\n", "\n").rstrip("\n") if path.exists() else f"format = {_FORMAT}"
    tables = (f"[[changes]]\n{toml_lines(unstructure(change))}".rstrip("\n") for change in changes)
    write_atomic(path, "\n\n".join([text, *tables]) + "\n")
    return path


def release_notes(accepted: Sequence[Accepted]) -> Iterator[str]:
    """As Markdown, the latest release first. Changes with one reason share a line."""
    commands: dict[str, dict[str, dict[str, None]]] = {}
    for change in accepted:
        commands.setdefault(change.since, {}).setdefault(change.reason.strip(), {})[change.command] = None
    for since, reasons in reversed(commands.items()):
        yield from (f"## Changes since {one_line(since)}" if since else "## Changes", "")
        for reason, names in reasons.items():
            named = ", ".join(f"`{one_line(name)}`" for name in names if name)
            yield f"- {' '.join(printable(reason).split())}" + (f" ({named})" if named else "")
        yield ""
