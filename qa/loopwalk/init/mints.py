"""The id that a write announces: a token that the tool takes as an id afterwards, and did not before."""

from collections.abc import Iterator

from loopwalk.init.listings import form_of, takes
from loopwalk.init.replay import counterparts
from loopwalk.init.samples import Sample, WriteStudy
from loopwalk.init.selectors import selected, selectors_for
from loopwalk.init.volatility import id_form
from loopwalk.model.comparisons import leaves
from loopwalk.model.filters import as_text
from loopwalk.model.tracers import TRACER


def learn_mints(known: WriteStudy) -> None:
    study, table = known.study, known.write.table
    if len(known.samples) < 2:
        return
    kinds = [kind for kind in dict.fromkeys(known.types.values()) if kind.role == "id"]
    for selector, doubt in _announcers(known):
        samples = [
            (sample.call, selected(selector, sample.call, known.write.output)) for sample in known.samples[1:]
        ]
        for kind in kinds:
            if all(
                takes(study, kind, call.after, text) and not takes(study, kind, call.before, text)
                for call, text in samples
            ):
                known.mints, known.minted_type = selector, kind
                how = "The tool took this id afterwards, and not before."
                study.confirm(table, "mints", selector, how, doubt)
                break
        else:
            if kinds or not _is_listed(known, known.samples[1], samples[0][1]):
                continue
            known.mints = selector
            study.draft.guess(
                table, "mints", selector, "it is new each time and is then listed, but no command takes it."
            )
        if (success := known.success()) is not None:
            study.confirm(table, "changed", success or True, "Whenever it succeeds, it has made something.")
        return


def _announcers(known: WriteStudy) -> Iterator[tuple[str, str]]:
    """A selector, and any doubt about it, for each token that a second call prints another in place of."""
    first, second = (sample.call for sample in known.samples[:2])
    typed = {word for sample in known.samples[:2] for word in sample.values.values()}
    for token, other in counterparts(first, second, {}):
        if TRACER.search(token) or token in typed:
            continue
        is_random = known.study.layout.masker.text(token) != token and not id_form(known.study.draft, token)
        form = r"\w+(?:-\w+)*" if is_random else form_of(known.study, token)
        fitting = [each for each in selectors_for(first, token, form) if _fits(known, each, other)]
        if fitting:
            yield _least_mistakable(known, fitting, other)


def _fits(known: WriteStudy, selector: str, second_id: str) -> bool:
    calls = [sample.call for sample in (*known.samples, *known.given)]
    found = [selected(selector, call, known.write.output) for call in calls]
    return found[1] == second_id and all(
        text in call.said + call.stderr for text, call in zip(found, calls, strict=True)
    )


def _least_mistakable(known: WriteStudy, selectors: list[str], second_id: str) -> tuple[str, str]:
    """Prefer a selector that does not take the echo of a value for the id, when the two look alike."""
    first = known.samples[0]
    if selectors[0].startswith("$") or not TRACER.search(first.call.stdout + first.call.stderr):
        return selectors[0], ""
    texts = [slot.name for slot in known.write.slots if slot.role == "text"]
    decoy = known.sample(first.call.before, first.values | dict.fromkeys(texts, second_id))
    for selector in selectors:
        if decoy is None or selected(selector, decoy.call, known.write.output) != second_id:
            return selector, ""
    return selectors[0], "it gives the new id, but also picks the echo of a value that looks like an id."


def _is_listed(known: WriteStudy, sample: Sample, text: str) -> bool:
    def count(answer: object) -> int:
        return sum(
            as_text(leaf) == text
            for path, leaf in leaves(answer)
            if any(isinstance(part, int) for part in path)
        )

    for reader in known.readers():
        before, after = (
            known.ask(reader, sample, world) for world in (sample.call.before, sample.call.after)
        )
        if before and after and (count(before.data), count(after.data)) == (0, 1):
            return True
    return False
