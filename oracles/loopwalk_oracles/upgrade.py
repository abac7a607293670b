"""A call on the files that another release wrote. `compare` finds these, and says what each must do."""

from collections.abc import Iterator, Mapping

from loopwalk import PASS, Objection, RunResult, Scene, Verdicts, oracle, show
from loopwalk.properties import Harm, witness

_NO_PROMISE = "it refuses loudly and changes nothing, and the target does not set `upgrade.reads_old`"
_MOST_SHOWN = 3


@oracle(
    "upgrade",
    "In `compare`: the new release shows and keeps what the old one stored",
    harm="data-loss",
)
def upgrade(scene: Scene) -> Verdicts:
    wanted, result = scene.step.step.upgrade, scene.step.result
    for observed in scene.step.observed("upgrade"):
        assert wanted and result
        wrong, gone, instead = (reading.value for reading in observed.readings)
        if result.ok and not (wrong or gone):
            yield PASS
            continue
        harm: Harm | None = None
        unpromised, promises = "", scene.spec.upgrade
        if result.ok:
            cause, title = _loss(wanted.check, result.command, wanted.stored_by)
            harm = "wrong-answer" if wanted.check == "alike" else None
            expected = _counted({fact: wanted.shows[fact] for fact in wrong}) or "all that was stored"
            lacking = f"no file has {', '.join(map(show, gone[:_MOST_SHOWN]))} any more" if gone else ""
            seen = lacking or _counted(wrong) + "".join(f"; it has {fact}" for fact in instead[:_MOST_SHOWN])
        else:
            is_loud = bool(result.refused and result.exit_code and not result.effects)
            cause = ("refuses",) if is_loud else ("fails",)
            title = f"`{result.command}` {'refuses' if is_loud else 'fails on'} the other release's files"
            if wanted.check == "repeat":
                cause, title = _loss(wanted.check, result.command, "")
            elif is_loud and not (promises.reads_old or promises.migrate):
                unpromised = _NO_PROMISE
            harm, expected, seen = "crash", "it works, as it does on its own files", result.outcome
        yield Objection(
            (*["back"] * wanted.back, *cause),
            f"After going back, {title}" if wanted.back else f"After an upgrade, {title}",
            expected,
            f"on the files of {wanted.from_}: {seen}",
            smell=wanted.back or (result.ok and wanted.check == "alike"),
            site=result.crash_site,
            harm=harm,
            unpromised=unpromised,
            witnesses=list(_witnesses(result, gone)),
        )


def _loss(check: str, command: str, stored_by: str) -> tuple[tuple[str, ...], str]:
    """Its cause and its title. All writes share one way of saving, so their losses are one group."""
    if check == "write":
        return ("lost by a write",), f"`{stored_by}` loses what the other release stored"
    if check == "repeat":
        return ("repeated",), "the migration is not safe to repeat"
    if check == "alike":
        return ("unlike", command), f"`{command}` answers otherwise than either release does on its own files"
    return ("lost", stored_by), f"`{command}` no longer shows what `{stored_by}` stored"


def _counted(facts: Mapping[str, int]) -> str:
    told = (
        fact if count == 1 else f"{fact} ({count} times)" if count else f"no {fact}"
        for fact, count in list(facts.items())[:_MOST_SHOWN]
    )
    return "; ".join(told)


def _witnesses(result: RunResult, gone: list[str]) -> Iterator[witness.Witness]:
    if not result.ok:
        yield witness.exits(result)
    for word in gone[:1]:
        yield witness.exits(result) & witness.mentions_less(
            witness.before(result), witness.after(result), word
        )
