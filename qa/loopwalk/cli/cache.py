"""loopwalk cache"""

import os
from contextlib import suppress
from pathlib import Path

import click

from loopwalk.errors import HarnessError
from loopwalk.runner.cache import MAX_CACHE_BYTES, results_folder, stored_results, trim_results
from loopwalk.state.workspace import remove_tree
from loopwalk.storage import cache_dir
from loopwalk.target.engine import scratch_folder
from loopwalk.target.install import engines_folder, installed, uninstall_all
from loopwalk.text import counted, printable


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Show or clear reusable results and installed engines.

    LOOPWALK_CACHE_DIR moves the cache. Clearing it loses only time.
    """
    if context.invoked_subcommand is not None:
        return
    results, engines = stored_results(), installed()
    stored = _mib(sum(facts.st_size for _, facts in results))
    _say(f"Cache in {cache_dir()}")
    _say(f"  {counted(len(results), 'result')}: {stored} of at most {MAX_CACHE_BYTES >> 20} MiB")
    _say(f"  scratch files of engines: {_mib(_size(scratch_folder()))}")
    _say(f"  {counted(len(engines), 'install')}: {_mib(_size(engines_folder()))}")
    for folder, label in engines.items():
        _say(f"    {label} ({folder.parent.name})")


@command.command()
@click.option("--engines", is_flag=True, help="Also remove installed engines and runtimes.")
def clear(engines: bool) -> None:
    """Remove reusable results, so that the next run makes every call."""
    removed = counted(len(stored_results()), "result")
    trim_results(0)
    remove_tree(scratch_folder())
    if not os.access(results_folder(), os.W_OK) and stored_results():
        raise HarnessError(f"cannot clear {results_folder()}: it is not writable. Check who owns it.")
    if engines:
        removed += f" and {counted(len(installed()), 'install')}"
        uninstall_all(_say)
    _say(f"Removed {removed}.")


def _size(root: Path) -> int:
    """A file with several names counts once."""
    sizes = {}
    for folder, _, names in os.walk(root):
        for name in names:
            with suppress(OSError):
                facts = os.lstat(os.path.join(folder, name))
                sizes[facts.st_ino] = facts.st_size
    return sum(sizes.values())


def _mib(size: int) -> str:
    return f"{size / 2**20:,.1f} MiB"


def _say(text: str) -> None:
    click.echo(printable(text))
