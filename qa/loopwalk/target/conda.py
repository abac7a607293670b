"""Installs from conda-forge: python -m loopwalk.target.conda REQUIREMENT PREFIX DOWNLOADS [PIN]..."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def _install(prefix: Path, downloads: Path, requirements: list[str]) -> None:
    gateway = Gateway(cache_dir=downloads / "index")
    records = await solve(
        ["conda-forge"], requirements, gateway=gateway, virtual_packages=VirtualPackage.detect()
    )
    await install(
        records, prefix, cache_dir=downloads / "packages", execute_link_scripts=False, show_progress=False
    )


if __name__ == "__main__":
    try:
        asyncio.run(_install(Path(sys.argv[2]), Path(sys.argv[3]), [sys.argv[1], *sys.argv[4:]]))
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    # The solver's threads can crash an interpreter that is shutting down.
    os._exit(0)
