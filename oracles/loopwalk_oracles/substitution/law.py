"""The probe that compares the two walks, and the oracle."""

from collections.abc import Iterator

import attrs

from loopwalk import PASS, Objection, Scene, Verdicts, oracle
from loopwalk.properties import Experiment, probe
from loopwalk_oracles import keys
from loopwalk_oracles.ingredients import DAYS, EMPTY
from loopwalk_oracles.laws import Rule, verdicts
from loopwalk_oracles.substitution import by_hand
from loopwalk_oracles.substitution.answers import compare_answers
from loopwalk_oracles.substitution.files import compare_files
from loopwalk_oracles.substitution.walks import LAW, PLAIN, Answers, Walks

_RULES = {
    "others": Rule("With {0}, `{3}` loses other data", "data-loss"),
    "cut": Rule("With {0}, `{3}` loses the value or a part of it", "data-loss"),
    "mangled": Rule("`{2}` mangles {0}", "data-loss"),
    "altered": Rule("`{3}` alters the {0} that `{2}` stored", "data-loss"),
    "left-out": Rule("After `{2}` with {0}, `{3}` leaves something out"),
    "grows": Rule("With {0}, `{2}` does more when it is repeated"),
    "stays": Rule("With {0}, `{3}` succeeds but leaves the value"),
    "refused": Rule("After `{2}` with {0}, `{3}` fails"),
    "stored-anyway": Rule("`{2}` says that it refuses {0}, but stores them"),
}


@probe(LAW, asked_on=("edge-value",))
def beside_the_plain_walk(experiment: Experiment) -> None:
    twin = experiment.twin(PLAIN)
    if twin is None or len(twin.plain) < len(twin.odd) or not all(made.result.ok for made in twin.plain):
        return
    walks = Walks(experiment, twin)
    plain, odd = walks.plain.result, walks.odd.result
    if not twin.plain[0].result.effects or _was_refused(walks):
        return
    # A repro names the reads that could have excused what it showed, so they are made in any case.
    named = [label for label in experiment.step.step.probes or () if label.startswith(f"{LAW}/read/")]
    reads = walks.reads if named else []
    if plain.effect in ("read", "tidy"):
        compare_answers(walks, [Answers(walks.plain, walks.odd)])
    elif not plain.effects or odd.broke_down:
        return
    elif not odd.ok:
        if walks.ingredient not in (DAYS, EMPTY):
            walks.check("refused", smell=not walks.is_literal).works(walks.plain, walks.odd)
    # After later writes the files tell enough, unless they cannot be read.
    elif compare_files(walks) and (walks.is_first or not walks.homes(walks.first_files)):
        compare_answers(walks, reads or walks.reads)


def _was_refused(walks: Walks) -> bool:
    """By its status, or by other words than the plain call's with no change. A clean refusal passes."""
    masked = walks.experiment.masker.text
    says_the_same = walks.is_first and masked(walks.put_in(walks.plain.said)) == masked(walks.odd.said)
    return not (walks.first.ok and (walks.first.effects or says_the_same))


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
