"""Which words of a call are values, and of what sort, told by calling it with others in their place."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

import attrs

from loopwalk.compare.databases import is_opaque
from loopwalk.errors import HarnessError
from loopwalk.init.arguments import Arguments, Place
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.study import Study
from loopwalk.init.tracers import in_files
from loopwalk.model.step import Step
from loopwalk.model.tracers import Span, number_tracer, spans_in, traced, tracer
from loopwalk.model.value_forms import kind_of_value, shifted
from loopwalk.state.edits import resolved, with_files

# In order of precedence. A `measure` is a date, a time, a duration or a version. A `reference` names
# something that an earlier step made.
Role = Literal["text", "id", "number", "measure", "path", "reference", "expression", "choice"]
_MOST_READS = 4


@attrs.frozen(eq=False)
class Value:
    call: RecordedCall
    place: Place
    role: Role
    span: Span = (0, 0)  # where a text takes a tracer
    refusal: RecordedCall | None = None  # the call with a value that names nothing
    maker: RecordedCall | None = None  # of an id, or of the file that a name is from
    origin: "Value | None" = None  # the text that a reference repeats
    witness: RecordedCall | None = None  # of a reference: the call in a walk with a tracer for that name
    choices: tuple[str, ...] = ()
    is_random: bool = False

    @property
    def text(self) -> str:
        return Arguments.of(self.call.step)[self.place]

    def fresh(self, salt: object) -> str:
        """Another value that the tool should take. What names an existing thing stays."""
        if self.role == "text":
            return traced(self.text, self.span, self.place, salt)
        if self.role == "number" and self.call.changes:
            return number_tracer(self.place, salt)
        return self.text

    def tried_with(self, study: Study, text: str) -> RecordedCall | None:
        return tried_with(study, self.call, self.place, text)


def tried_with(study: Study, call: RecordedCall, place: Place, text: str) -> RecordedCall | None:
    return study.run(call.before, Arguments.of(call.step).with_values({place: text}))


def fresh_step(call: RecordedCall, values: Iterable[Value], salt: object) -> Step:
    return Arguments.of(call.step).with_values({value.place: value.fresh(salt) for value in values})


def new_values(study: Study, call: RecordedCall) -> list[Value]:
    """Those that do not depend on what earlier steps made."""
    found = (own_value(study, call, place) for place in Arguments.of(call.step).places)
    return list(filter(None, found))


def own_value(study: Study, call: RecordedCall, place: Place) -> Value | None:
    arguments = Arguments.of(call.step)
    text = arguments[place]
    if not call.ok:
        return None
    if not arguments.is_stdin(place) and _is_path(study, call, place):
        return Value(call, place, "path")
    if kind_of_value(text) not in (None, "number") and (other := shifted(text, 1)):
        tried = tried_with(study, call, place, other)
        if tried and tried.ok and study.writes(tried) == study.writes(call):
            return Value(call, place, "measure")
    return _stored_text(study, call, place) if study.writes(call) else None


def file_named(call: RecordedCall, text: str) -> str:
    """The name in a world that this argument leads to. Empty if it leads outside."""
    with suppress(HarnessError):
        return resolved(
            call.before, text if text.startswith("/") else posixpath.join(".", call.step.cwd or "", text)
        )
    return ""


def edited_file(call: RecordedCall) -> str:
    """The name of the file that the user wrote in this step, if any."""
    path = call.step.write or call.step.append
    return resolved(call.before, path) if path else ""


def _is_path(study: Study, call: RecordedCall, place: Place) -> bool:
    text = Arguments.of(call.step)[place]
    entry = call.before.entries.get(file_named(call, text))
    if entry is None or (entry.kind != "file" and "/" not in text):
        return False
    if not text.isalnum():
        return True
    # A plain word may be a keyword or an id that a file happens to be named after, so try a copy.
    copy = tracer("copy")
    step = Arguments.of(call.step).with_values({place: copy})
    tried = study.run(with_files(call.before, {file_named(call, copy): entry}), step)
    absent = study.run(call.before, step)
    return bool(tried and absent and tried.ok and (not absent.ok or tried.stdout != absent.stdout))


def _stored_text(study: Study, call: RecordedCall, place: Place) -> Value | None:
    arguments, changed = Arguments.of(call.step), study.effects(call)
    text = arguments[place]
    spans = spans_in(text)
    seen = any(in_files(call, text[slice(*span)], changed) for span in spans)
    hidden = any(is_opaque(call.after.entries.get(name)) for name in changed)
    if arguments.may_be_subcommand(place) and study.gained(call, text, in_names=False) <= 0:
        return None
    if not (seen or hidden) or (re.match(r"/|\.\./", text) and not file_named(call, text)):
        return None
    gains = [study.gained(call, text[slice(*span)]) for span in spans]
    if min(gains) < 0 >= max(gains):  # it takes the word away
        return None
    if text.startswith("/"):  # its folders must stay, or it would lead outside the workspace
        start = text.rfind("/") + 1
        spans = [(start + left, start + right) for left, right in spans_in(text[start:])]
    for span in spans:
        tried = tried_with(study, call, place, traced(text, span, place))
        if tried is None:
            return Value(call, place, "text", span) if study.gained(call, text) > 0 and " " in text else None
        word = tracer(place)
        if study.writes(tried) and (
            in_files(tried, word, study.effects(tried)) or (hidden and _is_shown(study, tried, word))
        ):
            return Value(call, place, "text", span)
    return None


def _is_shown(study: Study, write: RecordedCall, word: str) -> bool:
    """For a store that is compressed or encoded."""
    reads = {
        call.argv[:2]: call.step
        for call in study.calls
        if call.ok and call.stdout and not study.effects(call)
    }
    answers = (study.run(write.after, step) for step in list(reads.values())[:_MOST_READS])
    return any(answer and word in answer.said.lower() for answer in answers)
