"""What init's experiments share: the calls to learn from, their states, and the draft."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from loopwalk.compare.changes import changes_between
from loopwalk.compare.layout import Layout
from loopwalk.execute.executor import has_folder
from loopwalk.init.draft import Table, TargetDraft
from loopwalk.init.lab import Lab
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.replay import Replay
from loopwalk.init.tracers import count_in
from loopwalk.model.step import Step
from loopwalk.state.world import World

_MOST_STATES = 10
_UNFINISHED = "it fits what init saw, but init ended before it was confirmed."


@attrs.frozen
class Walk:
    calls: Sequence[RecordedCall]
    second: Replay  # the same steps again, from the start


@attrs.define
class Study:
    lab: Lab
    draft: TargetDraft
    layout: Layout  # it takes all of HOME for state, since the roots are known only at the end
    history: dict[RecordedCall, Sequence[RecordedCall]] = attrs.field(
        factory=dict
    )  # of each call of the tool
    walks: list[Walk] = attrs.field(factory=list)
    setup: int = 0  # how many steps of the first walk only prepare the project
    first_use_read: RecordedCall | None = None  # added to the set-up, because a first call makes the store
    states: list[World] = attrs.field(factory=list)
    _alike: dict[object, World] = attrs.field(factory=dict)
    _effects: dict[tuple[RecordedCall, Layout], list[str]] = attrs.field(factory=dict)

    @property
    def calls(self) -> list[RecordedCall]:
        return list(self.history)

    def only_prepares(self, call: RecordedCall) -> bool:
        return call in self.walks[0].calls[: self.setup] and call is not self.first_use_read

    def refresh_layout(self) -> None:
        self.layout = self.draft.layout(all_of_home=True)

    def effects(self, call: RecordedCall | None) -> list[str]:
        """The files of the state whose substance the call changed, and folders named after an argument."""
        if call is None:
            return []
        if (call, self.layout) not in self._effects:
            self._effects[call, self.layout] = [
                change.path
                for change in changes_between(self.layout, call.before, call.after)
                if change.in_state and change.effective and change.how != "touched"
                if "folder" not in (facts.kind for facts in (change.before, change.after) if facts)
                or posixpath.basename(change.path.rstrip("/")) in call.argv[1:]
            ]
        return self._effects[call, self.layout]

    def writes(self, call: RecordedCall | None) -> bool:
        return bool(call and call.ok and self.effects(call))

    def touched(self, call: RecordedCall) -> list[str]:
        """Every path of the state that differs after the call, if only in its time."""
        return [name for name, _, _ in call.changes if self.layout.watched(name)]

    def gained(self, call: RecordedCall, text: str, *, in_names: bool = True) -> int:
        """How much more often the state holds the text after the call than before it."""
        changes = (
            (name if in_names else "", old, new)
            for name, old, new in call.changes
            if self.layout.watched(name)
        )
        return sum(count_in(name, new, text) - count_in(name, old, text) for name, old, new in changes)

    def find_states(self) -> None:
        """The worlds of the walks that differ in substance, from the end of the set-up."""
        first, *others = self.walks
        worlds = [first.calls[self.setup].before]
        for call in (*first.calls[self.setup :], *(call for walk in others for call in walk.calls)):
            if self.effects(call):
                worlds.append(call.after)
            elif call.after.state is not call.before.state and not self._changes_folders(call):
                self._alike[call.after.state] = self.usual(call.before)
        worlds = list({world.state: world for world in worlds}.values())
        last, gaps = len(worlds) - 1, _MOST_STATES - 1
        picked = sorted({round(last * number / gaps) for number in range(_MOST_STATES)})
        self.states = [worlds[index] for index in picked]

    def _changes_folders(self, call: RecordedCall) -> bool:
        return any(self.layout.watched(name) and not (old and new) for name, old, new in call.changes)

    def usual(self, world: World) -> World:
        """One world for all that differ only in logs and the like, so that their reads are shared."""
        return self._alike.get(world.state, world)

    def run(self, world: World, step: Step) -> RecordedCall | None:
        if step.cwd and not has_folder(world, step.cwd):
            step = attrs.evolve(step, cwd=None)  # as the declared command will be called
        return self.lab.run(self.usual(world), step)

    def gist(self, call: RecordedCall, values: Iterable[str] = ()) -> list[str]:
        """The words of an answer, apart from numbers, what varies, and these values."""
        text = f"{call.stdout}\n{call.stderr}"
        for value in filter(None, values):
            text = text.replace(value, " ")
        return re.findall(r"[^\W\d_]+", self.layout.masker.text(text))

    def says_the_same(self, first: RecordedCall | None, second: RecordedCall | None) -> bool:
        mask = self.layout.masker.text
        return bool(first and second and (first.ok, mask(first.said)) == (second.ok, mask(second.said)))

    def confirm(self, table: Table, key: str, value: Any, how: str = "", doubt: str = "") -> None:
        """Declares what the experiments bore out. With a doubt, or once calls are missing, it is a guess."""
        if why := doubt or (_UNFINISHED if self.lab.stopped else ""):
            self.draft.guess(table, key, value, why)
        else:
            self.draft.seen(table, key, value, how)
