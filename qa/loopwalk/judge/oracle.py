"""What an oracle is: a pure function from one step of a trace, and the steps before it, to verdicts."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from enum import Enum
from typing import Any, Literal, TypeVar
from weakref import WeakKeyDictionary

import attrs

from loopwalk.compare.answers import AnswerDiff, diff_answers, twin_policy
from loopwalk.errors import InputError, plugin_error
from loopwalk.judge.guesses import Guesses
from loopwalk.model.finding import Harm, Severity
from loopwalk.model.masks import Masker
from loopwalk.model.result import RunResult
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import StepRecord
from loopwalk.model.witness import Witness

T = TypeVar("T")


class _Pass(Enum):
    PASS = "pass"


PASS = _Pass.PASS


@attrs.frozen
class Unknown:
    """The evidence is missing. This is never counted as a pass."""

    reason: str


@attrs.frozen
class Objection:
    """`cause` decides the group, so it holds no path, value, time or name that a user chose."""

    cause: tuple[str, ...]
    title: str
    expected: str
    seen: str
    evidence: dict[str, Any] = attrs.field(factory=dict)
    call: RunResult | None = None  # the call to blame, if not the step's own
    needs: tuple[str, ...] = ()  # the labels of the probes that show it
    since: int = 0  # how many steps back its evidence starts
    smell: bool = False  # no contract was stated here, whatever the oracle's severity
    files: tuple[str, ...] = ()  # if the cause ends with a kind of file: the paths, so that ids need no name
    key: tuple[str, ...] = ()  # decides the group in place of a cause that is too coarse or too fine
    site: str = ""  # where in the engine's code it happened; each site is a group of its own
    rests_on: tuple[tuple[str, ...], ...] = ()  # the keys of target.toml that make it a defect
    witnesses: (
        Sequence[Witness] | None
    ) = ()  # for a shell script, the most exact first; None if none can tell
    harm: Harm | None = None  # by default, the oracle's
    unpromised: str = ""  # why it is a smell unless the target regrades its oracle; its ids stay the same
    joins: str = ""  # another oracle, whose group for this cause it is counted in
    # Its control shows that an odd value is to blame, so the step's other violations join it.
    leads: bool = False
    trigger: str = ""  # it ends the title, as in "when notes.json is empty"; shrinking may narrow it


Verdict = _Pass | Unknown | Objection
Verdicts = Iterator[Verdict]
Gather = Callable[[StepRecord], Iterable[Hashable]]


class History:
    """The steps of one walk, to be judged in order, and what oracles have gathered from them so far."""

    def __init__(self, steps: Sequence[StepRecord]) -> None:
        self.steps = steps
        self._gathered: WeakKeyDictionary[Gather, tuple[int, set[Hashable]]] = WeakKeyDictionary()

    def gathered(self, gather: Gather, end: int) -> Set[Hashable]:
        start, found = self._gathered.get(gather, (0, set()))
        for index in range(start, end):
            found.update(gather(self.steps[index]))
        self._gathered[gather] = end, found
        return found


@attrs.frozen
class Scene:
    spec: TargetSpec
    _history: History
    _index: int
    masker: Masker
    twin_masker: Masker  # also hides what may vary when files are mutated

    @property
    def step(self) -> StepRecord:
        return self._history.steps[self._index]

    def earlier(self) -> Iterator[tuple[int, StepRecord]]:
        """The latest first, each with how many steps back it is."""
        return ((back, self._history.steps[self._index - back]) for back in range(1, self._index + 1))

    def gathered(self, gather: Gather) -> Set[Hashable]:
        """All that a function gives for the earlier steps. The same function sees each step only once."""
        return self._history.gathered(gather, self._index)

    @property
    def store_damaged(self) -> bool:
        """A file that only the engine should write was damaged, for this step or an earlier one."""
        return self.step.damaged and bool(_damage_to_store(self.step) or self.gathered(_damage_to_store))

    def is_guess(self, *rests_on: tuple[str, ...]) -> bool:
        """Whether an objection to this step that rests on these keys would be only a smell."""
        return bool(Guesses(self.spec).behind(rests_on, self.step))

    def diff(self, old: RunResult, new: RunResult) -> AnswerDiff | None:
        """Where two answers differ under the masks, if they do."""
        return diff_answers(old, new, self.masker)

    def diff_variant(self, plain: RunResult, variant: RunResult) -> AnswerDiff | None:
        """The same for this step's call on mutated files or with another spelling, which it may quote."""
        return diff_answers(plain, variant, self.twin_masker, twin_policy(self.spec, self.step))

    def calls(self) -> Iterator[tuple[RunResult, tuple[str, ...]]]:
        """The step's own calls and the probes that followed, each with the `needs` that make it again."""
        yield from ((result, ()) for result in self.step.calls)
        yield from ((probe.result, (probe.label,)) for probe in self.step.probes if probe.start == "after")


def _damage_to_store(record: StepRecord) -> list[str]:
    return [made.path for made in record.mutated if made.private and not made.keeps]


Check = Callable[[Scene], Iterable[Verdict]]


@attrs.frozen
class Oracle:
    """`check` yields one verdict for each check that it really made, and none where it does not apply."""

    id: str
    severity: Severity
    summary: str
    check: Check
    needs: str = ""  # the declaration that turns it on
    is_on: Callable[[TargetSpec], object] = lambda _: True  # while it is false, `check` is never called
    is_complete: Callable[[TargetSpec], object] = lambda _: True  # false if some checks wait for `needs`
    scripted: bool = False  # it judges what a scenario's author expected
    self_evident: bool = False  # one occurrence is proof, so its findings need not recur
    about_form: bool = False  # it remarks on the form of an answer, which no perturbation is to blame for
    on_damaged_store: bool = False  # it is asked even after a private store was damaged, for smells
    limited_by: Callable[[TargetSpec], str] = lambda _: ""  # says what weakens it for every command, if any
    harm: Harm = "wrong-answer"
    matters: str = ""  # why its smells may matter, in a sentence

    def ask(self, question: Literal["is_on", "is_complete"], spec: TargetSpec) -> bool:
        return self._answer(question, spec, bool)

    def limit_in(self, spec: TargetSpec) -> str:
        return self._answer("limited_by", spec, lambda why: str(why or ""))

    def _answer(self, question: str, spec: TargetSpec, convert: Callable[[object], T]) -> T:
        try:
            return convert(getattr(self, question)(spec))
        except Exception as error:  # a plugin's own code
            problem = f"has an `{question}` that fails: {plugin_error(error)}"
            raise InputError(f"the oracle {self.id!r} {problem}. Mend it.") from None


def oracle(
    id: str,
    summary: str,
    *,
    severity: Literal["violation", "smell"] = "violation",
    needs: str = "",
    is_on: Callable[[TargetSpec], object] = lambda _: True,
    is_complete: Callable[[TargetSpec], object] = lambda _: True,
    limited_by: Callable[[TargetSpec], str] = lambda _: "",
    harm: Harm = "wrong-answer",
    matters: str = "",
    **flags: bool,
) -> Callable[[Check], Oracle]:
    more: dict[str, Any] = {"limited_by": limited_by, "harm": harm, "matters": matters, **flags}
    return lambda check: Oracle(id, Severity(severity), summary, check, needs, is_on, is_complete, **more)
