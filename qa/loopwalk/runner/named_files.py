"""The files outside the workspace that a command line names, on which its results depend."""

import os
import re
from collections.abc import Iterator

_PATHS = re.compile(r"""'(/[^']+)'|"(/[^"]+)"|(?<![^\s=:<>(;|&])(/[^\s'"<>();|&:]+)""")
_NOT_FILES = ("/dev/", "/proc/", "/sys/")
_SCRIPTS = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".jar")


def paths_in(word: str) -> Iterator[str]:
    """Those that exist: the word itself, or any absolute path in a line for a shell."""
    for path in (word, *(next(filter(None, groups)) for groups in _PATHS.findall(word))):
        if path.startswith("/") and not path.startswith(_NOT_FILES) and os.path.exists(path):
            yield path


def programs_in(text: str) -> Iterator[str]:
    """A script may also name its log, which changes in every run."""
    files = filter(os.path.isfile, paths_in(text))
    return (path for path in files if path.endswith(_SCRIPTS) or os.stat(path).st_mode & 0o111)
