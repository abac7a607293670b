"""How much of three published tools is found, counted against the lists in their own help."""

from pathlib import Path

import attrs
import pytest

from discover.tools import discovered
from loopwalk.init.tool import Tool

pytestmark = pytest.mark.qa

# For each: its package, its local subcommands, and those that are not local.
TOOLS = {
    "sqlite-utils": (
        "pypi:sqlite-utils@3.35",
        """add-column add-foreign-key add-foreign-keys add-geometry-column analyze analyze-tables bulk convert
        create-database create-index create-spatial-index create-table create-view disable-fts disable-wal
        drop-table drop-view dump duplicate enable-counts enable-fts enable-wal extract index-foreign-keys
        indexes insert insert-files memory optimize plugins populate-fts query rebuild-fts rename-table
        reset-counts rows schema search tables transform triggers upsert vacuum views""",
        "install uninstall",  # they run pip on the tool's own environment
    ),
    "dotenv": ("pypi:python-dotenv[cli]@0.19.1", "get list run set unset", ""),
    "git-lfs": (
        "conda:git-lfs@3.4.1",
        """checkout clean completion dedup env ext filter-process fsck install logs ls-files merge-driver
        migrate pointer post-checkout post-commit post-merge prune smudge standalone-file status track
        uninstall untrack update version""",
        "fetch lock locks pre-push pull push unlock",  # they talk to a server
    ),
}


@pytest.mark.parametrize(("name", "given"), [*((name, True) for name in TOOLS), ("dotenv", False)])
def test_four_in_five_local_subcommands_are_found(name, given):
    package, local, other = TOOLS[name]
    tool = attrs.evolve(Tool.of([name], package, [], 30), containment={"contain": True})
    commands = (Path(__file__).parent / "commands" / f"{name}.txt").read_text() if given else ""
    discovery = discovered(tool, commands, calls=15 * len(f"{local} {other}".split()))
    found = {each.subcommand[0] for each in discovery.found}
    print(f"{name}: {len(found)} of {len(local.split())}, without {sorted(set(local.split()) - found)}")
    assert found <= set(local.split())
    assert len(found) >= 0.8 * len(local.split())
    assert set(other.split()) <= set(dict(discovery.left_out))
    assert not discovery.untried
