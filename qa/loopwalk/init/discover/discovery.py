"""Discovery from end to end: the surface, a call for each subcommand, one walk, and then the options."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

import attrs

from loopwalk.errors import InputError
from loopwalk.execute.executor import Executor
from loopwalk.init.discover import options
from loopwalk.init.discover.calls import Caller, stopping_on_interrupt
from loopwalk.init.discover.found import Discovery, Found, Option
from loopwalk.init.discover.goal import Goal, Success
from loopwalk.init.discover.grading import Grade, Grader
from loopwalk.init.discover.reading import Surface, read_surface
from loopwalk.init.discover.screening import why_not, why_not_form
from loopwalk.init.discover.search import Search
from loopwalk.init.discover.states import Known, State, is_usable
from loopwalk.init.discover.surface import Form, Subcommand, bind, unnamed, with_next_argument
from loopwalk.init.discover.walk import joined
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.tool import Tool
from loopwalk.text import counted, one_line

_TRIES = 12
_TRIES_WITH_MORE = 2  # for the same subcommand with an optional argument


def check_contained(executor: Executor) -> None:
    if not executor.engine.contained or executor.spec.network:
        why = executor.engine.cannot_contain
        fix = f"This machine cannot contain them: {why}." if why else "Leave out --no-contain."
        raise InputError(f"--discover runs commands that nobody gave, so they must be contained. {fix}")


def discover(
    executor: Executor, tool: Tool, recorded: Sequence[RecordedCall], jobs: int, say: Callable[[str], None]
) -> Discovery:
    """If the budget or Ctrl-C stops it, it returns what it has. After Ctrl-C the counter is `interrupted`."""
    check_contained(executor)
    env = next((call.step.env for call in reversed(recorded) if call.runs_tool), {})
    warm = executor.warm if executor.warm and executor.warm.is_on else None
    caller = Caller(executor, jobs, env, say)
    with stopping_on_interrupt(executor.counter):
        discovery = _discovery(caller, tool, recorded)
        if warm and warm.off and not caller.stopped:  # nothing may rest on its answers
            say(warm.notice)
            return _discovery(Caller(executor.real(), jobs, env, say), tool, recorded)
    return discovery


def _discovery(caller: Caller, tool: Tool, recorded: Sequence[RecordedCall]) -> Discovery:
    caller.say("Reading the tool's help")
    surface = read_surface(caller, tool.name, recorded[-1].after if recorded else caller.executor.start)
    if not surface.subcommands:
        if caller.stopped:
            return Discovery(tuple(recorded), (), (), ("the tool's help",))
        return Discovery(tuple(recorded), (), ((tool.name, "--help, help and -h give no usage text"),), ())
    asked = surface.asked
    grader = Grader.after(asked and caller.one(asked.after, caller.step(asked.argv)))
    states, given = _users_own(caller, surface, grader, recorded)
    left_out = {each: why for each in surface.subcommands if each not in given and (why := why_not(each))}
    wanted = [each for each in surface.subcommands if each not in given and each not in left_out]
    caller.say(f"Looking for working calls of {counted(len(wanted), 'subcommand')}")
    search = Search(caller, surface, grader, states, _leading(surface, recorded))
    goals = [Goal(each, _forms(each), _examples(each), _TRIES) for each in wanted]
    search.run(goals, "Subcommands")
    untried = [goal.subcommand.label for goal in goals if caller.stopped and goal.is_open and not goal.best]
    for goal in goals:
        own = goal.subcommand
        is_group = any(each.words[:-1] == own.words and each is not own for each in surface.subcommands)
        if goal.left_out or not (goal.best or is_group or own.label in untried):
            left_out[own] = goal.left_out or _why_none(goal)
    best = given | {goal.subcommand: goal.best for goal in goals if goal.best and not goal.left_out}
    bases = [best[each] for each in surface.subcommands if each in best]
    longer = _with_more_arguments(search, bases)
    forms, unmade = options.try_all(caller, grader, [t for base in bases for t in options.form_trials(base)])
    walk = joined(caller, grader, recorded, [each for each in (*bases, *longer) if not each.given])
    untried += ["the rest of the walk"] if caller.stopped else []
    caller.say(f"Trying the options of {counted(len(bases), 'subcommand')}")
    turns = zip_longest(
        *(options.plain_trials(b, surface.subcommands, _examples(b.subcommand)) for b in bases)
    )
    worked, stopped = options.try_all(caller, grader, [trial for turn in turns for trial in turn if trial])
    untried += dict.fromkeys(f"options of {trial.base.subcommand.label}" for trial in (*unmade, *stopped))
    found = []
    for base in bases:
        kept = (
            Option(t.words, t.option.name, t.option.choices, call, t.at)
            for t, call in worked
            if t.base is base
        )
        found.append(_found(base, tuple(kept)))
        found += [_found(each, ()) for each in longer if each.subcommand is base.subcommand]
        found += [
            _found(_with_option(trial, call), ())
            for trial, call in forms
            if trial.base is base and (options.is_dry_run(trial.option) or call.data is not None)
        ]
    reasons = tuple((each.label, left_out[each]) for each in surface.subcommands if each in left_out)
    return Discovery(walk, tuple(found), reasons, tuple(untried))


def _users_own(
    caller: Caller, surface: Surface, grader: Grader, recorded: Sequence[RecordedCall]
) -> tuple[list[State], dict[Subcommand, Success]]:
    """The states that the user's steps pass, the last first, and their best call of each subcommand."""
    state, states = State(caller.executor.start), []
    given: dict[Subcommand, Success] = {}
    for call in recorded:
        binding = bind(surface.subcommands, call.argv) if call.runs_tool else None
        if binding and not any(map(options.is_dry_run, binding.options.values())):
            own, grade = binding.subcommand, grader.grade(binding.subcommand, state, call)
            if grade > (given[own].grade if own in given else Grade.REFUSED):
                given[own] = Success(own, state, call, binding.values, grade, given=True)
        if grader.changed(call):
            states.append(state)
        state = state.then(call, binding.values, binding.subcommand) if binding else state.then(call, {})
    return [state, *reversed(states)], given


def _leading(surface: Surface, recorded: Sequence[RecordedCall]) -> tuple[str, ...]:
    """Options such as `--db FILE`, if the user typed the same before every subcommand."""
    bindings = ((call, bind(surface.subcommands, call.argv)) for call in recorded if call.ok)
    starts = {call.argv[: binding.start] for call, binding in bindings if binding}
    start = starts.pop() if len(starts) == 1 else ()
    return start if start and start[0].startswith("-") else ()


def _forms(subcommand: Subcommand) -> dict[Form, float]:
    if subcommand.forms:
        return {form: float(at) for at, form in enumerate(subcommand.forms) if not why_not_form(form)}
    return {(*subcommand.words, *map(unnamed, range(count))): 0.2 * count for count in range(3)}


def _examples(subcommand: Subcommand) -> list[Known]:
    bindings = ((argv, bind([subcommand], argv)) for argv in subcommand.examples)
    return [
        Known(argv[at], parameter.name, "argument")
        for argv, binding in bindings
        for at, parameter in (binding.values.items() if binding else ())
        if is_usable(argv[at])
    ]


def _with_more_arguments(search: Search, bases: Sequence[Success]) -> list[Success]:
    """An optional argument can make another command of it, as when `tag` lists and `tag NAME` writes."""
    goals = {}
    for base in bases:
        own = base.subcommand
        names = {parameter.name for parameter in base.parameters.values()}
        forms = [form for form in _longer_forms(own, names) if not why_not_form(form)]
        if forms and not (base.grade is Grade.WORKED and search.grader.changed(base.call)):
            goals[base] = Goal(own, {forms[0]: 0.0}, _examples(own), _TRIES_WITH_MORE)
    search.run(list(goals.values()), "Optional arguments")
    return [
        goal.best
        for base, goal in goals.items()
        if goal.best
        and not goal.left_out
        and goal.best.grade is Grade.WORKED
        and goal.best.call.argv != base.call.argv
    ]


def _longer_forms(subcommand: Subcommand, filled: set[str]) -> Iterator[Form]:
    for form in subcommand.forms:
        longer = with_next_argument(form)
        if longer and any(
            not isinstance(item, str) and item.required and item.name not in filled for item in longer
        ):
            yield longer


def _why_none(goal: Goal) -> str:
    if wants := next((refusal.wants for refusal in goal.refusals if refusal.wants), ""):
        return wants
    refusals = sorted(goal.refusals, key=lambda refusal: refusal.wants_repository)  # one was made for it
    reason = next((refusal.reason for refusal in refusals if refusal.reason), "")
    return "no call worked" + (f": {one_line(re.sub('(?i)^error: ', '', reason), 120)}" if reason else "")


def _with_option(trial: options.Trial, call: RecordedCall) -> Success:
    """Its words are no values, since another value would make it another kind of call."""
    moved = {at + len(trial.words) * (at >= trial.at): each for at, each in trial.base.parameters.items()}
    return attrs.evolve(trial.base, call=call, parameters=moved, given=False)


def _found(success: Success, own: tuple[Option, ...]) -> Found:
    subcommand, parameters = success.subcommand, success.parameters
    binding = bind([subcommand], success.call.argv)
    return Found(
        success.call,
        success.state.path,
        subcommand.words,
        {at: parameter.name for at, parameter in parameters.items()},
        {at: parameter.choices for at, parameter in parameters.items() if parameter.choices},
        own,
        subcommand.aliases,
        success.given,
        dry_run=bool(binding and any(map(options.is_dry_run, binding.options.values()))),
        idle=success.grade is Grade.IDLE,
    )
