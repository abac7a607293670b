"""What is wrong with the files that a kill or a failed write has left."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from loopwalk import Invocation
from loopwalk.properties import Called, Experiment, Snapshot, declared_kind, parse_error
from loopwalk_oracles.durability.reads import Reads
from loopwalk_oracles.texts import text_of, words_in

Sort = Literal[
    "torn",
    "new file",
    "gap",
    "several files",
    "stale lock",
    "crash after",
    "half done",
    "no effect",
    "traceback",
]
_MOST_SEARCHED = 200  # files, for a copy of what was lost


class Damage(NamedTuple):
    sort: Sort
    path: str = ""  # the file that is half written, or in the way
    lost: Sequence[str] = ()
    shown_by: Called | None = None  # a read, or the next write


def is_half_written(experiment: Experiment, path: str, old: bytes | None, left: bytes, new: bytes) -> bool:
    """A whole file from between two saves of one command is not, nor is a log between two lines."""
    kind = experiment.spec.files.get(declared_kind(experiment.spec, path) or "")
    if left in (old, new) or (kind and kind.volatile):  # the bytes of a volatile file say nothing
        return False
    format = kind.format if kind else None
    unparsable = parse_error(path, left, format) and not parse_error(path, new, format)
    appended_lines = left.startswith(old or b"") and left.endswith(b"\n")
    return bool(unparsable) or (new.startswith(left) and not appended_lines)


class Inspector:
    """For the states that one call may leave. `new` is what it leaves when nothing disturbs it."""

    def __init__(self, experiment: Experiment, label: str, new: Snapshot) -> None:
        self._experiment, self._label, self._old, self._new = experiment, label, experiment.before, new
        self.reads = Reads(experiment, label, new)
        # A lock that expires blocks nothing for good, so the clock runs and what was left is made old.
        self._again = experiment.result.invocation.with_env(experiment.spec.real_time)
        masked = experiment.masker.text
        self._new_names = {masked(path): path for path in experiment.differing(self._old, new)}

    def damage(self, left: Snapshot, *, next_write: bool) -> Iterator[Damage]:
        experiment, leftovers = self._experiment, self._leftovers(left)
        left = experiment.aged(left, leftovers)
        answers = self.reads.ask(left)
        blocked = None
        if (broken := self.reads.broken(answers)) and leftovers:
            cleared = self.reads.ask(experiment.without(left, leftovers))
            if not self.reads.broken(cleared):
                if not self._run(
                    left, broken.result.invocation.with_env(experiment.spec.real_time)
                ).result.answered:
                    blocked = Damage("stale lock", self._in_the_way(leftovers, broken), shown_by=broken)
                answers, broken = cleared, None
        settled = answers[-1].end if answers else left
        halves = self._half_written(settled)
        loss = self._unreadable(settled, halves, broken) if broken else self._loss(settled, halves, answers)
        if loss and loss.sort == "gap" and left.content(loss.path) is not None:
            loss = loss._replace(sort="torn")  # a read removed it, and not the write
        if next_write and not (blocked or loss):
            blocked = self._next_write(left, leftovers)
        yield from filter(None, (loss, blocked))
        if not (loss or blocked):
            yield from self._unfinished(left, halves, answers, next_write)

    def _run(self, snapshot: Snapshot, call: Invocation) -> Called:
        return self._experiment.run(snapshot, call, self._label)

    def _new_content(self, path: str) -> bytes | None:
        """A new file may have the time or a random id in its name."""
        if (content := self._new.content(path)) is not None or self._old.content(path) is not None:
            return content
        return self._new.content(self._new_names.get(self._experiment.masker.text(path), path))

    def _leftovers(self, left: Snapshot) -> list[str]:
        added = (
            path for path in self._experiment.differing(self._old, left) if self._old.content(path) is None
        )
        return [path for path in added if self._new_content(path) is None]

    def _in_the_way(self, leftovers: Sequence[str], refusal: Called) -> str:
        return max(leftovers, key=lambda path: _names(refusal, path))

    def _tokens(self, snapshot: Snapshot, path: str) -> set[str]:
        if b"\0" not in (content := snapshot.content(path) or b""):
            return self.reads.tokens(content.decode(errors="replace"))
        files = self._experiment.versions(snapshot, self._old if snapshot is not self._old else self._new)
        return self.reads.tokens("\n".join(text_of("", file.old) for file in files if file.path == path))

    def _kept(self, path: str) -> set[str]:
        return set(words_in(*self._tokens(self._old, path) & self._tokens(self._new, path)))

    def _half_written(self, left: Snapshot) -> list[str]:
        """Files that were there before come first."""
        halves = []
        for file in self._experiment.versions(self._old, left):
            old, now, new = (
                self._old.content(file.path),
                left.content(file.path),
                self._new_content(file.path),
            )
            if new is None or now == new:
                continue
            if (
                now is None
                or is_half_written(self._experiment, file.path, old, now, new)
                or self._kept(file.path) - self._tokens(left, file.path)
            ):
                halves.append(file.path)
        return sorted(halves, key=lambda path: not self._old.content(path))

    def _caused_by(self, left: Snapshot, halves: Sequence[str]) -> Damage:
        """By the way of saving that is to blame."""
        if not halves:
            return Damage("several files")
        is_gone, is_new = left.content(halves[0]) is None, self._old.content(halves[0]) is None
        return Damage("gap" if is_gone else "new file" if is_new else "torn", halves[0])

    def _unreadable(self, left: Snapshot, halves: Sequence[str], broken: Called) -> Damage:
        lost = (word for path in halves[:1] for word in self._kept(path) - self._tokens(left, path))
        return self._caused_by(left, halves)._replace(lost=sorted(lost), shown_by=broken)

    def _loss(self, left: Snapshot, halves: Sequence[str], answers: Sequence[Called]) -> Damage | None:
        reads = self.reads
        if lost := reads.lost(answers, left):
            lacking = max(answers, key=lambda answer: len(set(lost) - reads.data_in(answer)))
            return self._caused_by(left, halves)._replace(lost=lost, shown_by=lacking)
        is_unaffected = reads.show(0, answers) or reads.show(1, answers)
        for path in (path for path in halves if self._old.content(path)):
            if (gone := self._lost_from(left, path, is_unaffected)) is None:
                continue
            if not (is_unaffected and self._recovers(left, path)):
                return self._caused_by(left, [path])._replace(lost=gone)
        return None

    def _lost_from(self, left: Snapshot, path: str, is_unaffected: bool) -> list[str] | None:
        """None if the old content or the new is still there to be had."""
        missing = [self._tokens(side, path) - self._tokens(left, path) for side in (self._old, self._new)]
        lost = sorted(missing[0] & missing[1] or missing[0], key=lambda word: (not word.isalpha(), word))
        if not self._tokens(self._old, path) or not all(missing):
            is_whole = self._tokens(self._old, path) and not parse_error(path, left.content(path) or b"")
            return None if is_whole or (is_unaffected and self.reads.changing) else lost
        elsewhere = self.reads.newly_shown(left)
        if is_unaffected and self.reads.changing:  # it may be a backup of the files that the reads use
            others = (other for other in self._new_names.values() if other != path)
            elsewhere |= {word for other in others for word in self._tokens(left, other)}
        return None if any(words <= elsewhere for words in missing) else lost

    def _recovers(self, left: Snapshot, path: str) -> bool:
        """The next write brings it back, from a journal or as a scratch file that no read needs."""
        end = self._run(self._experiment.without(left, self._locks_in(left)), self._again).end
        is_back = path not in self._half_written(end) and self._kept(path) <= self._tokens(end, path)
        return is_back and bool(self._kept(path) or self.reads.changing)

    def _locks_in(self, left: Snapshot) -> list[str]:
        """Leftovers are in the way only if the next write fails with them."""
        leftovers = self._leftovers(left)
        return leftovers if leftovers and not self._run(left, self._again).result.ok else []

    def _next_write(self, left: Snapshot, leftovers: Sequence[str]) -> Damage | None:
        if (retry := self._run(left, self._again)).result.ok:
            return None
        repeated = self._run(self._new, self._again)
        if self._experiment.same_answer(retry, repeated) and retry.result.stderr == repeated.result.stderr:
            return None  # a journal has finished the write, which cannot be made twice
        is_named = any(_names(retry, path) for path in leftovers)
        if leftovers and (
            is_named or self._run(self._experiment.without(left, leftovers), self._again).result.ok
        ):
            return Damage("stale lock", self._in_the_way(leftovers, retry), shown_by=retry)
        if retry.result.broke_down and not repeated.result.broke_down:
            return Damage("crash after", shown_by=retry)
        is_stuck = repeated.result.ok and not retry.result.answered
        return Damage("half done", shown_by=retry) if is_stuck else None

    def _unfinished(
        self, left: Snapshot, halves: Sequence[str], answers: Sequence[Called], was_killed: bool
    ) -> Iterator[Damage]:
        """Nothing older is lost, but the write may show in part."""
        new_files = [path for path in halves if not self._old.content(path)] if was_killed else []
        if not (self.reads.show(0, answers) or self.reads.show(1, answers)):
            sort: Sort = "new file" if new_files else "half done"
            yield Damage(sort, next(iter(new_files), ""), shown_by=answers[0])
        elif new_files and not (self.reads.changing and self.reads.show(1, answers)):
            retry = self._run(left, self._again)
            if not retry.result.ok:
                yield Damage("new file", new_files[0], shown_by=retry)

    def copy_of(self, damage: Damage, left: Snapshot) -> str:
        """Another file that still has all that was lost."""
        others = dict.fromkeys([*self._experiment.differing(self._old, left), *left.paths[:_MOST_SEARCHED]])
        holders = (
            path
            for path in others
            if all(word.encode() in (left.content(path) or b"") for word in damage.lost)
        )
        return next((path for path in holders if path != damage.path), "") if damage.lost else ""


def _names(answer: Called, path: str) -> bool:
    return path.rpartition("/")[2] in answer.said + answer.result.stderr
