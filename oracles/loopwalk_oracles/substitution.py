"""A walk with an odd value gives what the plain walk gives, with that value put in."""

import re
from collections.abc import Iterator
from functools import cached_property

import attrs

from loopwalk import PASS, Objection, Scene, Verdicts, as_text, leaves, oracle
from loopwalk.properties import TRACER, Called, Experiment, FileVersions, Twin, probe, slots_in
from loopwalk_oracles import by_hand, ingredients, keys
from loopwalk_oracles.habits import reads_to_try
from loopwalk_oracles.ingredients import DAYS, EMPTY, LITERALS, LONG, SIMILAR, VARIABLES, ingredient_of
from loopwalk_oracles.items import Item, bind, takes_a_range
from loopwalk_oracles.laws import Check, Rule, Sight, has_word, label_for, verdicts
from loopwalk_oracles.texts import (
    has_whole_word,
    in_files,
    lines_of,
    new_text,
    shows,
    text_of,
    value_of,
    words_in,
)

LAW = "substitution"
_PLAIN = f"{LAW}/plain"
_MOST_READS = 3
_SPREADING = ("replacement patterns", "line breaks")
_UNFIT = "a value outside its pattern"
_REFUSES = re.compile(r"(?i)\b(forbidden|refus\w+|rejected|not allowed|not permitted|cannot|can't)\b")

# Each is about the ingredient, the kind of file, the first write and the call that shows it.
_RULES = {
    "others": Rule("With {0}, `{3}` loses other data", "data-loss"),
    "others-shown": Rule("After `{2}` with {0}, `{3}` leaves something out"),
    "cut": Rule("With {0}, `{3}` loses the value or a part of it", "data-loss"),
    "mangled": Rule("`{2}` mangles {0}", "data-loss"),
    "altered": Rule("`{3}` alters the {0} that `{2}` stored", "data-loss"),
    "grows": Rule("With {0}, `{2}` does more when it is repeated"),
    "stays": Rule("With {0}, `{3}` succeeds but leaves the value"),
    "refused": Rule("After `{2}` with {0}, `{3}` fails"),
    "stored-anyway": Rule("`{2}` says that it refuses {0}, but stores them"),
}


@probe(LAW, asked_on=("edge-value",))
def beside_the_plain_walk(experiment: Experiment) -> None:
    twin = experiment.twin(_PLAIN)
    if twin is None or len(twin.plain) < len(twin.odd) or not all(made.result.ok for made in twin.plain):
        return
    if twin.odd[0].ok and twin.plain[0].result.effects:  # a clean refusal passes
        _Walks(experiment, twin).compare()


class _Walks:
    """An odd walk and its plain twin, after the same number of calls."""

    def __init__(self, experiment: Experiment, twin: Twin) -> None:
        self._experiment, self._twin, self._spec = experiment, twin, experiment.spec
        self._first, self._odd, self._plain = twin.odd[0], experiment.call, twin.plain[-1]
        self._is_first = len(twin.odd) == 1
        self._slot, values = next(iter(twin.values.items()))
        self._ingredient = ingredient_of(*values)
        self._value, self._usual = _differing_words(*values) if self._ingredient == SIMILAR else values
        self._is_literal = self._spec.claims_apply(self._first.command, self._first.args)
        self._has = has_whole_word if self._ingredient == SIMILAR else has_word
        self._plain_files = experiment.versions(twin.start, self._plain.end)
        self._needs = [_PLAIN]

    def compare(self) -> None:
        plain, odd = self._plain.result, self._odd.result
        if not self._first.effects and not (self._is_first and self._says_the_same):
            return  # it refused in words
        if plain.effect in ("read", "tidy"):
            self._compare_answers([(self._plain, self._odd)])
        elif not plain.effects or odd.broke_down:
            return
        elif not odd.ok:
            if self._ingredient not in (DAYS, EMPTY):
                self._check("refused", smell=not self._is_literal).works(self._plain, self._odd)
        elif self._compare_files() and (self._is_first or not self._homes(self._first_files)):
            self._compare_answers(self._reads)

    def _check(self, rule: str, call: Called | None = None, *, smell: bool = False) -> Check:
        holders = self._holders(self._first_files) or self._first_files
        kind, path = min(((file.kind, file.path) for file in holders), default=("", ""))
        # Outside its grammar, a value may mean anything, so its parts are not told apart.
        ingredient = _UNFIT if smell and not self._is_literal else self._ingredient
        about = (ingredient, kind, self._first.command, (call or self._odd).result.command)
        return Check(
            self._experiment, tuple(self._needs), rule, about, smell=smell, files=(path,) * bool(path)
        )

    def _put_in(self, text: str) -> str:
        return re.sub(re.escape(self._usual), lambda _: self._value, text, flags=re.IGNORECASE)

    @property
    def _says_the_same(self) -> bool:
        masked = self._experiment.masker.text
        return masked(self._put_in(self._plain.said)) == masked(self._odd.said)

    @cached_property
    def _first_files(self) -> list[FileVersions]:
        return self._experiment.versions(self._twin.start, self._twin.plain[0].end)

    def _holders(self, files: list[FileVersions]) -> list[FileVersions]:
        mark = next(iter(words_in(self._usual) or self._given), "\0")
        return [file for file in files if has_word(text_of(file.path, file.new), mark)]

    def _homes(self, files: list[FileVersions]) -> list[str]:
        return [file.path for file in self._holders(files)]

    @cached_property
    def _given(self) -> list[str]:
        """The words of the walk's other values."""
        calls = (self._experiment.values_in(made.result.invocation) for made in self._twin.plain)
        swapped = [plain for _, plain in self._twin.values.values()]
        others = (value for values in calls for value in values.values() if value not in swapped)
        return [] if self._ingredient == EMPTY else words_in(*others)

    @cached_property
    def _ends(self) -> list[str]:
        """What is left of the value in a tool that rightly tidies it."""
        runs = re.findall("[A-Za-z]{3,}", self._value)
        is_framed = runs and has_word(runs[0], self._usual[:4])
        return [runs[0], runs[-1]] if is_framed else [self._value] if self._ingredient == SIMILAR else []

    @property
    def _is_judged_at_once(self) -> bool:
        """A claim about the slot says better what must be read back, but not that the value is gone whole."""
        claims = self._spec.command_of(self._first.command).reads_back if self._first.declared else ()
        is_claimed = any(self._slot in slots_in(str(claim.value)) for claim in claims)
        is_claimed = is_claimed and self._is_literal and self._experiment.wants("read-back", usually=True)
        return not is_claimed

    def _compare_files(self) -> bool:
        """False once a rule is broken."""
        if not self._keeps_others():
            return False
        if self._ingredient in (DAYS, EMPTY):
            return True
        experiment, start = self._experiment, self._twin.start
        homes = self._homes(self._plain_files)
        plain = in_files(experiment, start, self._plain.end, homes)
        plain, odd = (
            plain._replace(text=self._put_in(plain.text)),
            in_files(experiment, start, self._odd.end, homes),
        )
        if self._is_first:
            return not homes or (self._stores_it(plain, odd) and self._stores_no_more(plain, odd))
        earlier = self._homes(experiment.versions(start, self._twin.plain[-2].end))
        if left := set(earlier) - set(homes):
            return self._removes_it(left, is_whole=left == set(earlier))
        had = in_files(experiment, start, experiment.before, homes).text
        if not self._check("cut").includes(
            (end for end in self._ends if self._has(had, end)), plain, odd, self._has
        ):
            return False
        if shows(had, self._value) and not shows(odd.text, self._value) and self._is_read_back:
            return True
        return self._check("altered").includes([self._value] * shows(had, self._value), plain, odd, shows)

    def _removes_it(self, left: set[str], *, is_whole: bool) -> bool:
        """The plain value has left those files. One that is named after the value has another name here."""
        experiment, start = self._experiment, self._twin.start
        had = [
            file.path
            for file in experiment.versions(start, experiment.before)
            if any(self._has(text_of(file.path, file.new), end) for end in self._ends[:1])
            if file.path in left or (is_whole and file.old is None)
        ]
        now = new_text(file for file in experiment.versions(start, self._odd.end) if file.path in had)
        control, trial = (
            Sight("", self._plain.end, file=min(left)),
            Sight(now, self._odd.end, file=min(had or left)),
        )
        check = self._check("stays", smell=not self._is_literal)
        return check.lacks(self._ends[:1] if had else (), control, trial, self._has)

    def _keeps_others(self) -> bool:
        odd_files = self._experiment.versions(self._twin.start, self._odd.end)
        new_files = "\n".join(text_of(file.path, file.new) for file in odd_files if file.old is None)
        starts = {file.path: file.old for file in (*odd_files, *self._plain_files)}
        plains, odds = (
            starts | {file.path: file.new for file in files} for files in (self._plain_files, odd_files)
        )
        own = words_in(self._usual.casefold())
        for path, start in starts.items():
            kept = set(lines_of(start)) & set(lines_of(plains[path]))
            wanted = [*words_in(*(value_of(line) for line in lines_of(start) if line in kept)), *self._given]
            control = Sight(text_of(path, plains[path]), self._plain.end, file=path)
            trial = Sight(text_of(path, odds[path]) or new_files, self._odd.end, file=path)
            others = (word for word in wanted if word.casefold() not in own)
            if not self._check("others").includes(others, control, trial, self._has):
                return False
        return True

    def _stores_it(self, plain: Sight, odd: Sight) -> bool:
        extra = [
            word for word in _REFUSES.findall(self._all_said(self._odd)) if not has_word(self._value, word)
        ]
        if extra and has_word(odd.text, self._value) and not _REFUSES.search(self._all_said(self._plain)):
            before = Sight("", self._twin.start, file=odd.file)
            return self._check("stored-anyway").lacks([self._value], before, odd)
        if self._ingredient == VARIABLES:  # it may rightly be expanded
            return True
        is_doubtful = self._ingredient in (LITERALS, LONG) or not self._is_literal
        is_whole = any(self._usual in text_of("", file.new) for file in self._plain_files)
        wanted, has = (
            (self._ends, self._has) if self._ends else ([self._value] * is_whole, _shows_in_any_case)
        )
        wanted = wanted if self._is_judged_at_once else self._ends[:1]
        if all(has(odd.text, word) for word in wanted if has(plain.text, word)) or not self._is_read_back:
            return self._check("cut", smell=is_doubtful or not self._ends).includes(wanted, plain, odd, has)
        return True

    def _stores_no_more(self, plain: Sight, odd: Sight) -> bool:
        """A value that is taken for a pattern, or that spills over its line, brings other text with it."""
        if self._ingredient not in _SPREADING or not self._ends or not self._is_judged_at_once:
            return True
        sizes = [
            sum(
                len(re.findall(r"[^\W\d_]+", line))
                for line in sight.text.split("\n")
                if has_word(line, self._ends[0])
            )
            for sight in (plain, odd)
        ]
        if sizes[1] > sizes[0] and not shows(odd.text, self._value) and not self._is_read_back:
            return self._check("mangled", smell=not self._is_literal).includes(
                [self._value], plain, odd, shows
            )
        experiment = self._experiment
        control, trial = (
            experiment.run(made.end, made.result.invocation, _PLAIN) for made in (self._plain, self._odd)
        )
        if (
            control.result.effects
            or not control.result.ok
            or self._spec.command_of(self._first.command).repeatable != "no"
        ):
            return True
        texts = ("changes" if made.result.effects else "no change" for made in (control, trial))
        sights = (
            Sight(text, made.end, file=odd.file) for text, made in zip(texts, (control, trial), strict=True)
        )
        return self._check("grows", smell=not self._is_literal).equals(*sights)

    @staticmethod
    def _all_said(called: Called) -> str:
        return called.said + called.result.stderr

    @cached_property
    def _reads(self) -> list[tuple[Called, Called]]:
        """Those that show the plain value, each with the same read in the odd walk. The exact come first."""
        experiment, twin = self._experiment, self._twin
        ends = (self._plain.end, self._odd.end) if self._is_first else (twin.plain[-2].end, experiment.before)
        plain, odd = (
            Item(result, twin.start, end, experiment.values_in(result.invocation), (value,))
            for result, end, value in zip(
                (twin.plain[0].result, self._first), ends, twin.values[self._slot][::-1], strict=True
            )
        )
        showing = []
        for read in reads_to_try(self._spec, self._first.command):
            label = label_for(LAW, "read", read)
            is_fit = self._ingredient != DAYS or takes_a_range(self._spec, read)
            if (
                is_fit
                and experiment.wants(label, usually=True)
                and (bound := bind(experiment, label, plain, read))
            ):
                answer = experiment.run(self._plain.end, bound.call, label)
                marks = self._given if bound.is_own or self._ingredient == DAYS else words_in(self._usual)[:1]
                if any(has_word(Sight.of(answer).text, mark) for mark in marks):
                    showing.append((read, label, answer))
        showing.sort(key=lambda found: not _is_exact(found[2], self._usual))
        pairs = []
        for read, label, answer in showing[:_MOST_READS]:
            if bound := bind(experiment, label, odd, read):
                pairs.append((answer, experiment.run(self._odd.end, bound.call, label)))
                self._needs.append(label)
        return pairs

    def _was_given_it(self, read: Called) -> bool:
        return any(self._usual in word for word in read.result.invocation.inputs)

    @property
    def _is_read_back(self) -> bool:
        """Some read gives the value whole, or finds the rest by it. Then the store is right."""
        return any(
            odd.result.ok and (self._was_given_it(plain) or shows(odd.said, self._value))
            for plain, odd in self._reads
        )

    def _compare_answers(self, reads: list[tuple[Called, Called]]) -> None:
        stored = [value_of(line) for file in self._plain_files for line in lines_of(file.new)]
        own = words_in(self._usual.casefold())
        for plain, odd in reads:
            is_keyed = self._was_given_it(plain)
            if odd.result.broke_down or (is_keyed and self._ingredient in (EMPTY, VARIABLES)):
                continue
            is_doubtful = is_keyed and not self._is_literal
            if not self._check("refused", odd, smell=is_doubtful).works(plain, odd):
                return
            wanted = [*self._given, *TRACER.findall(plain.said), *words_in(*stored)]
            if self._ingredient in (DAYS, LONG):  # a range has other days, and a table narrower columns
                wanted = TRACER.findall(" ".join(self._given))
            others = [
                word for word in wanted if word.casefold() not in own and has_whole_word(plain.said, word)
            ]
            check = self._check("others-shown", odd, smell=is_doubtful)
            if not check.includes(others, Sight.of(plain), Sight.of(odd), self._has):
                return
        self._compare_values([pair for pair in reads if pair[1].result.ok])

    def _compare_values(self, reads: list[tuple[Called, Called]]) -> None:
        showing = [pair for pair in reads if self._usual in pair[0].said and not self._was_given_it(pair[0])]
        if not showing or self._ingredient in (VARIABLES, DAYS, EMPTY):
            return
        plain, odd = next((pair for pair in showing if shows(pair[1].said, self._value)), showing[0])
        control = Sight.of(plain)._replace(text=self._put_in(plain.said))
        check = self._check("others-shown", odd, smell=not self._is_literal)
        if not check.includes(
            [end[:4] if self._ingredient != SIMILAR else end for end in self._ends[:1]],
            control,
            Sight.of(odd),
            self._has,
        ):
            return
        if not self._is_judged_at_once:
            return
        is_exact = _is_exact(plain, self._usual)
        is_stored = shows(in_files(self._experiment, self._twin.start, self._odd.end).text, self._value)
        if (
            not self._is_first
            or (is_stored and not is_exact)
            or any(self._was_given_it(pair[0]) for pair in reads)
        ):
            return  # prose may show a value in its own way, and a key is right if it finds its entry
        is_split = "\n" in self._value and all(has_word(odd.said, end) for end in self._ends)
        is_tidied = is_split or self._ingredient in (
            *ingredients.TIDIED,
            LITERALS,
            LONG,
            ingredients.RESERVED,
        )
        check = self._check("mangled", odd, smell=is_tidied or not (is_exact and self._is_literal))
        check.includes([self._value], control, Sight.of(odd), _holds_exactly if is_exact else shows)


def _differing_words(odd: str, plain: str) -> tuple[str, str]:
    pairs = zip(words_in(odd), words_in(plain), strict=False)
    return next((pair for pair in pairs if pair[0] != pair[1]), (odd, plain))


def _is_exact(read: Called, value: str) -> bool:
    """It gives the value by itself, so that no display comes between."""
    return read.said.strip() == value or (
        read.result.output != "lines" and any(as_text(leaf) == value for _, leaf in leaves(read.result.value))
    )


def _holds_exactly(text: str, value: str) -> bool:
    return " ".join(value.split()) in " ".join(text.split())


def _shows_in_any_case(text: str, value: str) -> bool:
    return has_word(text, value) or shows(text, value)


@oracle(LAW, "A walk with an odd value gives what the plain walk gives, with that value put in")
def substitution(scene: Scene) -> Verdicts:
    yield from verdicts(scene, by_hand.LABEL, by_hand.RULES)
    for verdict in verdicts(scene, LAW, _RULES, joins="round-trip", leads=True):
        yield _by_its_ingredient(scene, verdict) if isinstance(verdict, Objection) else PASS


def _by_its_ingredient(scene: Scene, objection: Objection) -> Objection:
    """Whichever rule it breaks, so that it is in one group with the other checks of such values."""
    cause = objection.cause[1:] if objection.files else objection.cause[1:2]
    harm = "minor" if objection.smell else objection.harm
    return attrs.evolve(objection, cause=cause, harm=harm, rests_on=tuple(_rests_on(scene, objection)))


def _rests_on(scene: Scene, objection: Objection) -> Iterator[keys.Keys]:
    yield keys.MASKS
    yield from keys.of_kinds(scene.spec, objection.files, "format")
    if scene.step.result:
        yield from keys.of_outcome(scene.step.result)
