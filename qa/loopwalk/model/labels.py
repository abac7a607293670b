"""Short names for the engine and the sources of a run."""

from loopwalk.model.run import Run


def engine_label(run: Run) -> str:
    engine = run.provenance.engine
    return " ".join(filter(None, [engine.target, engine.release, engine.path and "(local build)"]))


def stamp_label(stamp: dict[str, object]) -> str:
    if stamp.get("sha"):
        return str(stamp["sha"])[:7] + ("+dirty" if stamp.get("dirty") else "")
    return str(stamp.get("version") or "unknown")
