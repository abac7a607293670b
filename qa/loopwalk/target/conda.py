"""Installs from conda-forge: python -m loopwalk.target.conda REQUIREMENT PREFIX DOWNLOADS [PIN]..."""

import asyncio
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rattler import Config, Gateway, MatchSpec, RepoDataRecord, VirtualPackage, install, solve
from rattler.exceptions import SolverError

from loopwalk.errors import Exit


async def _install(asked: Namespace) -> None:
    gateway = Gateway(cache_dir=asked.downloads / "index")

    async def solved(requirements: list[str]) -> list[RepoDataRecord]:
        present = VirtualPackage.detect()
        return await solve(["conda-forge"], requirements, gateway=gateway, virtual_packages=present)

    records = await solved([asked.requirement, *asked.pins])
    if asked.print_release or asked.alone:
        own = next(filter(MatchSpec(asked.requirement).matches, records))
        if asked.print_release:
            print(own.version, flush=True)
            return
        beside = await solved(asked.pins) if asked.pins else []
        records = [own, *(record for record in beside if record.name != own.name)]
    packages = asked.downloads / "packages"
    # Each new hard link changes a file's ctime, which would outdate the cached results of other engines.
    copying = Config.from_toml("allow-hard-links = false")
    await install(
        records,
        asked.prefix,
        cache_dir=packages,
        execute_link_scripts=asked.scripts,
        show_progress=False,
        config=copying,
    )


def _arguments() -> Namespace:
    parser = ArgumentParser()
    parser.add_argument("requirement")
    parser.add_argument("prefix", type=Path)
    parser.add_argument("downloads", type=Path)
    parser.add_argument("pins", nargs="*")
    for flag in ("--alone", "--scripts", "--print-release"):
        parser.add_argument(flag, action="store_true")
    return parser.parse_args()


if __name__ == "__main__":
    try:
        asyncio.run(_install(_arguments()))
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(Exit.BAD_INPUT if isinstance(error, SolverError) else 1)
    # The solver's threads can crash an interpreter that is shutting down.
    os._exit(0)
