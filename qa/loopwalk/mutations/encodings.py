"""The same text as another system would save it."""

import re
from collections.abc import Callable

from loopwalk.formats.data import BOM, Format
from loopwalk.formats.settings import COMMENT, settings_in
from loopwalk.mutations.base import Edit, Mutation, Subject
from loopwalk.mutations.text_file import text_of


def _recoding(name: str, summary: str, recode: Callable[[str], str], but: Format | None = None) -> Mutation:
    def apply(subject: Subject) -> Edit | None:
        text = text_of(subject.content)
        if not text or text.startswith("#!"):  # the kernel reads a script's first line byte for byte
            return None
        recoded = text if subject.format == but else recode(text)
        return None if recoded == text else Edit({subject.path: recoded.encode()})

    return Mutation(name, summary, apply, keeps=True, family="encoding")


def _marked(text: str) -> str:
    """A comment above the first setting would hide what the mark does to an entry, so it moves down."""
    lines = text.removeprefix(BOM).splitlines(keepends=True)
    if text.endswith("\n") and settings_in(text.removeprefix(BOM)):
        first = next(at for at, line in enumerate(lines) if line.strip() and not COMMENT.match(line))
        lines.insert(0, lines.pop(first))
    return BOM + "".join(lines)


crlf = _recoding("crlf", "Ends lines with CRLF", lambda text: re.sub(r"(?<!\r)\n", "\r\n", text))
# TOML has no byte-order mark, and its parsers refuse one.
bom = _recoding("bom", "Starts the file with a byte-order mark", _marked, but="toml")
