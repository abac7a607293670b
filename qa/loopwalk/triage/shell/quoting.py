"""Spelling any text in the shell, so that it stays text and the script holds no control character."""

import re
import shlex
from collections.abc import Iterable, Mapping

from loopwalk.model.references import occurrences
from loopwalk.model.result import WORKSPACE
from loopwalk.text import printable


class Quoter:
    def __init__(self, variables: Mapping[str, str]) -> None:
        """`variables` gives the shell variable that stands for each of some folders and ids."""
        self._variables = variables
        self._varying = occurrences(variables)

    def word(self, text: str) -> str:
        parts = self._varying.split(text)
        spelt = (
            f'"${self._variables[part]}"' if index % 2 else _plain(part) for index, part in enumerate(parts)
        )
        return "".join(spelt) or "''"

    def is_constant(self, text: str) -> bool:
        return not self._varying.search(text)

    def words(self, texts: Iterable[str]) -> str:
        return " ".join(map(self.word, texts))

    def printf(self, content: bytes) -> str:
        """A command that prints exactly these bytes."""
        parts = self._varying.split(content.decode("utf-8", "surrogateescape"))
        template = "%s".join(_escaped(part.replace("\\", "\\\\").replace("%", "%%")) for part in parts[::2])
        template = re.sub("^-", r"\\055", template).replace("'", "'\\''")
        return " ".join([f"printf '{template}'", *map(self.word, parts[1::2])])


WORKSPACE_ONLY = Quoter({WORKSPACE: "work"})  # for text in which the engine's folder must stay spelt out


def _plain(text: str) -> str:
    if not text:
        return ""
    if printable(text) == text:
        return shlex.quote(text)
    odd = "".join(sorted({char for char in text if printable(char) != char}))
    parts = re.split(f"([{re.escape(odd)}]+)", text)
    return "".join(
        f"\"$(printf '{_escaped(part)}')\"" if index % 2 else _plain(part) for index, part in enumerate(parts)
    )


def _escaped(text: str) -> str:
    return text.translate({ord(char): _octal(char) for char in set(text) if printable(char) != char})


def _octal(character: str) -> str:
    if character == "\r":
        return "\\r"
    errors = "surrogateescape" if "\udc80" <= character <= "\udcff" else "replace"
    return "".join(f"\\{byte:03o}" for byte in character.encode("utf-8", errors))
