"""What command lines usually mean by a word. Observation comes first; these only break ties."""

import re
from collections.abc import Iterable

STARTS = frozenset(["init", "initialize", "initialise", "setup", "bootstrap"])
CREATES = frozenset(["add", "new", "create", "insert", "post", "commit", "open", "make", "log", "import"])
REMOVES = frozenset(["rm", "remove", "del", "delete", "drop", "purge", "destroy", "archive", "unset"])
# These act on the next item each time, so a repeat that changed nothing does not show idempotence.
CONSUMES = REMOVES | {"pop", "undo", "redo", "shift", "next", "toggle", "take"}
LINKS = frozenset(["link", "unlink", "depend", "dep", "block", "merge", "swap", "relate"])
SURELY_READS = frozenset(
    ["list", "ls", "show", "get", "view", "info", "export", "count", "stats", "search", "find", "diff", "cat"]
)
READS = SURELY_READS | {
    *("status", "log", "history", "summary", "report", "check", "validate", "verify", "describe", "next"),
    *("query", "print", "dump", "inspect", "doctor", "help", "version", "all", "overview", "board"),
}
WRITES = (
    STARTS
    | (CREATES - {"log"})
    | (CONSUMES - {"next"})
    | LINKS
    | {"set", "put", "edit", "update", "modify", "rename", "move", "mv", "done", "complete", "close"}
    | {"start", "stop", "reopen", "append", "annotate", "assign", "apply", "sync", "save", "restore", "clear"}
)
VERBS = READS | WRITES

FORMAT_FLAGS = frozenset(["format", "output", "template", "pretty", "color", "colour", "encoding"])
FORMATS = frozenset(["json", "jsonl", "ndjson", "yaml", "csv", "tsv", "text", "plain", "table", "toml"])
CHOICES = frozenset(["status", "state", "priority", "type", "kind", "level", "mode", "severity", "stage"])
AMOUNTS = CHOICES | {"limit", "count", "n", "size", "amount", "qty", "quantity", "days", "hours", "points"}

# Files whose names say that they are not state.
SCRAP = re.compile(
    r"(?:.*?/)??(?:\.?caches?|__pycache__|\.?tmp|\.?locks)/|.*(?:\.(?:lock|pid|log|pyc)|-shm|/\.?lock)$"
)
MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d[\d:.+Z-]*)?|\d\d?:\d\d(?::\d\d)?")


def has(words: Iterable[str], vocabulary: frozenset[str]) -> bool:
    """Compares the parts of each word: `add-note` and `task:add` both have `add`."""
    return any(part in vocabulary for word in words for part in re.split(r"[-_:.]+", word))


def whole(text: str) -> re.Pattern[str]:
    """Finds `text` where it is not part of a longer word."""
    return re.compile(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])")


def unused(name: str, taken: Iterable[str], separator: str = "_") -> str:
    names = set(taken)
    numbered = (f"{name}{separator}{number}" for number in range(2, len(names) + 3))
    return next(candidate for candidate in (name, *numbered) if candidate not in names)
