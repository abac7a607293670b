"""The end of a title: what set a defect off, in plain words."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from loopwalk import FileChange, Reading, RunResult, Scene, StepRecord

# By mutation, what is then true of the file.
FILE_STATES = {
    "stray-file": "has editor leftovers beside it",
    "stray-lookalike-file": "has a copy beside it",
    "wrapped-lines": "has wrapped lines",
    "wrapped-fields": "has a value wrapped over two lines",
    "bullet-style": "has other list markers",
    "emphasis-style": "has other marks for emphasis",
    "checkbox-case": "has the other case of x in its checkboxes",
    "closing-hashes": "closes its headings with hashes",
    "key-order": "has its keys in another order",
    "list-style": "has the other style of YAML list",
    "quoting": "quotes its strings in another way",
    "trailing-comment": "has a comment after a value",
    "table-padding": "pads its tables in another way",
    "blank-lines": "has other blank lines around its headings",
    "indentation": "is indented by another amount",
    "trailing-space": "has a space at the end of a line",
    "lookalike-fence": "has an example in a code fence",
    "lookalike-comment": "has an example in a comment",
    "lookalike-prose": "quotes an example in a sentence",
    "extra-table": "has an unrelated table",
    "history-section": "has a section of old values",
    "echo-heading": "repeats its name in a later heading",
    "extra-section": "has an unrelated section",
    "extra-key": "has an unknown key",
    "no-final-newline": "lacks its final newline",
    "crlf": "has CRLF line ends",
    "bom": "starts with a byte-order mark",
    "truncate-frontmatter": "is cut short in its front matter",
    "truncate": "is cut short",
    "empty": "is empty",
    "duplicate-phase-id": "declares an id twice",
    "nonsequential-phases": "has its ids out of order",
    "unicode-headings": "has non-Latin characters in its headings",
    "escaped-pipes": "has an escaped pipe in a table",
    "oversized": "is very large",
    "delete": "is missing",
    "symlink": "is a symbolic link",
}
# Shrinking may have cut these out of a value, so each is looked for.
_IN_A_VALUE = {
    "newline": ("a line break", "[\r\n]"),
    "replacement": ("a `$` or `%` pattern", "[$%{]"),
    "quotes": ("a quote", "[\"']"),
    "double-backslash": ("two backslashes", r"\\\\"),
    "backslash": ("a backslash", r"\\"),
    "pipe": ("a pipe", r"\|"),
    "brackets": ("brackets or markup", r"[][()<>*]"),
    "colon": ("a colon or a hash", "[:#]"),
    "separators": ("a comma or a semicolon", "[,;]"),
    "control": ("a control character", r"[\x00-\x09\x0b-\x1f]"),
    "non-latin": ("non-ASCII text", r"[^\x00-\x7f]"),
}
_WHOLE_INPUTS = {
    "unparsable-file": "a file that does not parse",
    "absent": "a name that does not exist",
    "omitted": "an argument left out",
    "empty": "an empty value",
    "long": "a very long value",
    "padded": "a padded value",
    "zero": "a zero",
    "negative": "a negative number",
    "huge": "a huge number",
    "decimal": "a decimal number",
    "not-a-number": "a word in place of a number",
    "number-like": "text that looks like a number",
    "null-like": "the text null",
    "digit-leading": "a value that starts with a digit",
    "engine-words": "the tool's own words in a value",
    "unlisted": "a choice that is not offered",
    "folder": "a folder in place of a file",
    "pattern": "a regular expression in place of an id",
    "malformed": "malformed JSON",
    "invalid": "an invalid value",
    "odd-path": "an odd file name",
    "null-holding": "null values in its input",
    **dict.fromkeys(
        ("string", "number", "null", "list-of-numbers", "list-of-nulls", "empty-object"),
        "JSON of another shape",
    ),
    **dict.fromkeys(("month-end", "year-end", "year-start", "leap-day"), "a date at a boundary"),
    **dict.fromkeys(("midnight", "noon", "day-end"), "a time at a boundary"),
    **dict.fromkeys(("unclosed-quote", "unclosed-bracket"), "a malformed expression"),
    **dict.fromkeys(("second-separator", "empty-key", "empty-value", "no-separator"), "an odd key and value"),
}
_LOOKED_BACK = 30  # steps


def file_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def file_of(kind: str, changes: Iterable[FileChange]) -> str:
    """A reader knows a file by its name, and not by what the target calls its kind."""
    return next((file_name(change.path) for change in changes if change.file_kind == kind), kind)


def reader_of(reading: Reading) -> str:
    """A command, a file, or the write's own answer."""
    if reading.file:
        return file_name(reading.file)
    return reading.source if reading.source == "its answer" else f"`{reading.source}`"


def of_mutations(step: StepRecord) -> str:
    """Empty for a step that met none."""
    states = dict.fromkeys(
        f"{file_name(made.path)} {FILE_STATES.get(made.id, f'is changed by the mutation `{made.id}`')}"
        for made in step.mutated
        if made.family != "canary"
    )
    if len(states) > 2:
        return f"when {next(iter(states))}, among other changes"
    return f"when {' and '.join(states)}" if states else ""


def odd_input(scene: Scene, blamed: RunResult | None = None) -> str:
    """Empty for a walk of plain calls on plain files. By default the step's own call is to blame."""
    earlier = [record for record in _latest(scene) if record.needed_later]
    mutated = (scene.step, *(earlier if scene.step.damaged else ()))
    if words := next(filter(None, map(of_mutations, mutated)), ""):
        return words
    if scene.step.step.parallel is not None:
        return "when calls run at once"
    classes = {name for record in (scene.step, *earlier) for name in record.awkward}
    if found := _in_values(scene, classes, [blamed] if blamed else scene.step.calls):
        return f"on a value with {found}"
    if found := _in_values(
        scene, classes, [call for record in (scene.step, *earlier) for call in record.calls]
    ):
        return f"once a value with {found} is stored"
    is_own = blamed is None or any(call is blamed for call in scene.step.calls)
    for record, start in (
        (scene.step, "on" if is_own else "after"),
        *((record, "after" if record.calls else "on") for record in earlier),
    ):
        if words := next((words for name, words in _WHOLE_INPUTS.items() if name in record.awkward), ""):
            return f"{start} {words}"
    return ""


def trigger(scene: Scene, blamed: RunResult | None = None) -> str:
    """With no odd input, it names the last call that changed files before the `blamed` one."""
    if words := odd_input(scene, blamed):
        return words
    own = [] if any(call is blamed for call in scene.step.calls) else [scene.step]
    last = next((record for record in (*own, *_latest(scene)) if record.changed_state), None)
    if last is None or not last.calls:
        return ""
    is_setup = any(last.step.invocations == step.invocations for step in scene.spec.setup)
    return "in a new project" if is_setup else f"after `{last.calls[0].command}`"


def _latest(scene: Scene) -> list[StepRecord]:
    return [record for _, record in islice(scene.earlier(), _LOOKED_BACK)]


def _in_values(scene: Scene, classes: set[str], calls: Sequence[RunResult]) -> str:
    """Quotes and brackets are ordinary in JSON."""
    text = " ".join(
        value
        for call in calls
        for slot, value in call.args.items() or [("", " ".join(call.argv))]
        if scene.spec.type_of(call.command, slot).kind != "json"
    )
    found = [
        words for name, (words, marks) in _IN_A_VALUE.items() if name in classes and re.search(marks, text)
    ]
    return "odd characters" if len(found) > 2 else " and ".join(found)
