"""Lines that look like the file's own, where no parser should read them.

Careless parsers take the first match or the last, so decoys go both above and below the real lines.
"""

from collections.abc import Callable, Sequence

import attrs

from loopwalk.mutations.base import Edit
from loopwalk.mutations.decoys import Forger, Sample, samples
from loopwalk.mutations.key_values import KeyValues
from loopwalk.mutations.outline import Addition, Outline, spread
from loopwalk.mutations.text_file import COMMENTED, MARKDOWN, TAG, TextFile, keeping
from loopwalk.text import fenced

_MAX_SECTIONS = 12
_MAX_SAMPLES = 30


@keeping("lookalike-fence", "look-alike", MARKDOWN, "Copies structural lines, altered, into code fences")
def lookalike_fence(file: TextFile) -> Edit | None:
    return _surround(file, lambda group: fenced("\n".join(_lines(group))))


@keeping("lookalike-comment", "look-alike", COMMENTED, "Copies structural lines, altered, into comments")
def lookalike_comment(file: TextFile) -> Edit | None:
    in_data = _commented_pairs(file)
    if file.format != "markdown":
        return in_data
    if in_data and isinstance(content := in_data.files[file.subject.path], bytes):
        file = TextFile(attrs.evolve(file.subject, content=content), content.decode())
    return _surround(file, _html_comment) or in_data


@keeping("lookalike-prose", "look-alike", MARKDOWN, "Quotes structural lines, altered, within sentences")
def lookalike_prose(file: TextFile) -> Edit | None:
    return _surround(file, _sentences)


def _surround(file: TextFile, disguise: Callable[[Sequence[Sample]], str]) -> Edit | None:
    outline = Outline(file)
    groups: dict[int, list[Sample]] = {}
    # Both ends of the file get every shape; each section gets its own lines.
    everything = samples(outline, per_shape=1)[:_MAX_SAMPLES]
    first = outline.sections[0]
    for line in (first.start if first.level == 1 else outline.block_from(0), outline.end):
        groups.setdefault(line, []).extend(everything)
    found = samples(outline, per_shape=2)
    own = {
        part: [sample for sample in found if part.line <= sample.line < part.end] for part in outline.sections
    }
    with_fields = [part for part, group in own.items() if any(sample.kind != "heading" for sample in group)]
    for section in spread(with_fields, _MAX_SECTIONS):
        # Its heading stays out of the upper copy: a parser that stopped there would miss the decoys.
        fields = [sample for sample in own[section] if sample.kind != "heading"][:_MAX_SAMPLES]
        numbered = [
            sample for sample in own[section] if sample.kind == "heading" and _is_altered(outline, sample)
        ]
        groups.setdefault(section.start, []).extend(fields)
        groups.setdefault(section.end, []).extend(fields + numbered)
    texts = {line: disguise(group) for line, group in groups.items() if group}
    return outline.add(Addition(line, text) for line, text in texts.items() if text)


def _is_altered(outline: Outline, sample: Sample) -> bool:
    return sample.decoys != (outline.lines[sample.line].strip(),)


def _lines(group: Sequence[Sample]) -> list[str]:
    return list(dict.fromkeys(decoy for sample in group for decoy in sample.decoys))


def _html_comment(group: Sequence[Sample]) -> str:
    lines = [line for line in _lines(group) if not any(end in line for end in ("<!--", "-->", "--!>"))]
    return "\n".join(["<!--", *lines, "-->"]) if lines else ""


def _sentences(group: Sequence[Sample]) -> str:
    labels = _lines([sample for sample in group if sample.kind == "label"])
    return "\n".join(
        f'An old draft said "{line}" by mistake.'
        if line in labels and not any(mark in line for mark in '<"')
        else f"A line such as `{line}` is only an example."
        for line in _lines(group)
        if "`" not in line
    )


def _commented_pairs(file: TextFile) -> Edit | None:
    pairs, forger = KeyValues(file), Forger(file)
    splices = []
    for pair in pairs.one_liners()[:_MAX_SAMPLES]:
        if TAG.search(pairs.value(pair)):
            continue
        lead = file.text[pair.start : pair.value_start].lstrip()
        comment = f"{pairs.indent(pair)}# {lead}{forger.other_literal(pairs.value(pair))}"
        below = pairs.line_end(pair.value_end) + 1
        splices += [pairs.add_lines(pair.start, comment), pairs.add_lines(below, comment)]
    return file.restyle(splices)
