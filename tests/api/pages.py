import os
import re
import subprocess
import sys
from pathlib import Path

from loopwalk.model.target import TargetSpec
from loopwalk.properties.registry import load_plugins

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / name).read_text()


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)


def run_commands(name, folder):
    """Run each line of a page's shell blocks in a scratch folder, and give what each printed."""
    env = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "LOOPWALK_CACHE_DIR": str(folder / "cache"),
        "TMPDIR": str(folder / "tmp"),
    }
    env.pop("GITHUB_STEP_SUMMARY", None)
    (folder / "tmp").mkdir(exist_ok=True)
    printed = []
    for line in "".join(blocks(name, "sh")).splitlines():
        ended = subprocess.run(line, shell=True, cwd=folder, env=env, capture_output=True, text=True)
        assert ended.returncode == 0, (line, ended.stdout, ended.stderr)
        printed.append(ended.stdout)
    return printed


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
