"""What each command does and prints, and what the tool's failures look like."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from loopwalk.compare.layout import Layout
from loopwalk.documents.strict_json import strict_json
from loopwalk.init import words
from loopwalk.init.draft import Draft
from loopwalk.init.ids import literal, selectors_for
from loopwalk.init.shapes import Shape
from loopwalk.init.survey import Survey
from loopwalk.init.take import Take
from loopwalk.model.filters import as_text
from loopwalk.model.result import Kind
from loopwalk.model.selectors import select
from loopwalk.text import counted

_NOTHING_FOUND = re.compile(r"no (?:matches|results|\w+ found)", re.IGNORECASE)
_DRY_RUN = ("--dry-run", "--dryrun", "--what-if")


def written(take: Take, layout: Layout) -> list[str]:
    return [name for name, _, _ in take.changes if layout.watched(name)]


def declare_effect(survey: Survey, shape: Shape, layout: Layout, draft: Draft) -> None:
    seen = [take for take in survey.observations(shape.calls) if take.ok or take.result.exit_code == 1]
    changing = [take for take in seen if take.ok and written(take, layout)]
    changed = [take for take in seen if written(take, layout)]
    table, named_write = shape.table, words.has(shape.verbs[:2], words.WRITES)
    named_read = words.has(shape.verbs[:2], words.READS) and not named_write
    if any(word in _DRY_RUN for word in shape.literals):
        draft.guess(table, "effect", "dry-run", "by its flag.")
    elif survey.opener in shape.calls:
        draft.seen(table, "effect", "tidy", "It is a read, but in the set-up it makes the store.")
    elif changed and not named_write and _only_tidies(shape, changing, layout):
        names = [name for take in changed for name in written(take, layout)]
        path = next((name for name in names if name in survey.states[-1].files), names[0])
        why = f'it seems to be a read, yet it changed {path}. If it must not, say "read".'
        draft.guess(table, "effect", "tidy", why)
    elif changing:
        draft.seen(table, "effect", "write")
        files = (new for take in changing for name, _, new in take.changes if layout.watched(name))
        if any(new and new.kind == "file" and new.text is None for new in files):
            why = "It writes binary files, whose bytes may change when nothing that matters does."
            draft.guess(table, "partial", why, "delete this if a refusal must leave every byte as it was.")
    elif named_write:
        draft.guess(table, "effect", "write", "by its name; it changed no file here.")
    elif any(take.ok for take in seen) or named_read or (seen and not any(take.stderr for take in seen)):
        states = len({take.before.state for take in seen})
        draft.guess(table, "effect", "read", f"it changed no file, in {counted(states, 'state')}.")
    else:
        draft.seen(table, "effect", "unknown", "It never succeeded.")
    shape.effect = draft.get(table, "effect")


def _only_tidies(shape: Shape, changing: Sequence[Take], layout: Layout) -> bool:
    verbs = shape.verbs[:2]
    if words.has(verbs, words.SURELY_READS) or (words.has(verbs, words.READS) and not shape.slots):
        return True
    if any(slot.role == "value" for slot in shape.slots):
        return False
    return bool(changing) and all(
        take.stdout.strip()
        and all(old and old.same_content(new) for name, old, new in take.changes if layout.watched(name))
        for take in changing
    )


def declare_output(survey: Survey, shape: Shape, draft: Draft) -> None:
    seen = [take for take in survey.observations(shape.calls) if take.ok]
    printed = [take for take in seen if take.stdout.strip()]
    data = [take for take in printed if take.data is not None]
    asked = any(re.search("json", word, re.IGNORECASE) for word in shape.literals)
    if not seen:
        return
    if data and (asked or len(data) == len(printed)):
        whole = all(take.result.kind is Kind.JSON or "\n" not in take.stdout.strip() for take in data)
        by_line = any(re.search("jsonl|ndjson|json-lines", word) for word in shape.literals)
        quiet = len(printed) < len(seen) and not asked and all("\n" not in one.stdout.strip() for one in data)
        draft.seen(shape.table, "output", "json" if whole and not by_line and not quiet else "jsonl")
    elif any("\0" in take.stdout for take in printed):
        draft.seen(shape.table, "output", "nul")
    elif not printed and {"-q", "--quiet", "--silent"} & set(shape.literals):
        draft.guess(shape.table, "output", "none", "it was asked to be quiet, and was.")
    elif printed and len(printed) == len(seen) and all(_is_value(take, shape) for take in printed):
        draft.seen(shape.table, "output", "scalar")
    elif shape.reads and len({take.stdout.count("\n") for take in seen}) > 1:
        draft.seen(shape.table, "output", "lines")
    else:
        draft.seen(shape.table, "output", "text")
    shape.output = draft.get(shape.table, "output")


def _is_value(take: Take, shape: Shape) -> bool:
    """From a write, a word such as "Done" is only a short sentence."""
    said = take.stdout.split()
    return len(said) == 1 and (shape.reads or not said[0].rstrip(".!").isalpha())


def declare_mints(survey: Survey, shape: Shape, draft: Draft) -> None:
    if shape.effect != "write" or not shape.successes:
        return
    minted = {take: survey.captures.minted.get(take) for take in shape.successes}
    first = shape.successes[0]
    if (value := minted[first]) is None:
        return
    repeat = survey.repeats.get(first)
    for selector in selectors_for(first, value):
        if all(as_text(select(selector, take.roots(shape.output))) == one for take, one in minted.items()):
            second = as_text(select(selector, repeat.roots(shape.output))) if repeat and repeat.ok else None
            # A number that a second call prints again is a count or a position, and no new id.
            if second != value:
                draft.guess(
                    shape.table, "mints", selector, f"it announced {value}, which looks like a new id."
                )
                draft.guess(shape.table, "changed", True, "whenever it succeeds, it has made something.")
            return


def declare_negative(survey: Survey, shape: Shape, draft: Draft) -> None:
    """A read that exits 1 with no complaint is saying "no"."""
    failed = [take for take in survey.observations(shape.calls) if take.result.exit_code == 1]
    failed = [take for take in failed if take.result.refused and shape.reads]
    said = next(
        (found for take in failed if (found := _NOTHING_FOUND.search(take.stdout + take.stderr))), None
    )
    if said:
        draft.guess(shape.table, "exits", {"negative": [1]}, 'with these words, exit 1 means "no".')
        draft.seen(shape.table, "negative", [f"text | match '{literal(said[0])}'"])
    elif failed and not any(take.stderr.strip() or re.search("error", take.stdout, re.I) for take in failed):
        draft.guess(
            shape.table, "exits", {"negative": [1]}, 'it exits 1 with no complaint, which means "no".'
        )


def declare_failures(survey: Survey, shapes: Sequence[Shape], draft: Draft) -> None:
    seen = survey.observations(survey.calls)
    if soft := sorted({take.soft_error for take in seen} - {""}):
        draft.guess(("errors",), "soft", soft, "it reported a failure this way, and yet exited 0.")
    failed = [take for take in seen if take.result.refused]
    usage = {take.result.exit_code for take in failed if re.search("^usage:", take.stderr, re.I | re.M)}
    usage -= {1, *(take.result.exit_code for take in failed if "usage:" not in take.stderr.lower())}
    if usage:
        draft.guess(("exits",), "usage", sorted(usage), "these came with a usage message.")
    if codes := sorted({take.result.exit_code for take in failed} - usage):
        why = "these are the refusals that were seen. List them all, and any other status becomes a finding."
        draft.suggest(("exits",), "error", codes, why)
    promised = [
        take
        for shape in shapes
        for take in survey.observations(shape.calls)
        if shape.in_json and take.result.refused and take.result.exit_code not in usage
    ]
    _declare_envelope(promised, [take for take in seen if take.result.ok], draft)
    if not usage and 2 not in codes and draft.get(("errors",), "envelope"):
        draft.guess(("exits",), "usage", [2], "most argument parsers exit 2, with a plain message.")


def _declare_envelope(failed: Sequence[Take], succeeded: Sequence[Take], draft: Draft) -> None:
    if not failed:
        return
    for stream in ("stderr", "stdout"):
        objects = [_object(getattr(take, stream)) for take in failed]
        keys = set(objects[0]).intersection(*objects)
        # Optional details, such as a hint, may have been in every error that was seen.
        keys = keys & {"ok", "error", "errors", "message", "code", "reason", "status"} or keys
        if keys and not any(keys <= _object(getattr(take, stream)).keys() for take in succeeded):
            why = f"{counted(len(failed), 'failure')} of JSON commands had this shape, so all should."
            draft.guess(("errors",), "envelope", {"stream": stream, "required": sorted(keys)}, why)
            return


def _object(text: str) -> dict[str, Any]:
    for candidate in (text, text.strip().rpartition("\n")[2]):
        with suppress(ValueError):
            if isinstance(found := strict_json(candidate), dict):
                return found
    return {}
