import re
from pathlib import Path

from loopwalk.model.target import TargetSpec
from loopwalk.properties.registry import load_plugins

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / name).read_text()


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)


def first_cells(name, heading):
    """The names in code in the first column of the table whose first heading is given."""
    table = page(name).partition(f"| {heading} |")[2].partition("\n\n")[0]
    return [
        word for row in table.split("\n")[2:] for word in re.findall("`([^`(]+)[^`]*`", row.split(" | ")[0])
    ]


def oracle_rows():
    """What the table in oracles.md must say."""
    oracles = sorted(
        load_plugins(None, TargetSpec()).oracles.values(),
        key=lambda oracle: (oracle.severity == "smell", oracle.id),
    )
    for oracle in oracles:
        needs = re.sub(r"\[\w+\.NAME\]|[\w.]+ = \S+|(?<!`)\b\w+[._]\w+", r"`\g<0>`", oracle.needs)
        yield f"| `{oracle.id}` | {oracle.severity} | {oracle.summary} | {needs or 'always on'} |"
