"""Whether every failure in a check's log is also in its log on the base.

A line counts against the change unless it is known to be harmless, so an unknown tool cannot hide a failure.
"""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from loopwalk.validate.failures import ALARM, DIAGNOSTIC, READ_BYTES, TEST, log_lines, read_log

_STOPPED_EARLY = re.compile(r"^!+ .*(?:stopping after|Interrupted|KeyboardInterrupt|Exit:).* !+$|^Bail out!")
_PROGRESS = re.compile(r"(?:\S+\.\w+ )?[.sxXFEuy,-]+ *(?:\[ *\d+(?:%|/\d+)\])?")
_HARMLESS = re.compile(
    r"^\S+::.+ (?:PASSED|SKIPPED|XFAIL|SUBPASSED)\b"
    r"|^(?:\[gw\d+\] \[ *\d+%\] )?(?:PASSED|SUBPASSED|SKIPPED)\b"
    r"|^\s*(?:ok|PASS|--- PASS:|=== RUN|# Subtest:|[✓✔])\s| \.\.\. ok$"
    r"|^(?:platform|rootdir:|cachedir:|plugins:) "
    r"|^walked .+: \d+ steps?$|^suite \S+, harness \S+$|^\d+ scenarios?, \d+ steps?, "  # loopwalk
    r"|^g?make(?:\[\d+\])?: (?:\*\*\* \[.*\] Error \d+$|Entering|Leaving)"
)
_SOURCE = re.compile(r"^(?:\s|>|\d+ +\|)")
_FAILURE_WORDS = r"fail|failed|failing|failures?|errors?|problems?|violations?"
_TOTALS = re.compile(
    rf"(?:[\W\d_]|\b(?:{_FAILURE_WORDS}|pass|passed|passing|skipped|deselected|selected|xfailed|xpassed"
    r"|warnings?|(?:sub)?tests?|suites?|items?|files?|source|total|found|checked|collected|collecting|ran"
    r"|new|contains|running|workers?|result|ignored|measured|filtered|out|finished|duration_ms|in|of)\b)*+",
    re.IGNORECASE,
)
_COUNT = re.compile(
    rf"(\d+) (?:new )?({_FAILURE_WORDS})\b|\b({_FAILURE_WORDS})[=: ] *(\d+)\b(?! [a-z])", re.IGNORECASE
)
_VARYING = re.compile(
    r"0x[0-9a-f]+|\b(?=\d*[a-f])[0-9a-f]{7,}\b"  # addresses and hashes
    r"|\b\d+(?:\.\d+)? ?(?:ms|s|seconds)\b|(?:\d{4}-\d\d-\d\d[T ])?\b\d+:\d\d:\d\d(?:[.,]\d+)?"  # times
    r"|(?<=\w)(?<!\d)(?::\d+)+\b(?=:|\)|$)|(?<=\w)\(\d+,\d+\)|\bline \d+|^\s+\d+:\d+ "  # places in a file
    r"|\bpytest-\d+|\bgw\d+|(?<=not ok )\d+|(?<! ) *\[ *\d+%\]"  # what depends on the order of tests
)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_PYTEST_REASON = re.compile(r"^E {2,}|^(?:FAILED|ERROR|SUBFAILED)\b.* - ")


class Failures:
    """What one log says went wrong. `places` gives the text to put for each path that differs by run."""

    def __init__(self, log: Path, places: Mapping[str, str]) -> None:
        text = read_log(log)
        for path, neutral in places.items():
            text = text.replace(path, neutral)
        lines = log_lines(re.sub(rf"{re.escape(tempfile.gettempdir())}/tmp[\w.]+", "TMP", text))
        self._whole = log.stat().st_size <= READ_BYTES
        self._stopped = any(map(_STOPPED_EARLY.search, lines))
        self._named = any(TEST.search(line) or DIAGNOSTIC.search(line) for line in lines)
        self._totals: list[str] = []
        self._lines: list[tuple[str, str]] = []
        self._gives_reason = False
        for line in filter(self._is_evidence, lines):
            steady = _VARYING.sub("#", line)
            only_counts = bool(_TOTALS.fullmatch(steady) or _PROGRESS.fullmatch(line))
            self._gives_reason |= not only_counts
            if only_counts and self._named:  # the names tell which failures remain, so the totals may fall
                self._totals.append(line)
            else:
                self._lines.append((_key(line, steady), line))

    @property
    def unclear(self) -> str:
        """Why this log cannot show that it has only old failures, if it cannot."""
        if not self._whole:
            return f"its log is longer than {READ_BYTES // 2**20} MiB"
        if self._stopped:
            return "it stopped early, so some tests did not run"
        return "" if self._gives_reason else "its log does not say what failed"

    def absent_from(self, base: "Failures") -> list[str]:
        """The lines that the base's log does not account for, with those that name a test first."""
        before = Counter(key for key, _ in base._lines)
        new = []
        for key, line in self._lines:
            before[key] -= 1
            if before[key] < 0:
                new.append(line)
        more = _counts(self._totals) - _counts(base._totals)
        new += [line for line in self._totals if _counts([line]).keys() & more.keys()]
        return sorted(new, key=lambda line: not TEST.search(line))

    def _is_evidence(self, line: str) -> bool:
        if TEST.search(line) or DIAGNOSTIC.search(line):
            return True
        quoted_source = self._named and _SOURCE.search(line) and not ALARM.search(line)
        return not (quoted_source or _HARMLESS.search(line))


def _key(line: str, steady: str) -> str:
    """A test's name must be exact. Its reason must have the same words, but may have other numbers."""
    if not (head := _PYTEST_REASON.search(line)):
        return line if line.startswith(("FAILED", "ERROR ", "SUBFAILED", "New violation")) else steady
    reason = line[head.end() :]
    cut_to_fit = reason.endswith("...") and not line.startswith("E ")
    return head[0] + (
        "" if cut_to_fit or _TOTALS.fullmatch(reason) else _NUMBER.sub("#", _VARYING.sub("#", reason))
    )


def _counts(lines: Iterable[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for line in lines:
        for before, word, label, after in _COUNT.findall(line):
            counts[(word or label)[:4].lower()] += int((before or after)[:18])
    return counts
