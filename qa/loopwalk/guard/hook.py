"""Speaking each host's hook protocol. Whatever goes wrong, the turn goes through with exit status 0.

Exit status 2 would erase the user's prompt or trap the agent, so a block is only ever said in JSON.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from loopwalk.errors import InputError, LoopwalkError
from loopwalk.guard.decide import Decision, end_turn, start_turn, unchecked
from loopwalk.process import interruptible
from loopwalk.text import printable


def run_hook(name: str) -> int:
    event: dict[str, Any] = {}
    try:
        with interruptible():
            event = _read_event()
            decision = _decide(name, event)
    except LoopwalkError as error:
        decision = unchecked(str(error))
    except (Exception, KeyboardInterrupt) as error:
        decision = unchecked(repr(error))
    with suppress(OSError, ValueError):
        _answer(name, event, decision)
    return 0


def _read_event() -> dict[str, Any]:
    advice = "A coding agent runs this hook; see `loopwalk guard install`."
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError(f"there is no input. {advice}")
    try:
        event = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape"))
    except ValueError:
        event = None
    if not isinstance(event, dict):
        raise InputError(f"its input is not a JSON object. {advice}")
    return event


def _decide(name: str, event: dict[str, Any]) -> Decision:
    session = str(event.get("session_id") or event.get("conversation_id") or "")
    folder, homes = _folders(event)
    if name == "turn-start":
        start_turn(folder, session)
    elif event.get("status") not in ("aborted", "error"):  # the user stopped it; its edits stay in view
        stop = f"{event['generation_id']} {event.get('loop_count')}" if event.get("generation_id") else ""
        return end_turn(folder, session, homes, stop)
    return Decision()


def _folders(event: dict[str, Any]) -> tuple[Path, list[Path]]:
    """Where the turn is now, and the other folders where it may have begun."""
    roots = event.get("workspace_roots")
    named = [
        event.get("cwd"),
        *(roots if isinstance(roots, list) else []),
        os.environ.get("CLAUDE_PROJECT_DIR"),
    ]
    first, *others = [*(Path(folder) for folder in named if folder and isinstance(folder, str)), Path()]
    # Cursor names every root of the workspace, and runs the hook in the one that holds its settings.
    if (
        _is_cursor(event)
        and not event.get("cwd")
        and any(other.resolve() == Path.cwd() for other in others[:-1])
    ):
        return Path(), others
    return first, others


def _is_cursor(event: dict[str, Any]) -> bool:
    return "cursor_version" in event or event.get("hook_event_name") in ("stop", "beforeSubmitPrompt")


def _answer(name: str, event: dict[str, Any], decision: Decision) -> None:
    notice, answer = printable(decision.notice[:4000]), {}
    if decision.block and _is_cursor(event):
        answer = {"followup_message": decision.block}
    elif decision.block:
        verb = "deny" if event.get("hook_event_name") == "AfterAgent" else "block"
        answer = {"decision": verb, "reason": decision.block}
    elif notice and (name == "turn-start" or _is_cursor(event)):
        # At the start, stdout would join the model's context. Cursor has no field for a notice.
        print(notice, file=sys.stderr, flush=True)
    elif notice:
        answer = {"systemMessage": notice}
    if answer:
        print(json.dumps(answer), flush=True)
