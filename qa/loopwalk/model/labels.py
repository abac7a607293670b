"""Short names for the engine and the sources of a run."""

from loopwalk.model.run import EngineStamp, Run

SHORT = 7  # characters of a commit or a digest


def engine_label(run: Run) -> str:
    return _named(run.provenance.engine)


def _named(engine: EngineStamp) -> str:
    source = f"at {engine.commit[:SHORT]}" if engine.commit else engine.path and "(local build)"
    return " ".join(filter(None, [engine.target, engine.release, source]))


def build_label(run: Run) -> str:
    return label_of(run.provenance.engine)


def label_of(engine: EngineStamp) -> str:
    """With a digest, where neither a release nor a commit says which build it is."""
    is_named = engine.commit or (engine.release and not engine.path)
    digest = "" if is_named else (engine.digest or engine.program or "")[:SHORT]
    return f"{_named(engine)} {digest}".rstrip()


def stamp_label(stamp: dict[str, object]) -> str:
    if stamp.get("sha"):
        return str(stamp["sha"])[:SHORT] + ("+dirty" if stamp.get("dirty") else "")
    return str(stamp.get("version") or "unknown")
