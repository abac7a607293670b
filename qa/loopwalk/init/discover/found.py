"""What discovery hands to inference: calls that worked, and what was left out."""

import attrs

from loopwalk.init.recorded_call import RecordedCall


@attrs.frozen
class Option:
    """An option that worked on top of a found call."""

    words: tuple[str, ...]  # as typed, such as ("--limit", "2") or ("--nl",)
    name: str  # of its parameter, as an identifier
    choices: tuple[str, ...]  # if its value has them
    call: RecordedCall  # the found call with this option added, from the same world
    at: int = 0  # the index of its first word in `call.argv`


@attrs.frozen
class Found:
    call: RecordedCall  # it succeeded, and did its real work where a state allows that
    path: tuple[RecordedCall, ...]  # the steps from the empty project to `call.before`
    subcommand: tuple[str, ...]
    names: dict[int, str]  # for each word of argv that is a value, the name of its parameter
    choices: dict[int, tuple[str, ...]]
    options: tuple[Option, ...]
    aliases: tuple[str, ...]
    given: bool  # `call` is one of the user's own, listed for its options and names
    dry_run: bool  # the call has an option that the tool documents as changing nothing
    idle: bool = False  # in every state that was tried, it changed nothing and printed nothing


@attrs.frozen
class Discovery:
    walk: tuple[RecordedCall, ...]  # one unbroken line of steps from the empty project
    found: tuple[Found, ...]
    left_out: tuple[tuple[str, str], ...]  # a subcommand, and why
    untried: tuple[str, ...]  # what the budget or Ctrl-C stopped
