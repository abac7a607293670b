"""Writing a scenario as text."""

import json
from contextlib import suppress

from loopwalk.documents.convert import unstructure
from loopwalk.model.step import ScenarioFile


def scenario_text(file: ScenarioFile, *, as_json: bool = False) -> tuple[str, str]:
    """The text and its suffix: `.json` when asked for, or for what TOML cannot hold, such as null."""
    from loopwalk.documents.write import toml_lines  # a run with no findings need not load tomlkit

    data = unstructure(file)
    if not as_json:
        with suppress(ValueError):
            steps = [f"\n[[steps]]\n{toml_lines(step)}" for step in data.get("steps", ())]
            text = toml_lines({key: value for key, value in data.items() if key != "steps"}) + "".join(steps)
            text.encode()
            return text, ".toml"
    return json.dumps(data, indent=2) + "\n", ".json"
