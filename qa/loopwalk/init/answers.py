"""What each command prints, and what the tool's failures look like."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from loopwalk.documents.strict_json import strict_json
from loopwalk.init.command_patterns import CommandPattern
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.study import Study
from loopwalk.model.result import Kind
from loopwalk.text import counted

_CONVINCING = 2  # answers


def declare_output(study: Study, command: CommandPattern) -> None:
    seen = [call for call in command.seen if call.ok]
    if not seen:
        return
    command.output = _output(command, seen)
    doubt = "it was seen only once." if len(seen) < _CONVINCING and command.output != "text" else ""
    if command.output in ("text", "lines"):  # any answer fits these
        study.draft.seen(command.table, "output", command.output)
    else:
        study.confirm(command.table, "output", command.output, doubt=doubt)


def _output(command: CommandPattern, seen: Sequence[RecordedCall]) -> str:
    printed = [call for call in seen if call.stdout.strip()]
    data = [
        call
        for call in printed
        if call.data is not None or (call.result.kind is Kind.JSON and '"' in call.stdout)
    ]
    asked = any(re.search("json", word, re.IGNORECASE) for word in command.literals)
    if data and (asked or len(data) == len(printed)):
        whole = all(call.result.kind is Kind.JSON or "\n" not in call.stdout.strip() for call in data)
        by_line = any(re.search("jsonl|ndjson|json-lines", word) for word in command.literals)
        quiet = (
            len(printed) < len(seen) and not asked and all("\n" not in call.stdout.strip() for call in data)
        )
        return "json" if whole and not by_line and not quiet else "jsonl"
    if any("\0" in call.stdout for call in printed):
        return "nul"
    # What a write says in one word, such as "Done", is only a short sentence.
    words = [call.stdout.split() for call in printed]
    is_value = all(len(said) == 1 and (command.reads or not said[0].rstrip(".!").isalpha()) for said in words)
    if (
        printed
        and len(printed) == len(seen)
        and is_value
        and not any(slot.role in ("text", "reference") for slot in command.slots)
    ):
        return "scalar"
    return "lines" if command.reads and len({call.stdout.count("\n") for call in seen}) > 1 else "text"


def declare_negative(study: Study, command: CommandPattern) -> None:
    """A read that exits 1 with no complaint is saying "no"."""
    failed = [call for call in command.seen if call.result.exit_code == 1 and call.result.refused]
    if (
        command.reads
        and failed
        and not any(call.stderr.strip() or re.search("error", call.stdout, re.I) for call in failed)
    ):
        study.draft.seen(
            command.table, "exits", {"negative": [1]}, 'It exits 1 with no complaint, which means "no".'
        )


def declare_failures(study: Study, commands: Sequence[CommandPattern]) -> None:
    draft, seen = study.draft, [call for command in commands for call in command.seen]
    if soft := sorted({call.soft_error for call in seen} - {""}):
        draft.seen(("errors",), "soft", soft, "It reported a failure this way, and yet exited 0.")
    failed = [call for call in seen if call.result.refused]
    usage = {call.result.exit_code for call in failed if re.search("^usage:", call.stderr, re.I | re.M)}
    usage -= {1, *(call.result.exit_code for call in failed if "usage:" not in call.stderr.lower())}
    if usage:
        draft.seen(("exits",), "usage", sorted(usage), "These came with a usage message.")
    if codes := sorted({call.result.exit_code for call in failed} - usage):
        why = "these are the refusals that were seen. List them all, and any other status becomes a finding."
        draft.suggest(("exits",), "error", codes, why)
    promised = [
        call
        for command in commands
        for call in command.seen
        if command.in_json and call.result.refused and call.result.exit_code not in usage
    ]
    _declare_envelope(study, promised, [call for call in seen if call.result.ok])
    if not usage and 2 not in codes and draft.get(("errors",), "envelope"):
        draft.seen(("exits",), "usage", [2], "Most argument parsers exit 2, with a plain message.")


def _declare_envelope(
    study: Study, failed: Sequence[RecordedCall], succeeded: Sequence[RecordedCall]
) -> None:
    for stream in ("stderr", "stdout") if failed else ():
        objects = [_object(getattr(call, stream)) for call in failed]
        keys = set(objects[0]).intersection(*objects)
        # Optional details, such as a hint, may have been in every error that was seen.
        keys = keys & {"ok", "error", "errors", "message", "code", "reason", "status"} or keys
        if keys and not any(keys <= _object(getattr(call, stream)).keys() for call in succeeded):
            how = f"{counted(len(failed), 'failure')} of JSON commands had this shape."
            doubt = "only one failure was seen." if len(failed) < _CONVINCING else ""
            study.confirm(("errors",), "envelope", {"stream": stream, "required": sorted(keys)}, how, doubt)
            return


def _object(text: str) -> dict[str, Any]:
    for candidate in (text, text.strip().rpartition("\n")[2]):
        with suppress(ValueError):
            if isinstance(found := strict_json(candidate), dict):
                return found
    return {}


def declare_unsteady(study: Study, commands: Sequence[CommandPattern]) -> None:
    """Prose that still varies under the masks is never compared."""

    def varies(call: RecordedCall) -> bool:
        later = study.lab.run(call.before, call.step, "later") if call.data is None else None
        mask = study.layout.masker.text
        return later is not None and mask(call.stdout) != mask(later.stdout)

    if varying := [command.name for command in commands if any(map(varies, command.calls))]:
        note = "Their prose varied in a way that no pattern covers, so it is never compared. Narrow this."
        study.draft.seen(("masks", "whole-answer"), "commands", varying, note)
        study.draft.seen(("masks", "whole-answer"), "select", "$")
