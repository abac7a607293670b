"""An objection's witnesses as shell conditions."""

from collections.abc import Iterator

from loopwalk.model import witness
from loopwalk.model.result import RunResult
from loopwalk.model.trace import Reading, StepRecord
from loopwalk.model.witness import Files, Path, Witness
from loopwalk.triage.shell.steps import Steps

RECORDED = "\0"  # on both sides of a command, it stands for what that printed when the script was made
_MOST_FILES = 4


def as_recorded(record: StepRecord, *, files: bool) -> Witness:
    """For any oracle: every answer keeps its checksum, and with `files` so does what the step wrote."""
    calls = (*record.calls, *(probe.result for probe in record.probes))
    written = record.result.effects[:_MOST_FILES] if files and record.result else ()
    sums = (witness.file_as_now(witness.after(record.calls[0]), change.path) for change in written)
    return witness.every([*map(witness.answers_as_now, calls), *sums])


def calls_in(condition: Witness, record: StepRecord) -> Iterator[RunResult]:
    for argument in condition.arguments:
        if isinstance(argument, Witness):
            yield from calls_in(argument, record)
        elif isinstance(argument, Files):
            yield argument.call
        elif isinstance(argument, RunResult):
            yield argument
        elif isinstance(argument, Reading) and (call := record.call_for(argument)):
            yield call


def in_shell(condition: Witness, steps: Steps) -> str:
    """Each test but these few is a function of functions.sh."""
    match condition:
        case Witness("and" | "or" as joint, parts):
            texts = (in_shell(part, steps) if part.test == joint else _grouped(part, steps) for part in parts)
            return f" {'&&' if joint == 'and' else '||'}\n    ".join(dict.fromkeys(texts))
        case Witness("not", (inner,)):
            return f"! {_grouped(inner, steps)}"
        case Witness("reading", (reading,)):
            return _reading(reading, steps)
    command = " ".join([condition.test, *(_word(argument, steps) for argument in condition.arguments)])
    return _unchanged(command) if condition.test.endswith("_sum") else command


def _grouped(condition: Witness, steps: Steps) -> str:
    text = in_shell(condition, steps)
    return f"{{ {text}; }}" if condition.test in ("and", "or") else text


def _word(argument: object, steps: Steps) -> str:
    if isinstance(argument, RunResult):
        return steps.call_of(argument).name
    if isinstance(argument, Files):
        call = steps.call_of(argument.call)
        return call.end if argument.at_end else call.start
    return steps.path(argument.name) if isinstance(argument, Path) else steps.quoter.word(str(argument))


def _reading(reading: Reading, steps: Steps) -> str:
    file = reading.file
    if not file and reading.source.startswith("file:"):  # the selector of an `expect`
        file = reading.source.removeprefix("file:").partition("|")[0].strip()
    if file:
        return _unchanged(f"file_sum {steps.snapshot(reading.state or 'after')} {steps.path(file)}")
    if (call := steps.last.call_for(reading) or next(iter(steps.last.calls), None)) is None:
        return in_shell(witness.NEVER, steps)
    exact = witness.has_value(call, reading.value) if reading.found else witness.NEVER
    return _grouped(witness.answers_as_now(call) if exact is witness.NEVER else exact, steps)


def _unchanged(command: str) -> str:
    return f'[ "$({command})" = {RECORDED}{command}{RECORDED} ]'
