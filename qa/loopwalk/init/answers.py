"""What each command does and prints, and what the tool's failures look like."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from loopwalk.compare.databases import is_database
from loopwalk.compare.layout import Layout
from loopwalk.documents.strict_json import strict_json
from loopwalk.init import words
from loopwalk.init.command_patterns import CommandPattern
from loopwalk.init.draft import TargetDraft
from loopwalk.init.ids import escape_regex, selectors_for
from loopwalk.init.observations import Observations
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.model.filters import as_text
from loopwalk.model.result import Kind
from loopwalk.model.selectors import select
from loopwalk.text import counted

_NOTHING_FOUND = re.compile(r"no (?:matches|results|\w+ found)", re.IGNORECASE)
_DRY_RUN = ("--dry-run", "--dryrun", "--what-if")


def written(call: RecordedCall, layout: Layout) -> list[str]:
    return [name for name, _, _ in call.changes if layout.watched(name)]


def declare_effect(
    observed: Observations, command: CommandPattern, layout: Layout, draft: TargetDraft
) -> None:
    seen = [call for call in observed.in_all_states(command.calls) if call.ok or call.result.exit_code == 1]
    changing = [call for call in seen if call.ok and written(call, layout)]
    changed = [call for call in seen if written(call, layout)]
    table, named_write = command.table, words.has(command.verbs[:2], words.WRITES)
    named_read = words.has(command.verbs[:2], words.READS) and not named_write
    if any(word in _DRY_RUN for word in command.literals):
        draft.guess(table, "effect", "dry-run", "by its flag.")
    elif observed.first_use_read in command.calls:
        draft.seen(table, "effect", "tidy", "It is a read, but in the set-up it makes the store.")
    elif changed and not named_write and _only_tidies(command, changing, layout):
        names = [name for call in changed for name in written(call, layout)]
        path = next((name for name in names if name in observed.states[-1].files), names[0])
        why = f'it seems to be a read, yet it changed {path}. If it must not, say "read".'
        draft.guess(table, "effect", "tidy", why)
    elif changing:
        draft.seen(table, "effect", "write")
        files = (new for call in changing for name, _, new in call.changes if layout.watched(name))
        if any(new and new.kind == "file" and new.text is None and not is_database(new) for new in files):
            why = "It writes binary files, whose bytes may change when nothing that matters does."
            draft.guess(table, "partial", why, "delete this if a refusal must leave every byte as it was.")
    elif named_write:
        draft.guess(table, "effect", "write", "by its name; it changed no file here.")
    elif any(call.ok for call in seen) or named_read or (seen and not any(call.stderr for call in seen)):
        states = len({call.before.state for call in seen})
        draft.guess(table, "effect", "read", f"it changed no file, in {counted(states, 'state')}.")
    else:
        draft.seen(table, "effect", "unknown", "It never succeeded.")
    command.effect = draft.get(table, "effect")


def _only_tidies(command: CommandPattern, changing: Sequence[RecordedCall], layout: Layout) -> bool:
    verbs = command.verbs[:2]
    if words.has(verbs, words.SURELY_READS) or (words.has(verbs, words.READS) and not command.slots):
        return True
    if any(slot.role == "value" for slot in command.slots):
        return False
    return bool(changing) and all(
        call.stdout.strip()
        and all(old and old.same_content(new) for name, old, new in call.changes if layout.watched(name))
        for call in changing
    )


def declare_output(observed: Observations, command: CommandPattern, draft: TargetDraft) -> None:
    seen = [call for call in observed.in_all_states(command.calls) if call.ok]
    printed = [call for call in seen if call.stdout.strip()]
    data = [call for call in printed if call.data is not None]
    asked = any(re.search("json", word, re.IGNORECASE) for word in command.literals)
    if not seen:
        return
    if data and (asked or len(data) == len(printed)):
        whole = all(call.result.kind is Kind.JSON or "\n" not in call.stdout.strip() for call in data)
        by_line = any(re.search("jsonl|ndjson|json-lines", word) for word in command.literals)
        quiet = (
            len(printed) < len(seen) and not asked and all("\n" not in call.stdout.strip() for call in data)
        )
        draft.seen(command.table, "output", "json" if whole and not by_line and not quiet else "jsonl")
    elif any("\0" in call.stdout for call in printed):
        draft.seen(command.table, "output", "nul")
    elif not printed and {"-q", "--quiet", "--silent"} & set(command.literals):
        draft.guess(command.table, "output", "none", "it was asked to be quiet, and was.")
    elif printed and len(printed) == len(seen) and all(_is_value(call, command) for call in printed):
        draft.seen(command.table, "output", "scalar")
    elif command.reads and len({call.stdout.count("\n") for call in seen}) > 1:
        draft.seen(command.table, "output", "lines")
    else:
        draft.seen(command.table, "output", "text")
    command.output = draft.get(command.table, "output")


def _is_value(call: RecordedCall, command: CommandPattern) -> bool:
    """From a write, a word such as "Done" is only a short sentence."""
    said = call.stdout.split()
    return len(said) == 1 and (command.reads or not said[0].rstrip(".!").isalpha())


def declare_mints(observed: Observations, command: CommandPattern, draft: TargetDraft) -> None:
    if command.effect != "write" or not command.successes:
        return
    minted = {call: observed.captures.minted.get(call) for call in command.successes}
    first = command.successes[0]
    if (value := minted[first]) is None:
        return
    repeat = observed.repeats.get(first)
    for selector in selectors_for(first, value):
        if all(
            as_text(select(selector, call.roots(command.output))) == announced
            for call, announced in minted.items()
        ):
            second = as_text(select(selector, repeat.roots(command.output))) if repeat and repeat.ok else None
            # A number that a second call prints again is a count or a position, and no new id.
            if second != value:
                draft.guess(
                    command.table, "mints", selector, f"it announced {value}, which looks like a new id."
                )
                draft.guess(command.table, "changed", True, "whenever it succeeds, it has made something.")
            return


def declare_negative(observed: Observations, command: CommandPattern, draft: TargetDraft) -> None:
    """A read that exits 1 with no complaint is saying "no"."""
    failed = [call for call in observed.in_all_states(command.calls) if call.result.exit_code == 1]
    failed = [call for call in failed if call.result.refused and command.reads]
    said = next(
        (found for call in failed if (found := _NOTHING_FOUND.search(call.stdout + call.stderr))), None
    )
    if said:
        draft.guess(command.table, "exits", {"negative": [1]}, 'with these words, exit 1 means "no".')
        draft.seen(command.table, "negative", [f"text | match '{escape_regex(said[0])}'"])
    elif failed and not any(call.stderr.strip() or re.search("error", call.stdout, re.I) for call in failed):
        draft.guess(
            command.table, "exits", {"negative": [1]}, 'it exits 1 with no complaint, which means "no".'
        )


def declare_failures(observed: Observations, commands: Sequence[CommandPattern], draft: TargetDraft) -> None:
    seen = observed.in_all_states(observed.calls)
    if soft := sorted({call.soft_error for call in seen} - {""}):
        draft.guess(("errors",), "soft", soft, "it reported a failure this way, and yet exited 0.")
    failed = [call for call in seen if call.result.refused]
    usage = {call.result.exit_code for call in failed if re.search("^usage:", call.stderr, re.I | re.M)}
    usage -= {1, *(call.result.exit_code for call in failed if "usage:" not in call.stderr.lower())}
    if usage:
        draft.guess(("exits",), "usage", sorted(usage), "these came with a usage message.")
    if codes := sorted({call.result.exit_code for call in failed} - usage):
        why = "these are the refusals that were seen. List them all, and any other status becomes a finding."
        draft.suggest(("exits",), "error", codes, why)
    promised = [
        call
        for command in commands
        for call in observed.in_all_states(command.calls)
        if command.in_json and call.result.refused and call.result.exit_code not in usage
    ]
    _declare_envelope(promised, [call for call in seen if call.result.ok], draft)
    if not usage and 2 not in codes and draft.get(("errors",), "envelope"):
        draft.guess(("exits",), "usage", [2], "most argument parsers exit 2, with a plain message.")


def _declare_envelope(
    failed: Sequence[RecordedCall], succeeded: Sequence[RecordedCall], draft: TargetDraft
) -> None:
    if not failed:
        return
    for stream in ("stderr", "stdout"):
        objects = [_object(getattr(call, stream)) for call in failed]
        keys = set(objects[0]).intersection(*objects)
        # Optional details, such as a hint, may have been in every error that was seen.
        keys = keys & {"ok", "error", "errors", "message", "code", "reason", "status"} or keys
        if keys and not any(keys <= _object(getattr(call, stream)).keys() for call in succeeded):
            why = f"{counted(len(failed), 'failure')} of JSON commands had this shape, so all should."
            draft.guess(("errors",), "envelope", {"stream": stream, "required": sorted(keys)}, why)
            return


def _object(text: str) -> dict[str, Any]:
    for candidate in (text, text.strip().rpartition("\n")[2]):
        with suppress(ValueError):
            if isinstance(found := strict_json(candidate), dict):
                return found
    return {}
