"""Shell conditions that may tell whether a defect shows, the most exact first.

They are guesses from the record. `script` runs them, and keeps the first that really holds.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from loopwalk.model.comparisons import differences, leaves
from loopwalk.model.filters import ABSENT, as_text
from loopwalk.model.finding import Finding
from loopwalk.model.result import FileChange, Kind
from loopwalk.model.trace import Observation, Reading
from loopwalk.triage.shell.quoting import Quoter
from loopwalk.triage.shell.steps import Call, Steps

RECORDED = "\0"  # on both sides of a command, it stands for what that printed when the script was made
_UNSPELT = re.compile(r"""["\\]|[^ -~]|/@\w+|\d{4}-\d\d-\d\d\S*""")  # JSON escapes these, or they vary
_MOST_DIFFERENCES = 6

Conditions = Iterator[str]


class Symptoms:
    def __init__(self, steps: Steps, finding: Finding, quoter: Quoter) -> None:
        self._steps, self._finding, self._word = steps, finding, quoter.word
        fitting = [call for call in steps.calls if call.result.argv == finding.argv]
        self._blamed = next(iter(fitting or steps.calls), None)

    def conditions(self) -> list[str]:
        call, oracle = self._blamed, self._finding.oracle
        if call is None or oracle == "left-running":
            return []
        by_oracle: dict[str, Callable[[Call], Conditions]] = {
            "crash": self._crashes,
            "exit-contract": self._ends_so,
            "json-contract": self._is_no_json,
            "untyped-success": self._is_no_json,
            "soft-error-exit-zero": self._ends_so,
            "value-hygiene": self._gives_junk,
            "determinism": self._varies,
            "equivalence": self._differs_from_twin,
            "silent-damage": self._differs_from_twin,
            "read-only-idempotence": self._changes_files,
            "stray-write": self._changes_files,
            "write-idempotence": self._does_more,
            "honest-outcome": self._misreports,
            "collateral": self._loses_text,
            "round-trip": self._reads_back_wrong,
            "lost-update": self._loses_a_write,
            "interrupt-safety": self._is_hurt_by_a_kill,
            "fresh-checkout": self._fails_in_a_clone,
        }
        exact = by_oracle.get(oracle, self._reads_the_same)(call)
        fallback = [] if self._finding.depends_on_luck else [self._all_as_recorded()]
        return list(dict.fromkeys([*exact, *fallback]))

    def _all_as_recorded(self) -> str:
        sums = [f"answer_sum {call.name}" for call in self._steps.calls]
        if self._finding.evidence.get("diff") and self._steps.own:
            sums += [
                f"file_sum own {self._steps.path(one.path)}" for one in self._steps.own.result.effects[:4]
            ]
        return _all(*map(_as_recorded, sums))

    def _probe(self, label: str) -> Call | None:
        return next((call for call in self._steps.probes if call.label == label), None)

    def _said(self, call: Call, text: str) -> str:
        return f"said {call.name} {self._word(text)}"

    def _said_part(self, call: Call, value: Any) -> Conditions:
        texts = (part for _, leaf in leaves(value) if isinstance(leaf, str) for part in _UNSPELT.split(leaf))
        if len(longest := max(texts, key=len, default="").strip()[:120]) > 2:
            yield self._said(call, longest)

    def _said_pair(self, call: Call, key: object, value: Any) -> str:
        pair = re.sub(r"\s", "", f"{json.dumps(key)}:{json.dumps(value, ensure_ascii=False)}")
        return f"said_json {call.name} {self._word(pair.replace('}', ','))}"

    def _crashes(self, call: Call) -> Conditions:
        yield from self._said_part(call, call.result.crash)
        if call.result.exit_code < 0:
            yield _ended(call)

    def _ends_so(self, call: Call) -> Conditions:
        if call.result.exit_code == 0:
            yield from (_all(_ended(call), said) for said in self._said_part(call, call.result.error))
        else:
            yield f"ended {call.name} 137" if call.result.kind is Kind.TIMEOUT else _ended(call)

    def _is_no_json(self, call: Call) -> Conditions:
        yield _all(_ended(call), f"said_no_json {call.name}")

    def _gives_junk(self, call: Call) -> Conditions:
        token = self._finding.cause[0]
        if any(junk.token == token for junk in call.result.junk):
            yield self._said(call, token)
        for change in call.result.changes:
            if token in change.junk:
                yield f"file_has {call.name} {self._steps.path(change.path)} {self._word(token)}"
        if token == "outside":
            yield self._said(call, self._finding.seen)
        if "value" in self._finding.evidence:
            yield from self._pairs_with(call, self._finding.evidence["value"])

    def _pairs_with(self, call: Call, value: Any) -> Conditions:
        """That the answer holds this value under every key that holds it now, if no key is ambiguous."""
        holders = [
            (path, leaf) for path, leaf in leaves(call.result.value) if as_text(leaf) == as_text(value)
        ]
        pairs = {path[-1]: leaf for path, leaf in holders if path and isinstance(path[-1], str)}
        if pairs and len(pairs) == len(holders):
            yield _all(*(self._said_pair(call, key, leaf) for key, leaf in pairs.items()))

    def _varies(self, call: Call) -> Conditions:
        if not (again := self._probe("again")):
            return
        if self._finding.cause[0] == "answer":
            yield f"! answered_alike own {again.name}"
        for change in self._named(call):
            yield f"file_changed own {again.name} {self._steps.path(change.path)}"

    def _named(self, call: Call) -> list[FileChange]:
        """Its changes, with first those that the finding names."""
        told = f"{self._finding.seen}\n{self._finding.evidence.get('diff', '')}"
        return sorted(
            call.result.changes, key=lambda one: (not one.effective, one.path not in told, not one.diff)
        )[:4]

    def _differs_from_twin(self, call: Call) -> Conditions:
        if not (clean := self._probe("clean")):
            return
        if clean.result.exit_code != call.result.exit_code:
            yield _all(_ended(clean), f"! ended own {clean.result.exit_code}")
        # A warning would be a fix, and it would come on stderr.
        quiet = [_ended(call), '[ ! -s "$out/own.err" ]'] if self._finding.oracle == "silent-damage" else []
        where = self._finding.evidence.get("where")
        found = [
            one for one in differences(clean.result.value, call.result.value) if where in (None, one.where)
        ]
        for path, old, new in found[:_MOST_DIFFERENCES]:
            for value, has, lacks in ((old, clean, call), (new, call, clean)):
                if value is not ABSENT and path and isinstance(path[-1], str) and len(as_text(value)) < 400:
                    pair = self._said_pair(has, path[-1], value), self._said_pair(lacks, path[-1], value)
                    yield _all(*quiet, pair[0], f"! {pair[1]}")

    def _changes_files(self, call: Call) -> Conditions:
        for change in self._named(call):
            path = self._steps.path(change.path)
            if change.how == "touched":
                yield f'[ "$top"/{call.name}/{path} -nt "$top"/{call.start}/{path} ]'
            elif self._finding.oracle != "stray-write" or not change.in_state:
                yield f"file_changed {call.start} {call.name} {path}"

    def _does_more(self, call: Call) -> Conditions:
        call = self._probe("repeat") or call
        for change in self._named(call):
            path = self._steps.path(change.path)
            yield f'[ "$(size_of {call.start} {path})" -ne "$(size_of {call.name} {path})" ]'
        yield from self._changes_files(call)

    def _misreports(self, call: Call) -> Conditions:
        if any(need.startswith("ensures") for need in self._finding.needs):
            yield from self._reads_the_same(call)
        elif call.result.effects:
            yield from (_all(_ended(call), changed) for changed in self._changes_files(call))
        else:
            unchanged = "! file_changed before own project"
            yield _all(unchanged, _as_recorded(f"answer_sum {call.name}"))

    def _loses_text(self, call: Call) -> Conditions:
        losses = [(change, loss) for change in call.result.changes for loss in change.losses]
        for change, loss in losses:
            if (
                json.dumps(loss.text, ensure_ascii=False)[:60] in self._finding.expected
                and loss.how != "remnant"
            ):
                path = self._steps.path(change.path)
                # A line of data is recorded as `key: value`, which the file may spell another way.
                for text in (loss.text, loss.text.rpartition(": ")[2]):
                    has = f"{path} {self._word(text)}"
                    yield _all(_ended(call), f"file_has before {has}", f"! file_has own {has}")

    def _observed(self) -> list[Observation]:
        needs, observations = self._finding.needs, self._steps.last.observations
        if self._finding.oracle == "expectation":
            return [one for one in observations if one.name == self._finding.evidence.get("selector")]
        entity = self._finding.evidence.get("entity")
        return [
            one
            for one in observations
            if entity in (None, one.key) and any(reading.probe in needs for reading in one.readings)
        ]

    def _reader_of(self, reading: Reading) -> Call | None:
        """The last call with those arguments, since a reading from before the step comes first."""
        calls = [call for call in self._steps.calls if call.result.argv == reading.argv]
        return calls[-1] if calls else None

    def _reads_back_wrong(self, call: Call) -> Conditions:
        for observed in self._observed():
            reading, wanted = observed.readings[0], observed.expected
            if isinstance(wanted, str) and (reader := self._reader_of(reading)):
                spellings = {
                    wanted,
                    *(json.dumps(wanted, ensure_ascii=ascii)[1:-1] for ascii in (True, False)),
                }
                yield _all(_ended(call), *(f"! {self._said(reader, one)}" for one in sorted(spellings)))
        yield from self._reads_the_same(call)

    def _reads_the_same(self, call: Call) -> Conditions:
        if self._finding.oracle == "expectation" and not self._finding.evidence and call.result.exit_code:
            yield _ended(call)
        for observed in self._observed():
            readings = observed.readings
            if observed.kind == "route":
                readings = readings[:1]
            elif observed.kind == "counter":
                readings = readings[-1:]
            yield _all(_ended(call), *(self._still_reads(reading, call) for reading in readings))

    def _still_reads(self, reading: Reading, own: Call) -> str:
        file = reading.file
        if not file and reading.source.startswith("file:"):
            file = reading.source.removeprefix("file:").partition("|")[0].strip()
        if file:
            return _as_recorded(f"file_sum own {self._steps.path(file)}")
        call = self._reader_of(reading) or own
        pairs = self._pairs_with(call, reading.value) if reading.found else iter(())
        return next(pairs, _as_recorded(f"answer_sum {call.name}"))

    def _loses_a_write(self, _: Call) -> Conditions:
        racers = self._steps.racers
        uses = Counter(word for racer in racers for word in set(racer.result.argv))
        own = [
            (racer, word)
            for racer in racers
            for word in racer.result.argv
            if uses[word] < len(racers) and len(word) > 2
        ]
        if own:
            yield " ||\n    ".join(f"lost {racer.name} {self._word(word)}" for racer, word in own)
        for change in racers[-1].result.effects[:4] if racers else ():
            path, succeeded = self._steps.path(change.path), (f"ended {racer.name} 0" for racer in racers)
            yield _all(
                *succeeded, f"! file_changed in_turn reversed {path}", f"file_changed in_turn own {path}"
            )

    def _is_hurt_by_a_kill(self, _: Call) -> Conditions:
        path, retry = self._steps.path(self._steps.killed_at), self._probe("kill")
        if self._finding.cause[0] == "torn":
            shorter = f'[ "$(size_of killed {path})" -lt "$(size_of own {path})" ]'
            yield _all("ended killed 137", f"file_changed before killed {path}", shorter)
        elif retry:
            yield _all("ended killed 137", "ended own 0", f"! ended {retry.name} 0")

    def _fails_in_a_clone(self, call: Call) -> Conditions:
        if clone := self._probe("clone"):
            yield _all(_ended(call), f"! ended {clone.name} {call.result.exit_code}")
            yield from (_all(_ended(call), said) for said in self._said_part(clone, clone.result.error))


def status_of(call: Call) -> int:
    code = call.result.exit_code
    return code if code >= 0 else 128 - code


def _ended(call: Call) -> str:
    return f"ended {call.name} {status_of(call)}"


def _as_recorded(command: str) -> str:
    return f'[ "$({command})" = {RECORDED}{command}{RECORDED} ]'


def _all(*conditions: str) -> str:
    return " &&\n    ".join(dict.fromkeys(conditions))
