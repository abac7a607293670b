"""Reading scenario files, with every error in them reported at once."""

import difflib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from loopwalk.documents.convert import Place, spell
from loopwalk.documents.read import Document, read_document
from loopwalk.errors import InputError, suggest
from loopwalk.model.step import SCENARIO_FORMAT, ScenarioFile, Step
from loopwalk.scenario.checks import MAX_STEPS, Vocabulary, step_errors, strings_in, templates_in
from loopwalk.scenario.order import order_errors
from loopwalk.scenario.plan import Planned, Scenario, with_inputs
from loopwalk.scenario.templates import Fixture, TemplateError, needed_names, read_fixture
from loopwalk.target.checks import parse_errors
from loopwalk.target.engine import Engine
from loopwalk.target.partial_load import MAX_ERRORS, and_more, load_partly
from loopwalk.target.releases import release_range, within

MAX_USE_DEPTH = 32


@attrs.frozen
class _Context:
    """What the steps around a shared file hand down to it."""

    scopes: tuple[dict[str, Any], ...] = ()
    conditions: tuple[tuple[int, str], ...] = ()
    using: tuple[Path, ...] = ()
    literal: bool = False


class Loader:
    def __init__(
        self, engine: Engine, mutations: Iterable[str], oracles: Iterable[str], probes: Iterable[str]
    ) -> None:
        self._engine = engine
        points = [point for step in engine.loop for point in step.points]
        self._vocabulary = Vocabulary(points, set(mutations), set(oracles), set(probes))
        self._files: dict[Path, tuple[Document, ScenarioFile]] = {}
        self._errors: dict[str, None] = {}
        self._reported: set[tuple[Path, Place, str]] = set()
        self._error_counts: Counter[Path] = Counter()
        self._damaged: dict[Path, set[Place]] = {}
        self._fixtures: dict[Path, Fixture] = {}
        self._known: set[str] = set()  # the template names that have a value by now
        self._count = 0

    def load(self, paths: Sequence[Path]) -> list[Scenario]:
        scenarios: dict[str, Scenario] = {}
        for path in paths:
            try:
                scenario = self._scenario(path)
            except InputError as error:
                self._errors |= dict.fromkeys(error.errors)
                continue
            if scenario.name in scenarios:
                self._errors[f"{path}: {scenarios[scenario.name].path} has the same name. Rename one."] = None
            scenarios[scenario.name] = scenario
        self._raise()
        return list(scenarios.values())

    def recipe(self, table: str, name: str = "") -> tuple[Planned, ...]:
        """The steps of `setup`, or of one entry in `seeds` or `moves`."""
        self._known, self._count = {"release"}, 0
        planned = tuple(self._recipe(table, name))
        self._raise()
        return planned

    def literal(self, step: Step) -> tuple[Planned, ...]:
        """One step that was given in Python."""
        planned = tuple(self._expand(Document(Path("step"), "", {}), (), [step], _Context(literal=True)))
        self._raise()
        return planned

    def _raise(self) -> None:
        if errors := self._errors:
            self._errors, self._reported, self._error_counts, self._files = {}, set(), Counter(), {}
            raise InputError(*errors)

    def _read(self, path: Path) -> tuple[Document, ScenarioFile]:
        if path not in self._files:
            document = read_document(path)
            if not difflib.get_close_matches("steps", document.data, cutoff=0.7):
                fix = "Add one under [[steps]], or if this is no scenario, start its name with _."
                raise InputError(f"{path}: there are no steps. {fix}")
            file, _, errors, self._damaged[path] = load_partly(document, ScenarioFile, SCENARIO_FORMAT)
            self._errors |= dict.fromkeys(errors)
            self._files[path] = document, file
        return self._files[path]

    def _scenario(self, path: Path) -> Scenario:
        document, file = self._read(path)
        spec = self._engine.spec
        self._known, self._count = {"release", *file.vars}, 0
        if errors := list(parse_errors(("releases",), release_range, file.releases or "")):
            raise InputError(document.error(*errors[0]))
        if not within(self._engine.release, file.releases):
            return Scenario(path.stem, file, (), path, not_run=f"it needs a release in {file.releases}")
        if not file.steps:
            self._error(document, (), "there are no steps; add one under [[steps]]")
        steps = list(self._recipe("setup")) if file.setup else []
        if file.seed is not None and file.seed in spec.seeds:
            steps += self._recipe("seeds", file.seed)
            # A seed's usual choices hold unless the scenario makes its own.
            file = attrs.evolve(file, vars=spec.seeds[file.seed].usual | file.vars)
        elif file.seed is not None:
            self._error(document, ("seed",), f"unknown seed {file.seed!r}; {suggest(file.seed, spec.seeds)}")
        steps += self._expand(document, ("steps",), file.steps, _Context(literal=file.literal))
        if not file.out_of_order:
            misplaced = order_errors(steps, self._engine.loop, seeded=file.seed is not None)
            self._errors |= dict.fromkeys(
                f"{path}: {message.removeprefix(f'{path.name}: ')}" for message in misplaced
            )
        return Scenario(path.stem, file, with_inputs(steps, file.inputs), path)

    def _recipe(self, table: str, name: str = "") -> Iterator[Planned]:
        spec, target = self._engine.spec, self._engine.target
        if table == "setup":
            return self._expand(target.document_for(("setup",)), ("setup",), spec.setup, _Context())
        recipe = (spec.seeds if table == "seeds" else spec.moves)[name]
        self._known |= {*recipe.vary, *recipe.slots}
        document = target.document_for((table, name))
        return self._expand(document, (table, name, "steps"), recipe.steps, _Context())

    def _expand(
        self, document: Document, at: Place, steps: Sequence[Step], outer: _Context
    ) -> Iterator[Planned]:
        for index, step in enumerate(steps):
            place = (*at, index)
            damaged = place in self._damaged.get(document.path, ())
            errors = [] if damaged else list(step_errors(step, self._vocabulary))
            for inner, message in errors:
                self._error(document, (*place, *inner), message)
            if errors or damaged:
                self._known |= step.capture.keys()
                yield Planned(Step(at=step.at), f"{document.path.name}: {spell(place)}")  # for the order
            elif within(self._engine.release, step.releases):
                yield from self._repeated(document, place, step, outer)

    def _repeated(self, document: Document, place: Place, step: Step, outer: _Context) -> Iterator[Planned]:
        times = step.repeat or 1
        for number in range(1, times + 1):
            before, self._count = self._count, self._count + 1
            yield from self._planned(
                document, place, step, self._entered(document, place, step, outer, number)
            )
            if self._count + (self._count - before) * (times - number) > MAX_STEPS:
                raise InputError(document.error(place, f"more than {MAX_STEPS:,} steps. Split the scenario."))

    def _entered(
        self, document: Document, place: Place, step: Step, outer: _Context, number: int
    ) -> _Context:
        scopes = (*outer.scopes, {"index": number}) if step.repeat else outer.scopes
        conditions = (*outer.conditions, (len(scopes), step.when)) if step.when else outer.conditions
        texts = [("with", text) for text in strings_in(step.with_)]
        texts += [("when", "{{ " + step.when + " }}")] if step.when else []
        self._check_names(document, place, texts, scopes)
        return attrs.evolve(
            outer, scopes=(*scopes, step.with_) if step.with_ else scopes, conditions=conditions
        )

    def _planned(self, document: Document, place: Place, step: Step, context: _Context) -> Iterator[Planned]:
        if step.use is not None:
            at = step.at  # it goes to each shared step that may turn out to be the first
            for planned in self._shared(document, place, step.use, context):
                if at and planned.step.at is None:
                    planned = attrs.evolve(planned, step=attrs.evolve(planned.step, at=at))
                at = at if planned.step.at == at and planned.conditions != context.conditions else None
                yield planned
            return
        if not context.literal:
            self._check_names(document, place, templates_in(step), context.scopes)
        if step.fixture is not None:
            step = attrs.evolve(step, template=self._fixture(document, place, step))
            self._check_names(document, place, [("fixture", step.template or "")], context.scopes)
        self._known |= step.capture.keys()
        plain = attrs.evolve(
            step, releases=None, when=None, repeat=None, with_={}, fixture=None, rejected=False
        )
        literal = context.literal and plain.template is None and not context.conditions
        yield Planned(
            plain, f"{document.path.name}: {spell(place)}", context.scopes, context.conditions, literal
        )

    def _shared(self, document: Document, place: Place, name: str, context: _Context) -> Iterator[Planned]:
        folder = self._engine.target.folder
        path = next((path for path in (folder / name, folder / f"{name}.toml") if os.path.isfile(path)), None)
        if path is None:
            others = [str(file.relative_to(folder).with_suffix("")) for file in folder.glob("*/*.toml")]
            self._error(
                document, (*place, "use"), f"there is no {name!r} in {folder}; {suggest(name, others)}"
            )
        elif path in context.using:
            self._error(document, (*place, "use"), f"{name!r} uses itself; remove the cycle")
        elif len(context.using) >= MAX_USE_DEPTH:
            self._error(
                document, (*place, "use"), f"shared steps go more than {MAX_USE_DEPTH} deep; flatten them"
            )
        else:
            shared, file = self._read(path)
            defaults = (
                {key: value} for key, value in file.vars.items() if not self._has(key, context.scopes)
            )
            inner = _Context(
                (*context.scopes, *defaults), context.conditions, (*context.using, path), file.literal
            )
            yield from self._expand(shared, ("steps",), file.steps, inner)

    def _fixture(self, document: Document, place: Place, step: Step) -> str:
        folder, name, place = self._engine.target.fixtures, step.fixture or "", (*place, "fixture")
        if not os.path.isfile(folder / name):
            others = [str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()]
            self._error(document, place, f"there is no {name!r} in {folder}; {suggest(name, others)}")
            return ""
        if (fixture := self._fixtures.get(folder / name)) is None:
            fixture = self._fixtures[folder / name] = read_fixture(folder / name)
        if self._engine.spec.provenance and fixture.provenance is None:
            fix = "start it with {# provenance: template NAME #} or {# provenance: grammar RULE #}"
            self._error(document, place, f"{folder / name} does not say where its shape comes from; {fix}")
        elif step.rejected and fixture.provenance != "grammar":
            fix = "start it with {# provenance: grammar RULE #}"
            self._error(document, place, f"a rejected fixture must name the rule that it breaks; {fix}")
        return fixture.template

    def _check_names(
        self,
        document: Document,
        place: Place,
        texts: Iterable[tuple[str, str]],
        scopes: Sequence[dict[str, Any]],
    ) -> None:
        for key, text in texts:
            try:
                unknown = sorted(name for name in needed_names(text) if not self._has(name, scopes))
            except TemplateError as error:
                self._error(document, (*place, key), str(error))
                continue
            for name in unknown:
                near = difflib.get_close_matches(name, self._known.union(*scopes), n=1)
                fix = (
                    f"did you mean {near[0]!r}?"
                    if near
                    else "capture it earlier, or set it in `with` or `vars`"
                )
                self._error(document, (*place, key), f"the template needs {name!r}; {fix}")

    def _has(self, name: str, scopes: Sequence[dict[str, Any]]) -> bool:
        return name in self._known or any(name in scope for scope in scopes)

    def _error(self, document: Document, place: Place, message: str) -> None:
        if (problem := (document.path, place, message)) not in self._reported:
            self._reported.add(problem)
            self._error_counts[document.path] += 1
            listed = self._error_counts[document.path] <= MAX_ERRORS
            self._errors[document.error(place, message) if listed else and_more(document)] = None
