"""What the laws have in common: each looks for the same thing in a control and in a trial.

A probe records both sights. The oracle objects if the control has what is wanted, and the trial does not.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import groupby
from operator import and_
from typing import Any, Literal, NamedTuple

from loopwalk import PASS, Objection, Observation, Reading, RunResult, Scene, StepRecord, Verdicts, show
from loopwalk.properties import Called, Experiment, Harm, Snapshot, witness

Has = Callable[[str, str], bool]  # whether a text has what is wanted
Test = Literal["includes", "lacks", "equals", "works"]

_EXCERPT_CHARS, _MOST_WANTED = 300, 40
_WORKS = "success"


class Rule(NamedTuple):
    title: str  # with a gap for each thing that the check is about
    harm: Harm = "wrong-answer"
    smell: bool = False
    grouped_by: int = 2  # how many of those things tell its groups apart


class Sight(NamedTuple):
    """What an answer or some files hold."""

    text: str
    at: Snapshot  # the one that has the files, or that the call left
    call: RunResult | None = None
    file: str | None = None
    others: tuple[RunResult, ...] = ()  # further reads whose answers are in the text

    @classmethod
    def of(cls, called: Called) -> "Sight":
        return cls(called.said if called.result.ok else "", called.end, called.result)


def has_word(text: str, word: str) -> bool:
    return word.casefold() in text.casefold()


def label_for(*parts: str) -> str:
    """A command's name may have a slash, which would part a label."""
    return "/".join(part.replace("/", "|") for part in parts)


class Check(NamedTuple):
    """One rule, about to be checked."""

    experiment: Experiment
    needs: tuple[str, ...]  # the labels that make it again; the first names the law
    rule: str
    about: tuple[str, ...]
    blame: Snapshot | None = None  # what the call to blame left; by default that is the step's own
    smell: bool = False
    files: tuple[str, ...] = ()  # if the last thing that it is about is a kind of file

    def includes(self, wanted: Iterable[str], control: Sight, trial: Sight, has: Has = has_word) -> bool:
        """All of `wanted` that the control has. This gives False only if the rule is broken."""
        due = [word for word in dict.fromkeys(wanted) if has(control.text, word)]
        missing = [word for word in due if not has(trial.text, word)]
        due = list(dict.fromkeys([*missing, *due]))[:_MOST_WANTED]
        return self._observe("includes", due, control, trial, [word for word in due if word not in missing])

    def lacks(self, unwanted: Iterable[str], control: Sight, trial: Sight, has: Has = has_word) -> bool:
        due = [word for word in dict.fromkeys(unwanted) if not has(control.text, word)]
        return self._observe(
            "lacks", due, control, trial, [word for word in due if not has(trial.text, word)]
        )

    def equals(self, control: Sight, trial: Sight) -> bool:
        differing = (
            old
            for old, new in zip(*(s.text.split("\n") for s in (control, trial)), strict=False)
            if old != new
        )
        due = [next(differing, control.text)[:_EXCERPT_CHARS]]
        new_lines = [line for line in trial.text.split("\n") if line not in control.text.split("\n")]
        shown = trial._replace(text="\n".join(new_lines) or trial.text)
        return self._observe("equals", due, control, shown, due if control.text == trial.text else [])

    def works(self, control: Called, trial: Called) -> bool:
        due, sights = (
            [_WORKS] * control.result.ok,
            [Sight(c.result.outcome, c.end, c.result) for c in (control, trial)],
        )
        return self._observe("works", due, sights[0], sights[1], due if trial.result.answered else [])

    def _observe(self, test: Test, due: list[str], control: Sight, trial: Sight, met: list[str]) -> bool:
        def reading(sight: Sight, met: list[str]) -> Reading:
            value = {"at": sight.at.name, "met": met, "text": _excerpt(sight.text, due) if met != due else ""}
            source = sight.call.command if sight.call else sight.file or "the files"
            return Reading(
                source, True, value, self.needs[0], sight.call.argv if sight.call else None, sight.file
            )

        if due:
            others = (Reading(call.command, call.ok, None, self.needs[0], call.argv) for call in trial.others)
            facts = {
                "due": due,
                "about": list(self.about),
                "needs": list(self.needs),
                "files": list(self.files),
            }
            facts_of_grade = {"blame": self.blame.name if self.blame else "after", "smell": self.smell}
            readings = (reading(control, due), reading(trial, met), *others)
            law = self.needs[0].partition("/")[0]
            self.experiment.observe(Observation(law, self.rule, readings, "", test, facts | facts_of_grade))
        return met == due


def _excerpt(text: str, words: Sequence[str]) -> str:
    """The lines that come closest to what was looked for."""
    starts = [word[:4].casefold() for word in words if word.strip()]
    near = [line for line in text.split("\n") if any(start in line.casefold() for start in starts)]
    return "\n".join(near or [text]).strip()[:_EXCERPT_CHARS]


def verdicts(scene: Scene, law: str, rules: Mapping[str, Rule], **more: Any) -> Verdicts:
    """`more` are further fields for each Objection."""
    for observed in scene.step.observed(law):
        if observed.readings[1].value["met"] == observed.expected["due"]:
            yield PASS
        else:
            yield _objection(scene.step, observed, rules[observed.name], more)


def _objection(step: StepRecord, observed: Observation, rule: Rule, more: Mapping[str, Any]) -> Objection:
    (control, trial, *_), facts = observed.readings, observed.expected
    broken = [word for word in facts["due"] if word not in trial.value["met"]]
    what = ", ".join(map(show, broken[:4]))
    expected = {"includes": what, "lacks": f"no {what}", "equals": what, "works": _WORKS}[observed.test]
    text = trial.value["text"]
    seen = text if observed.test == "works" else show(text, _EXCERPT_CHARS) if text else "nothing"
    about = tuple(facts["about"])
    fields: dict[str, Any] = {"cause": (observed.name, *about[: rule.grouped_by])} | dict(more)
    return Objection(
        title=rule.title.format(*about),
        expected=f"{expected}, as {_place(step, control)}",
        seen=f"{seen} {_place(step, trial)}",
        evidence={"control": _way(step, control.value["at"]), "trial": _way(step, trial.value["at"])},
        call=_call(step, facts["blame"]),
        needs=tuple(facts["needs"]),
        smell=rule.smell or facts["smell"],
        harm=rule.harm,
        files=tuple(facts["files"]),
        witnesses=list(_witnesses(step, observed.test, broken[0], control, trial)),
        **fields,
    )


def _call(step: StepRecord, snapshot: str) -> RunResult | None:
    """The one that left it."""
    if number := re.fullmatch(r"probe(\d+)", snapshot):
        return step.probes[int(number[1]) - 1].result
    return step.result if snapshot == "after" else None


def _way(step: StepRecord, snapshot: str) -> list[str]:
    """What was done to come to it, from the start of the step or of its odd walk."""
    if state := next((state for state in step.states if state.name == snapshot), None):
        return [*_way(step, state.start), state.description]
    if (call := _call(step, snapshot)) is None:
        return []
    start = "before" if snapshot == "after" else step.probes[int(snapshot.removeprefix("probe")) - 1].snapshot
    line = call.invocation.shell()
    return [*_way(step, start), f"`{line if len(line) < 100 else line[:99] + '…'}`"]


def _place(step: StepRecord, reading: Reading) -> str:
    way = _way(step, reading.value["at"])
    where = f"in {reading.source}" if reading.argv is None else f"from {way.pop()}"
    runs = ("after " * is_call + ", ".join(run) for is_call, run in groupby(way, lambda part: part[0] == "`"))
    return f"{where} {', '.join(runs)}".strip() if way or reading.argv is not None else f"{where} before"


def _witnesses(
    step: StepRecord, test: str, word: str, control: Reading, trial: Reading
) -> Iterator[witness.Witness]:
    good, bad = (_call(step, reading.value["at"]) for reading in (control, trial))
    if bad is None:
        return
    ended = witness.exits(bad)
    if test == "works":
        yield ended
    elif trial.argv is not None and test == "equals":
        yield from [ended & ~witness.same_answer(good, bad)] if good else []
    elif trial.argv is not None and test == "lacks":
        yield ended & witness.says(bad, word)
    elif trial.argv is not None:
        # The check takes a word in any case, and a script only as it is spelt.
        spellings = dict.fromkeys((word, word.capitalize(), word.lower()))
        yield reduce(and_, (~witness.says(bad, spelling) for spelling in spellings), ended)
    elif trial.file and test == "equals":
        files = witness.after(bad)
        if word.isdecimal():
            yield ended & ~witness.file_mode(files, trial.file, int(word, 8))
        elif word == "link":
            yield ended & ~witness.file_is_link(files, trial.file)
        elif good:
            yield witness.file_shrank(files, witness.after(good), trial.file)
    elif trial.file:
        has = witness.file_has(witness.after(bad), trial.file, word)
        yield ended & (has if test == "lacks" else ~has)
    if good and trial.argv is None and test in ("includes", "lacks"):
        ends = [witness.after(good), witness.after(bad)][:: 1 if test == "includes" else -1]
        yield ended & witness.mentions_less(ends[0], ends[1], word)
