"""Names for the commands, types, kinds of file and masks of a draft."""

import re
from collections.abc import Iterable


def unused(name: str, taken: Iterable[str], separator: str = "_") -> str:
    names = set(taken)
    numbered = (f"{name}{separator}{number}" for number in range(2, len(names) + 3))
    return next(candidate for candidate in (name, *numbered) if candidate not in names)


def identifier(word: str) -> str:
    """Empty if the word gives none that a slot could have."""
    name = re.sub(r"[^a-z0-9]+", "_", word.lower()).strip("_")
    return name if name[:1].isalpha() and name[1:] and name != "minted" else ""
