"""Keeping a record that could not be posted, with the stamp that it had at the time."""

import hashlib
import os
from pathlib import Path
from typing import Literal

import attrs

from loopwalk.documents.convert import unstructure
from loopwalk.documents.read import read_document
from loopwalk.errors import InputError
from loopwalk.ledger.body import inert_json, parse_body
from loopwalk.ledger.draft import Draft
from loopwalk.settings import project_root
from loopwalk.storage import OWN_FOLDER, write_atomic


@attrs.frozen
class Unposted:
    format: Literal[1]
    ledger: str
    record: Draft

    @property
    def text(self) -> str:
        return inert_json(unstructure(self)) + "\n"

    def save(self) -> Path:
        text = self.text
        name = f"{self.record.kind}-{hashlib.sha256(text.encode()).hexdigest()[:8]}.json"
        path = Path(os.path.relpath(project_root()), OWN_FOLDER, "unposted", name)
        write_atomic(path, text)
        return path


def load_unposted(path: Path) -> Unposted:
    document = read_document(path)
    if "record" not in document.data:
        raise InputError(
            f"{path}: not a record saved by a failed post. For a body, use `loopwalk ledger post`."
        )
    if document.data.get("format") != 1:
        raise InputError(document.error(("format",), "this loopwalk reads format 1. Upgrade loopwalk."))
    try:
        parse_body(document.text)  # stricter than a document: no NaN, and a bounded depth
    except ValueError as error:
        raise InputError(f"{path}: {error}. Undo what was changed in the file.") from None
    return document.structure(Unposted)
