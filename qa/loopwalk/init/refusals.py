"""Telling why a call failed, in the tool's own words."""

import re
from collections.abc import Iterable

from loopwalk.init.recorded_call import RecordedCall
from loopwalk.model.filters import as_text

ASKS_FOR_INPUT = re.compile(
    r"(?i)\[y/n\]|\(y/n\)|\baborted\b|\btty\b|\bterminal\b|EOFError|inappropriate ioctl"
)
_ERROR = re.compile(r"\W*(?:[\w.-]+:? )?(?:[\w.]*(?:error|exception)|fatal|err!|panic)(?![\w-])", re.I)
_NOTICE = re.compile(
    r"\W*(?:[\w.-]+:? )?(?:warn(?:ing)?|notice|note|hint|info|debug|deprecated)\b|\S+:\d+: \w*Warning:", re.I
)
_USAGE = re.compile(r"usage:|try .*(?:--help|-h)\b", re.I)
_DETAIL = re.compile(r"\W*(?:(?:code|errno|syscall|path) \S+)?")
_FRAME = "[\u2500-\u257f]"
_ERROR_KEYS = ("error", "message", "detail")


def reason(call: RecordedCall, others: Iterable[RecordedCall] = ()) -> str:
    """The line with its error, or "". What successful `others` print on stderr too is only a notice."""
    if call.result.crash:
        return call.result.crash
    if said := _in_json(call.data):
        return said
    notices = {_form(line) for other in others if other.ok for line in _lines(other.stderr)}
    errors = [line for line in _lines(call.stderr) if _form(line) not in notices]
    lines = [*_without_notices(errors), *_without_notices(_lines(call.stdout))]
    marked = [line for line in lines if _ERROR.match(line)]
    # Some tools mark every line, and start with details such as "code E1".
    marked.sort(key=lambda line: bool(_DETAIL.fullmatch(_ERROR.sub("", line, count=1))))
    plain = (line for line in lines if not _USAGE.match(line) and not line[0].isspace())
    return next(iter([*marked, *plain, *lines, *filter(str.strip, reversed(errors))]), "").strip()


def _lines(text: str) -> list[str]:
    """A message in a drawn frame counts as one line."""
    framed = re.compile(rf"^{_FRAME}.*(?:\n{_FRAME}.*)+", re.MULTILINE)
    return framed.sub(lambda found: " ".join(re.sub(_FRAME, " ", found[0]).split()), text).splitlines()


def _in_json(data: object) -> str:
    if not isinstance(data, dict):
        return ""
    found = next((data[key] for key in _ERROR_KEYS if data.get(key) and data[key] is not True), "")
    return _in_json(found) or as_text(found).partition("\n")[0]


def _form(line: str) -> str:
    """A notice may hold a time or a process id."""
    return re.sub(r"\d+", "0", line.strip())


def _without_notices(lines: Iterable[str]) -> list[str]:
    """Indented lines belong to the one above them."""
    kept, in_notice = [], False
    for line in lines:
        in_notice = bool(_NOTICE.match(line)) or (in_notice and line[:1].isspace())
        if re.search(r"\w", line) and not in_notice:
            kept.append(line)
    return kept
