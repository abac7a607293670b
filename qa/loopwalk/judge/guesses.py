"""Which of a target's guesses a finding rests on."""

from collections.abc import Iterator, Sequence

from loopwalk.documents.convert import spell
from loopwalk.model.comparisons import leaves
from loopwalk.model.filters import as_text
from loopwalk.model.guesses import Guess, Keys, guesses_in
from loopwalk.model.result import RunResult
from loopwalk.model.selectors import jsonpath, regex
from loopwalk.model.target import Mask, TargetSpec
from loopwalk.model.trace import StepRecord
from loopwalk.target.grammar import Grammar

# All that is declared of a command holds only for the calls that these keys match to it.
_MATCHING = ("run", "stdin", "open")
# A flag may override these.
_OF_FLAGS = ("effect", "output", "exits")


class Guesses:
    def __init__(self, spec: TargetSpec) -> None:
        self._spec, self._all, self._grammar = spec, guesses_in(spec), Grammar(spec)

    def behind(self, rests_on: Sequence[Keys], record: StepRecord) -> dict[str, str]:
        """Why each is not confirmed, by its place in target.toml."""
        if not self._all:
            return {}
        calls = [*record.calls, *(probe.result for probe in record.probes)]
        paths = [path for keys in rests_on for path in self._deciding(keys, calls)]
        return {
            spell(guess.place): guess.why
            for guess in self._all
            if guess.concerns_any(paths) and self._is_in_use(guess, calls)
        }

    def _deciding(self, keys: Keys, calls: Sequence[RunResult]) -> Iterator[Keys]:
        """A key of a command stands also for the keys that apply it, override it or give its default."""
        if len(keys) < 3 or keys[0] != "commands":
            yield keys
            return
        name, key, inner = keys[1], keys[2], keys[3:]
        command = self._spec.command_of(name)
        own = [call for call in calls if call.command == name]
        yield keys
        if key in _OF_FLAGS:
            flags = (text for call in own for text in self._grammar.flags_in(call.argv))
            yield from (("flags", text, key) for text in flags if getattr(self._spec.flags[text], key))
        if key == "exits" and getattr(command.exits, "".join(inner), None) is None:
            yield key, *inner
            return  # the target's codes hold for any call, declared or not
        if key == "output" and command.output is None:
            yield (key,)
        yield from (("commands", name, matching) for matching in _MATCHING)
        if any(self._grammar.match(call.invocation).options for call in own):
            yield "commands", name, "options"

    def _is_in_use(self, guess: Guess, calls: Sequence[RunResult]) -> bool:
        """A mask that meets nothing in these calls has no part in a finding on them."""
        match guess.place:
            case ("masks", str(name), *_):
                return any(_meets(self._spec.masks[name], call) for call in calls)
        return True


def _meets(mask: Mask, call: RunResult) -> bool:
    if mask.commands and call.command not in mask.commands:
        return False
    if mask.select:
        return bool(jsonpath(mask.select).find(call.value))
    texts = [call.stdout, call.stderr, *(as_text(value) for _, value in leaves(call.value))]
    texts += (text for change in call.changes for text in (change.path, change.diff))
    return any(map(regex(mask.pattern or "").search, texts))
