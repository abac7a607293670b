"""Trying a subcommand's options on top of a call that works."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs

from loopwalk.init.discover.calls import Caller, Job
from loopwalk.init.discover.goal import Success
from loopwalk.init.discover.grading import Grade, Grader
from loopwalk.init.discover.screening import why_not_parameter
from loopwalk.init.discover.states import Known
from loopwalk.init.discover.surface import Parameter, Subcommand, bind
from loopwalk.init.discover.values import Slot, values_for
from loopwalk.init.recorded_call import RecordedCall

# For the plain options of one subcommand. Those that the user gave matter most.
_MOST_CALLS, _MOST_IF_GIVEN = 6, 30
_DRY_RUN = re.compile(
    r"(?i)\bdry[- ]run\b|\bwould be (done|changed|made)"
    r"|\bwithout (actually |really )?(making|changing|writing|modifying|performing|executing)"
    r"|\b(do not|don't) (actually|make any|change any|write any|modify anything)"
)
_FORMAT = re.compile(r"(output_|out_)?(format|fmt)|output|reporter")


class Trial(NamedTuple):
    base: Success
    option: Parameter
    words: tuple[str, ...]
    at: int  # where they go in the arguments


def is_dry_run(option: Parameter) -> bool:
    named = option.name in ("dry_run", "dryrun", "simulate", "pretend", "noop")
    return not option.arity and (named or bool(_DRY_RUN.search(option.about)))


def _json_words(option: Parameter) -> tuple[str, ...]:
    if not option.arity:
        return option.flags[:1] if "--json" in option.flags else ()
    offered = option.choices or re.findall(r"\w+", option.about)
    spelt = next((word for word in offered if word.lower() == "json"), None)
    is_format = _FORMAT.fullmatch(option.name) and option.type not in ("path", "input")
    if option.choices and spelt:
        return option.flags[0], spelt
    return (option.flags[0], "json") if is_format and spelt else ()


def _unused(base: Success) -> Iterator[tuple[Parameter, int]]:
    """Each option that the call lacks and that may be tried, with its place."""
    binding = bind([base.subcommand], base.call.argv)
    for option in base.subcommand.options if binding else ():
        is_used = binding is None or option in binding.options.values()
        if binding and not is_used and not option.is_about_tool and not why_not_parameter(option):
            is_flag = base.subcommand.label.startswith("-")
            yield (
                option,
                0 if option.leading or is_flag else len(base.call.argv) if option.many else binding.end,
            )


def form_trials(base: Success) -> Iterator[Trial]:
    """The options that make another kind of call of it: an answer in JSON, or a dry run."""
    unused = list(_unused(base))
    if base.call.data is None:
        yield from [
            Trial(base, option, words, at) for option, at in unused if (words := _json_words(option))
        ][:1]
    yield from [Trial(base, option, option.flags[:1], at) for option, at in unused if is_dry_run(option)][:1]


def plain_trials(base: Success, every: Sequence[Subcommand], examples: Sequence[Known]) -> list[Trial]:
    """Options that few subcommands have come first, since they say most about this one."""
    shared = Counter(option.flags for subcommand in every for option in subcommand.options)
    trials = []
    for option, at in sorted(_unused(base), key=lambda pair: shared[pair[0].flags]):
        if is_dry_run(option) or (_json_words(option) and not option.arity):
            continue
        words = [option.flags[0]]
        for number in range(option.arity):
            slot = Slot(option, None, len(base.call.argv) + number)
            values = values_for(base.subcommand, slot, base.state, examples)
            taken = {*words, *base.call.argv, *_json_words(option)}
            words += [value.text for value in values if not value.write and value.text not in taken][:1]
        if len(words) > option.arity:
            trials.append(Trial(base, option, tuple(words), at))
    return trials[: _MOST_IF_GIVEN if base.given else _MOST_CALLS]


def try_all(
    caller: Caller, grader: Grader, trials: Sequence[Trial]
) -> tuple[list[tuple[Trial, RecordedCall]], list[Trial]]:
    """Those that worked, each with its call, and those that were not made."""
    jobs = []
    for base, _, words, at in trials:
        argv = (*base.call.argv[:at], *words, *base.call.argv[at:])
        jobs.append(Job(base.call.before, (attrs.evolve(base.call.step, run=argv),)))
    worked, untried = [], []
    for trial, made in zip(trials, caller.make(jobs), strict=True):
        if made is None:
            untried.append(trial)
        elif (
            isinstance(made, tuple)
            and not grader.why_left_out(made)
            and grader.grade(trial.base.subcommand, trial.base.state, made[0]) is not Grade.REFUSED
        ):
            worked.append((trial, made[0]))
    return worked, untried
