"""What a slot of free text accepts, and which characters its reads give back as they were."""

import re
from collections.abc import Sequence

from loopwalk.init.command_patterns import Slot
from loopwalk.init.read_backs import is_exact
from loopwalk.init.samples import Claim, Reader, Sample, WriteStudy
from loopwalk.init.tracers import in_files
from loopwalk.model.escapes import UNESCAPES
from loopwalk.model.tracers import tracer

# For each class of character: some text with it, and the class as part of a regex.
_CLASSES = {
    "\"a\"'b'": "\"'",
    "a,b": ",",
    "a\\nb\\1": r"\\",
    "a|b": "|",
    "a:#b": ":#",
    "(a)[b]<c>*d*": r"()\[\]<>*",
    "$&$1%s{0}": "$&%{}",
    "éЯ水": r"\x80-\U0010ffff",
}
_TWO_LINES = "a\nyew"  # a claim about words skips shorter ones
_LONG = 300
_SURELY_SHORT = 40


def learn_grammar(known: WriteStudy, slot: Slot) -> None:
    """Only plain values are tried against an exact read: an odd one that it mangles is for the oracles."""
    if slot.role != "text" or not known.samples or known.types[slot].kind == "json":
        return
    kind, head, tail = known.types[slot], tracer("head", slot.name), tracer("tail", slot.name)
    if (plain := _attempt(known, slot, head)) is None:
        if not known.study.lab.stopped and not any(text.isalnum() for text in kind.examples):
            kind.form = "|".join(dict.fromkeys(map(_form, kind.examples)))
            kind.why.append("The tool refused a plain word.")
        return
    if not _all_hold(known, plain):
        return
    spaced = _attempt(known, slot, f"{head} {tail}")
    takes_spaces = spaced is not None and _all_hold(known, spaced)
    if not takes_spaces and not known.study.lab.stopped and not any(" " in text for text in kind.examples):
        kind.spaces = False
        kind.why.append("Two words are not kept as one value." if spaced else "The tool refused two words.")
    elif kind.spaces is None:
        kind.spaces = takes_spaces or None
    if not any(text.lower() != text != text.upper() for text in slot.examples):
        _learn_tidying(known, slot, head.capitalize(), "lower")
    if takes_spaces:
        _learn_tidying(known, slot, f"{head}  {tail}", "squeeze")
    own = [(reader, claim) for claimed, reader, claim in known.claims if claimed is slot]
    if any(is_exact(claim) and claim["select"].endswith("[*]") for _, claim in own):
        _learn_separator(known, slot, head, tail)
    for reader, claim in own:
        if not is_exact(claim):
            _learn_display(known, slot, reader, claim, (head, tail))


def _attempt(known: WriteStudy, slot: Slot, text: str) -> Sample | None:
    first = known.samples[0]
    return known.sample(first.call.before, first.values | {slot.name: text})


def _all_hold(known: WriteStudy, sample: Sample) -> bool:
    return all(
        known.holds(reader, claim, sample) is not False
        for _, reader, claim in known.claims
        if "content" not in claim
    )


def _form(example: str) -> str:
    runs = re.findall(r"\w+|\s+|.", example, re.DOTALL)
    return "".join(
        r"\w+" if run[0].isalnum() or run[0] == "_" else r"\s+" if run.isspace() else re.escape(run)
        for run in runs
    )


def _learn_tidying(known: WriteStudy, slot: Slot, text: str, tidy: str) -> None:
    """Adds this filter to each claim that holds for the text only with it."""
    own = [
        (reader, claim)
        for claimed, reader, claim in known.claims
        if claimed is slot and tidy not in claim["normalize"]
    ]
    if own and (sample := _attempt(known, slot, text)):
        for reader, claim in own:
            tidied = claim | {"normalize": f"{claim['normalize']} | {tidy}"}
            if known.holds(reader, claim, sample) is False and known.holds(reader, tidied, sample):
                claim.update(tidied)


def _learn_separator(known: WriteStudy, slot: Slot, head: str, tail: str) -> None:
    """A value that goes into a list may rightly be split at a comma."""
    sample = _attempt(known, slot, f"{head},{tail}")
    if (
        sample
        and not _all_hold(known, sample)
        and _all_hold(known, Sample(sample.call, sample.values | {slot.name: tail}))
    ):
        _exclude(known, slot, ",", "A comma separates several values.")


def _learn_display(known: WriteStudy, slot: Slot, reader: Reader, claim: Claim, ends: Sequence[str]) -> None:
    """Prose may escape, wrap or cut a value that is stored whole. Such values are then not judged."""
    kind, (head, tail) = known.types[slot], ends
    gap = "" if kind.spaces is False else " "

    def between_words(text: str) -> tuple[Sample | None, str]:
        """With the word that it ends in, which is short where the display is narrow."""
        is_narrow = 0 < kind.longest < len(gap.join((head, text, tail)))
        words = (head[:1], text, tail[:4]) if is_narrow else (head, text, tail)
        return _attempt(known, slot, ("" if is_narrow else gap).join(words)), words[-1]

    def is_altered(text: str) -> bool:
        sample, end = between_words(text)
        if sample is None or known.holds(reader, claim, sample) is not False:
            return False
        # If the files lack its end too, it was lost, and that is for the oracles to report.
        changed = known.study.effects(sample.call)
        is_readable = in_files(known.samples[0].call, known.samples[0].values[slot.name], changed)
        if is_readable and "\\" in text:  # no display is to blame for a backslash that the files lack
            return in_files(sample.call, end, changed) and in_files(sample.call, "\\", changed)
        return in_files(sample.call, end, changed) or not is_readable

    why = f"`{reader.read.name}` does not show all values as they are stored."
    long = gap.join(["long"] * (_LONG // 5))
    if not kind.longest and is_altered(long) and (cut := between_words(long)[0]):
        kind.longest = max(_shown_length(known, reader, cut, cut.values[slot.name]), *map(len, kind.examples))
        kind.why.append(why)
    classes = {text: excluded for text, excluded in _CLASSES.items() if excluded not in kind.excluded}
    everything = None if kind.longest else between_words(gap.join(classes))[0]
    for text, excluded in () if everything and known.holds(reader, claim, everything) else classes.items():
        _learn_escaping(known, reader, claim, between_words(text)[0])
        if is_altered(text):
            _exclude(known, slot, excluded, why)
    if kind.spaces is not False and r"\n" not in kind.excluded:
        if claim["normalize"] == "words":  # no escape but that of a control character changes a word
            _learn_escaping(known, reader, claim, between_words(_TWO_LINES)[0], everything)
        if is_altered(_TWO_LINES):
            _exclude(known, slot, r"\n", why)


def _learn_escaping(
    known: WriteStudy, reader: Reader, claim: Claim, sample: Sample | None, other: Sample | None = None
) -> None:
    """Adds the decoding that makes the claim hold for `sample`, if it then holds for the others too."""
    if sample and "unescape" not in claim["select"] and known.holds(reader, claim, sample) is False:
        samples = [sample, *known.given, *filter(None, [other])]
        decoded = (claim | {"select": f"{claim['select']} | unescape '{style}'"} for style in UNESCAPES)
        fitting = (one for one in decoded if all(known.holds(reader, one, each) for each in samples))
        claim.update(next(fitting, {}))


def _shown_length(known: WriteStudy, reader: Reader, sample: Sample, text: str) -> int:
    """How much of its start is shown on one line. A wide column may narrow when others grow."""
    answer = known.ask(reader, sample)
    shown = answer.said.lower() if answer else ""
    return next((size for size in range(_SURELY_SHORT, 0, -1) if text[:size] in shown), _SURELY_SHORT)


def _exclude(known: WriteStudy, slot: Slot, characters: str, why: str) -> None:
    kind = known.types[slot]
    kind.excluded += characters if characters not in kind.excluded else ""
    kind.why.append(why)
