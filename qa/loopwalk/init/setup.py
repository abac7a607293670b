"""The steps that only prepare a project. A read joins them if any first call makes the store."""

from collections.abc import Sequence

from loopwalk.execute.executor import has_folder
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.replay import replay
from loopwalk.init.study import Study
from loopwalk.init.values import fresh_step, new_values

_MOST_READS = 4


def setup_length(study: Study, recorded: Sequence[RecordedCall]) -> int:
    """It ends with the first write if that is one to make only once, or else before the first call."""
    start = next(at for at, call in enumerate(recorded) if call.runs_tool)
    first = next((at for at, call in enumerate(recorded) if call.ok and study.touched(call)), None)
    if first is None or not _is_made_once(study, recorded[first], recorded[first + 1 :]):
        return start
    return first + 1


def _is_made_once(study: Study, call: RecordedCall, later: Sequence[RecordedCall]) -> bool:
    """With new values it does nothing, at once or at the end, or it starts the project anew."""
    others = [other for other in later if other.runs_tool]
    if not any(map(study.writes, others)) or any(other.argv[:1] == call.argv[:1] for other in others):
        return False
    if all(
        other.step.cwd
        and not has_folder(call.before, other.step.cwd)
        and has_folder(call.after, other.step.cwd)
        for other in others
    ):
        return True  # it makes the folder that they run in
    values = new_values(study, call)
    step, last = fresh_step(call, values, "again"), later[-1].after
    at_once, at_end = study.lab.each(lambda world: study.run(world, step), (call.after, last))
    if at_once is None or at_end is None or (values and study.writes(at_once)):
        return False
    if not study.writes(at_end):
        # A read that makes the store does nothing later either, but it shows the state and no write needs it.
        write = next(filter(study.writes, others))
        is_needed = not study.writes(study.run(call.before, write.step))
        return not at_end.ok or is_needed or study.gist(at_end) == study.gist(at_once)
    made = [name for name in study.effects(call) if name not in call.before.entries]
    if (
        not values
        and at_once.ok
        and not study.effects(at_once)
        and sum(bool(set(made) & set(study.effects(other))) for other in others) > 2
    ):
        return True  # it makes the file that the other writes work on
    reads = [other.step for other in others if other.ok and not study.effects(other)][:_MOST_READS]
    return (
        not values
        and bool(reads)
        and any(
            all(study.says_the_same(study.run(at_end.after, read), study.run(world, read)) for read in reads)
            for world in (call.after, last)
        )
    )


def with_first_use_read(
    study: Study, recorded: Sequence[RecordedCall], setup: int
) -> list[RecordedCall] | None:
    """The walk again with a read in front, if the tool makes its store on whichever call comes first.

    Without it every read would seem to write, and a greeting on first use would hide a read's output format.
    """
    if any(call.runs_tool for call in recorded[:setup]):
        return None
    blank, last = recorded[setup].before, recorded[-1].after
    writing = {call.argv[:1] for call in recorded if study.effects(call)}
    reads = [
        call
        for call in recorded
        if call.ok and call.stdout and not study.effects(call) and call.argv[:1] not in writing
    ]
    # The chosen read is declared `tidy` and is checked less, so prefer a short command that answers in prose.
    reads.sort(key=lambda call: (call.data is not None, len(call.stdout.split()) == 1, len(call.argv)))
    tries = study.lab.each(lambda read: study.run(blank, read.step), reads[:_MOST_READS])
    # A file that the read was given by name is no store of the tool's own choosing.
    makers = [
        tried
        for tried in filter(None, tries)
        if any(
            name not in blank.entries and name in last.entries and name not in tried.argv
            for name in study.touched(tried)
        )
    ]
    maker = next((tried for tried in makers if tried.ok), None)
    if maker is None or 2 * len(makers) <= len(tries):  # then it is those reads that are odd
        return None
    again = replay(study.lab, recorded[setup:], maker.after).calls
    same = [call.ok for call in again] == [call.ok for call in recorded[setup:]]
    return [*recorded[:setup], maker, *again] if same else None
