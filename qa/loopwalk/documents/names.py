"""Which files in a target's folder are its manifest and its scenarios."""

MANIFEST = "target.toml"

_NOT_SCENARIOS = (
    MANIFEST,
    "loopwalk.toml",
    "pyproject.toml",
    "package.json",
    "package-lock.json",
    "Cargo.toml",
)


def is_scenario_name(name: str) -> bool:
    """For a file directly in a target's folder."""
    fits = name.lower().endswith((".toml", ".json"))
    return fits and name not in _NOT_SCENARIOS and not name.startswith((".", "_"))
