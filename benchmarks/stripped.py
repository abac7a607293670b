"""Copy a target without what was written with its defects in view, to see what the laws find by themselves.

    python benchmarks/stripped.py scenarios/gsd bare
    loopwalk explore bare@1.6.1 --calls 5000 --seed 1 --json found.json

The copy keeps the commands, types, masks, seeds, scenarios and fixtures.
"""

import argparse
import shutil
from pathlib import Path

import tomlkit

TABLES = (
    "files",
    "mutations",
    "moves",
    "quantities",
    "counters",
    "routes",
    "values",
    "conflicts",
    "inverses",
)
CLAIMS = ("reads_back", "ensures", "owns", "changed", "repeatable", "undone_by", "affects", "mints")


def strip(path: Path) -> None:
    data = tomlkit.parse(path.read_text()).unwrap()
    for table in TABLES:
        data.pop(table, None)
    for command in data.get("commands", {}).values():
        for key in CLAIMS:
            command.pop(key, None)
    path.write_text(tomlkit.dumps(data))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("target", type=Path)
    parser.add_argument("copy", type=Path)
    arguments = parser.parse_args()
    copy = shutil.copytree(arguments.target, arguments.copy, ignore=shutil.ignore_patterns("held"))
    # Those of a bundled target are kept apart from it.
    if (fixtures := arguments.target.parents[1] / "fixtures" / arguments.target.name).is_dir():
        shutil.copytree(fixtures, copy / "fixtures")
    for path in (copy / "target.toml", *copy.glob("target/*.toml")):
        strip(path)


if __name__ == "__main__":
    main()
