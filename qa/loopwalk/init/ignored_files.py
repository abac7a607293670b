"""Logs, caches and locks: files that calls change, and that no call needs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from loopwalk.init.lab import Lab
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.replay import tokens_of
from loopwalk.model.globs import HOME, SCRATCH, matches
from loopwalk.state.edits import with_files

CACHE = f"{HOME}/.cache/"
_MOST_CALLS = 8
_FEWEST_CALLS = 3
_SAMPLES = 8


def escape_glob(name: str) -> str:
    return re.sub(r"([][*?\\])", r"\\\1", name)


def find_unneeded(lab: Lab, calls: Sequence[RecordedCall]) -> list[str]:
    """Globs for them. The calls must answer as before when those files are taken away."""
    suspects = _suspects(calls)
    if _is_needed(lab, calls, suspects):
        suspects = [glob for glob in suspects if suspects[1:] and not _is_needed(lab, calls, [glob])]
    return _as_ignored(suspects, calls)


def find_error_logs(calls: Sequence[RecordedCall]) -> list[str]:
    """Globs for new files that a refusal points the user to, and that no success changes."""
    logs = {
        _family(name)
        for call in calls
        if call.runs_tool and not call.ok
        for name, old, new in call.changes
        if new and not old and new.kind == "file" and new.size
        if (own := posixpath.basename(name)) in call.stdout + call.stderr and own not in " ".join(call.argv)
    }
    worked = {name for call in calls if call.ok or not call.runs_tool for name, _, _ in call.changes}
    return _as_ignored([glob for glob in logs if not any(matches(glob, name) for name in worked)], calls)


def _as_ignored(globs: Sequence[str], calls: Sequence[RecordedCall]) -> list[str]:
    kept = {name for call in calls for name in call.after.files if not matches(globs, name)}
    return sorted({_widened(glob, kept) for glob in globs if not glob.startswith(SCRATCH)})


def _suspects(calls: Sequence[RecordedCall]) -> list[str]:
    changers: dict[str, set[RecordedCall]] = defaultdict(set)
    filled = set()
    for call in calls:
        for name, old, new in call.changes:
            if (entry := new or old) and entry.kind != "folder":
                changers[glob := _family(name)].add(call)
                filled |= {glob} if entry.size else set()
    cached = [glob for glob in changers if glob == CACHE or glob.startswith(SCRATCH)]
    others = [glob for glob in changers if glob not in cached]
    always = [glob for glob in others if len(changers[glob]) == len(calls) >= _FEWEST_CALLS]
    writes = {call for glob in others if glob in filled and glob not in always for call in changers[glob]}
    logs = always if writes and len(writes) < len(calls) else []
    locks = [glob for glob in others if glob not in filled and len(changers[glob] & writes) > 1]
    return sorted({*cached, *logs, *locks})


def _family(name: str) -> str:
    """A name with a number in it stands for all such files in its folder."""
    if name.startswith(CACHE):
        return CACHE
    return "/".join(
        f"*{escape_glob(posixpath.splitext(part)[1].rstrip('0123456789'))}".rstrip(".")
        if re.search(r"\d\d", part)
        else escape_glob(part)
        for part in name.split("/")
    )


def _is_needed(lab: Lab, calls: Sequence[RecordedCall], globs: Sequence[str]) -> bool:
    def misses(call: RecordedCall) -> bool:
        stripped = with_files(call.before, dict.fromkeys(call.before.find(globs)))
        if (without := lab.run(stripped, call.step)) is None:
            return False
        if without.result.exit_code != call.result.exit_code:
            return True
        # A word of a random answer may be missing by chance, but not time after time.
        lost = set(tokens_of(call)) - set(tokens_of(without))
        for attempt in (f"sample {number}" for number in range(_SAMPLES)):
            if not lost:
                break
            lab.wait_for_tick()
            kept, without = (lab.run(world, call.step, attempt) for world in (call.before, stripped))
            lost = lost & set(tokens_of(kept)) - set(tokens_of(without)) if kept and without else set()
        return bool(lost)

    latest = {call.argv[:2]: call for call in calls if call.ok and call.before.find(globs)}
    return any(map(misses, list(latest.values())[-_MOST_CALLS:]))


def _widened(glob: str, kept: Collection[str]) -> str:
    """The highest folder that holds nothing else, so that making the folder is no change either."""
    if glob == CACHE:
        return glob
    parts = glob.split("/")
    folders = ("/".join(parts[:size]) + "/" for size in range(2 if parts[0] == HOME else 1, len(parts)))
    return next((folder for folder in folders if not any(matches(folder, name) for name in kept)), glob)
