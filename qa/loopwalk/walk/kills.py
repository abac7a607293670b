"""Killing a write as soon as it touches a file, and seeing what that leaves."""

import posixpath

import attrs

from loopwalk.compare.changes import diff_of
from loopwalk.compare.layout import parse_error
from loopwalk.execute.executor import Executor
from loopwalk.model.invocation import KillOnChange
from loopwalk.model.trace import Interruption, Probe
from loopwalk.state.edits import with_files
from loopwalk.state.world import PROJECT_ROOT, Entry
from loopwalk.walk.driver import Transition

_DAY_NS = 86_400 * 10**9


def interrupt(executor: Executor, transition: Transition) -> tuple[Interruption | None, list[Probe]]:
    """Two kills: one when a file that the write replaces changes, one when its folder does, as for a lock."""
    step, start, end, layout = (
        transition.record.step,
        transition.before.world,
        transition.after.world,
        executor.layout,
    )
    [call] = step.invocations
    later = call.with_env(executor.spec.real_time)
    changed = [
        change
        for change in transition.outcomes[0].result.effects
        if change.after and change.after.kind == "file"
    ]
    files = [change.path for change in changed if change.before]
    folders = sorted({posixpath.dirname(change.path) or PROJECT_ROOT for change in changed})
    found: tuple[Interruption | None, list[Probe]] = (None, [])
    for watched in filter(None, (files, folders)):
        result, _, killed = executor.call(start, call.with_fault(KillOnChange(tuple(watched))))
        if result.exit_code >= 0:
            continue
        torn = [
            name
            for name in files
            if _torn(name, start.entries[name], killed.entries.get(name), end.entries[name])
        ]
        known = {layout.masker.text(name) for name in (*start.entries, *end.entries)}
        leftovers = [name for name in sorted(killed.entries) if layout.masker.text(name) not in known]
        # A lock that expires blocks nothing for good, so what was left is made old.
        aged = {
            name: attrs.evolve(killed.entries[name], mtime_ns=killed.entries[name].mtime_ns - _DAY_NS)
            for name in leftovers
        }
        killed = with_files(killed, aged)
        retry = executor.call(killed, later).result
        probes = [Probe("kill", retry, "other")]
        if leftovers and not retry.ok:
            cleared = with_files(killed, dict.fromkeys(leftovers))
            probes.append(Probe("kill/cleared", executor.call(cleared, later).result, "other"))
        detail = "\n".join(
            f"{name}\n{diff_of(start.entries[name], killed.entries.get(name))}" for name in torn[:1]
        )
        found = Interruption(tuple(sorted(set(map(layout.kind_of, torn)))), tuple(leftovers), detail), probes
        if torn or len(probes) > 1 or retry.crash:
            break
    return found


def _torn(name: str, old: Entry, left: Entry | None, new: Entry) -> bool:
    """A whole file from between two saves of one command is not torn, nor is a log between two lines."""
    if left is None:
        return True
    if left.content in (old.content, new.content):
        return False
    unparsable = parse_error(name, left.content) and not parse_error(name, new.content)
    appended_lines = left.content.startswith(old.content) and left.content.endswith(b"\n")
    return bool(unparsable) or (new.content.startswith(left.content) and not appended_lines)
