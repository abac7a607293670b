"""Plain text that holds settings, as an INI or an env file does."""

import re

COMMENT = re.compile(r"\s*[#;]")
ENTRY = re.compile(r"(?P<start>\s*(?:export )?)(?P<key>[\w.@/:-]+)(?P<equals> ?= ?)")
_SECTION = re.compile(r"\s*\[[^\]]+\]\s*\Z")


def settings_in(text: str) -> list[str] | None:
    """Its entries and section headers. None if it has no entry, or a line of any other sort."""
    lines = [line.rstrip() for line in text.split("\n") if line.strip() and not COMMENT.match(line)]
    fits = all(ENTRY.match(line) or _SECTION.match(line) for line in lines)
    return lines if fits and any(map(ENTRY.match, lines)) else None
