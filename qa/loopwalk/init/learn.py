"""The order of init's experiments. Each stage covers every command, so a budget is spent breadth first."""

from collections.abc import Sequence

from loopwalk.execute.executor import has_folder
from loopwalk.init import answers
from loopwalk.init.capped_reads import find_capped_reads
from loopwalk.init.command_patterns import CommandPattern, group_calls
from loopwalk.init.discover import Discovery
from loopwalk.init.draft import TargetDraft
from loopwalk.init.effects import declare_effects, try_in_all_states
from loopwalk.init.ensures import declare_ensures
from loopwalk.init.file_kinds import declare_files
from loopwalk.init.ignored_files import find_error_logs, find_unneeded
from loopwalk.init.lab import Lab
from loopwalk.init.listings import learn_ids
from loopwalk.init.mints import learn_mints
from loopwalk.init.options import declare_options
from loopwalk.init.phrases import with_phrases_joined
from loopwalk.init.proposal import Proposal, propose
from loopwalk.init.quantities import declare_quantities
from loopwalk.init.read_backs import declare_read_backs, learn_read_backs
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.refusals import reason
from loopwalk.init.replay import replay
from loopwalk.init.roles import dry_runs_among, find_values
from loopwalk.init.routes import declare_routes
from loopwalk.init.samples import WriteStudy
from loopwalk.init.setup import setup_length, with_first_use_read
from loopwalk.init.slot_grammar import learn_grammar
from loopwalk.init.slot_types import Types, declare_types, find_types
from loopwalk.init.state_files import Globber, calls_of, declare_state
from loopwalk.init.study import Study, Walk
from loopwalk.init.volatility import declare_masks
from loopwalk.process.supervisor_client import why_not_intercepted
from loopwalk.state.world import World
from loopwalk.target.blocks import NETWORK
from loopwalk.text import one_line, some

_MOST_SAMPLED_STATES = 6


def learn(lab: Lab, recorded: Sequence[RecordedCall], discovery: Discovery | None = None) -> Proposal:
    discovery = discovery or Discovery(tuple(recorded), (), (), ())
    draft = TargetDraft()
    study = Study(lab, draft, draft.layout(all_of_home=True))
    _observe(study, recorded, discovery)
    lab.begin("which words are values")
    offered = {found.call: found.choices for found in discovery.found}
    dry_runs = dry_runs_among(study.calls, [found.call for found in discovery.found if found.dry_run])
    commands = group_calls(study, find_values(study, offered, dry_runs))
    for command in commands:
        _declare_call(study, command)  # it goes first, and is made again once its slots have names
    lab.begin("which commands read, and which write")
    try_in_all_states(study, commands)
    _ignore(study, find_error_logs(calls_of(study, commands)))
    declare_effects(study, commands, dry_runs)
    for command in commands:
        answers.declare_output(study, command)
        answers.declare_negative(study, command)
    answers.declare_failures(study, commands)
    answers.declare_unsteady(study, commands)
    lab.begin("the types of values, and where ids are listed")
    labels = {(found.call, word): name for found in discovery.found for word, name in found.names.items()}
    types = find_types(study, commands, labels)
    for kind in dict.fromkeys(types.values()):
        draft.seen(("types", kind.name), "kind", "")  # it goes first
        learn_ids(study, commands, kind)
    writes = _learn_writes(study, commands, types)
    declare_types(study, commands, types)
    lab.begin("the files")
    globber = Globber.of(study, commands)
    declare_files(study, commands, globber)
    declare_state(study, commands, globber)
    lab.begin("which counts agree")
    declare_routes(study, types)
    declare_quantities(study, commands, *_other_states(study, writes))
    for command in commands:
        _declare_call(study, command)
        _remark(study, command)
    _remark_on_failures(study, commands)
    declare_options(study, commands, discovery)
    _declare_races(draft)
    lab.check()
    draft.untried += [*discovery.untried, *(f"experiments on {stage}" for stage in lab.untried)]
    return propose(study, commands, was_given=any(call.runs_tool for call in recorded))


def _observe(study: Study, recorded: Sequence[RecordedCall], discovery: Discovery) -> None:
    """Fills in the study: what is no state, what varies, the set-up and the states."""
    lab, draft = study.lab, study.draft
    lab.begin("what varies between runs")
    found = [one for one in discovery.found if not one.given]
    lab.remember([*discovery.walk, *(one.call for one in found)])
    _ignore(study, find_unneeded(lab, [call for call in discovery.walk if call.runs_tool]))
    whole = lab.each(lambda call: with_phrases_joined(study, call), discovery.walk)
    has_both = any(call.runs_tool for call in recorded) and len(whole) > len(recorded)
    walks = [whole[: len(recorded)], whole] if has_both else [whole]
    calls = list(
        dict.fromkeys([*(call for call in walks[0] if call.runs_tool), *(one.call for one in found)])
    )
    _declare_blocks(draft, calls)
    lab.wait_for_tick()
    later = lab.each(lambda call: lab.run(call.before, call.step, "later"), calls)
    study.walks = lab.each(lambda walk: _walked_twice(lab, walk), walks)
    declare_masks(
        study,
        [(call, again) for call, again in zip(calls, later, strict=True) if again],
        [
            pair
            for walk in study.walks
            for pair in zip(walk.calls, walk.second.calls, strict=False)
            if pair[0].runs_tool
        ],
    )
    if lab.stopped:
        draft.seen(("oracles", "determinism"), "severity", "smell")
        draft.seen(("oracles", "determinism"), "reason", "init ended before it knew what varies between runs")
    study.history = _histories(walks[0])
    study.setup = setup_length(study, walks[0])
    if rewalked := with_first_use_read(study, walks[0], study.setup):
        study.walks[0], study.history = _walked_twice(lab, rewalked), _histories(rewalked)
        study.first_use_read, study.setup = rewalked[study.setup], study.setup + 1
    typed = {call.step.invocations for call in (*walks[0], *study.history)}
    study.history |= {one.call: one.path for one in found if one.call.step.invocations not in typed}
    study.find_states()


def _ignore(study: Study, globs: Sequence[str]) -> None:
    if globs:
        every = sorted({*study.draft.get(("state",), "ignore", ()), *globs})
        study.draft.seen(("state",), "ignore", every, "These are logs, caches or locks, which no call needs.")
        study.refresh_layout()


def _walked_twice(lab: Lab, calls: Sequence[RecordedCall]) -> Walk:
    return Walk(calls, replay(lab, calls, calls[0].before, "second"))


def _histories(walk: Sequence[RecordedCall]) -> dict[RecordedCall, Sequence[RecordedCall]]:
    return {call: walk[:index] for index, call in enumerate(walk) if call.runs_tool}


def _declare_blocks(draft: TargetDraft, calls: Sequence[RecordedCall]) -> None:
    if address := next((address for call in calls for address in call.result.blocked), None):
        draft.seen((), "may_block", [NETWORK], f"It tried to reach {address}, and worked without it.")
        draft.remarks.append(f"It tried to reach {address}, and worked although containment blocked that.")


def _other_states(study: Study, writes: Sequence[WriteStudy]) -> tuple[list[World], list[World]]:
    """With new values, and with the same values twice."""
    calls = [known.samples[-1].call for known in writes if known.samples][:_MOST_SAMPLED_STATES]
    repeats = (study.run(call.after, call.step) for call in calls)
    return [call.after for call in calls], [call.after for call in repeats if call and study.writes(call)]


def _declare_races(draft: TargetDraft) -> None:
    """Many tools take no lock anywhere, and promise nothing about calls at the same moment."""
    if not why_not_intercepted():  # each race then sees that for itself
        return
    draft.seen(("oracles", "lost-update"), "severity", "smell")
    reason = (
        "On this machine, init could not see whether the tool takes a lock. If it does, delete this table."
    )
    draft.seen(("oracles", "lost-update"), "reason", reason)


def _learn_writes(study: Study, commands: Sequence[CommandPattern], types: Types) -> list[WriteStudy]:
    lab = study.lab
    writes = [
        WriteStudy(study, commands, types, command)
        for command in commands
        if command.effect == "write" and not study.only_prepares(command.calls[0])
    ]
    lab.begin("which reads show what each write stored")
    lab.each(WriteStudy.take_samples, writes)
    find_capped_reads(writes)
    for stage in (learn_mints, learn_read_backs):
        lab.each(stage, writes)
    lab.begin("what each value may hold")
    for known in writes:  # one after another, since they share what is known of a type
        for slot in known.write.slots:
            learn_grammar(known, slot)
    for known in writes:
        declare_read_backs(known)
    lab.begin("what else each write ensures")
    lab.each(declare_ensures, writes)
    return writes


def _declare_call(study: Study, command: CommandPattern) -> None:
    draft = study.draft
    draft.seen(command.table, "run", command.template)
    if command.stdin is not None:
        draft.seen(command.table, "stdin", command.stdin)
    if (cwd := command.calls[0].step.cwd) and has_folder(study.states[0], cwd):
        draft.seen(command.table, "cwd", cwd)


def _remark(study: Study, command: CommandPattern) -> None:
    draft = study.draft
    if study.first_use_read in command.calls:
        draft.remarks.append(f"Its first call makes its store, so `{command.name}` is in the set-up.")
        if not command.in_json and any(call.data is not None for call in command.calls):
            draft.remarks.append(
                f"As a first call, `{command.name}` does not answer in JSON, so it is taken for prose. "
                "Give init another read to take its place in the set-up."
            )
    elif study.only_prepares(command.calls[0]):
        draft.seen(command.table, "generate", False, "It is part of the set-up.")


def _remark_on_failures(study: Study, commands: Sequence[CommandPattern]) -> None:
    """One remark for each reason, since a fault in the set-up makes many commands fail alike."""
    failed: dict[str, list[str]] = {}
    for command in commands:
        if not (
            command.reads or study.only_prepares(command.calls[0]) or any(call.ok for call in command.seen)
        ):
            why = one_line(reason(command.calls[0], study.calls))
            failed.setdefault(why, []).append(f"`{one_line(command.name, 40)}`")
    for why, names in failed.items():
        said = f" The tool said: {why}" if why else ""
        study.draft.remarks.append(f"Little is known of {some(names, 3)}, which never succeeded.{said}")
