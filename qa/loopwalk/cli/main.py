"""The `loopwalk` entry point: picks a command and turns failures into exit statuses."""

import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from loopwalk.errors import Exit, LoopwalkError

# Each is `command` in the module of that name. The summaries are here so that --help imports none.
_COMMANDS = {
    "run": "Walk scenarios through the real engine and judge them.",
    "explore": "Generate walks nobody wrote, and shrink what breaks.",
    "compare": "Show what changed between two releases.",
    "triage": "Hold new findings, prune stale ones, write bug reports.",
    "replay": "Tell whether a finding still shows.",
    "shrink": "Cut a failing scenario down to what matters.",
    "report": "Render a saved run, or judge it again.",
    "merge": "Join the reports of a sharded run.",
    "init": "Write a target for your own tool by watching it.",
    "list": "Show targets, scenarios and which oracles are on.",
    "cache": "Show or clear reusable results and installed engines.",
    "ledger": "Post and read typed run records.",
    "validate": "Run the checks that a change needs, and certify it.",
    "guard": "Send a coding agent back when its change is unvalidated.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _COMMANDS:
            from loopwalk.errors import suggest

            ctx.fail(f"No such command {cmd_name!r}; {suggest(cmd_name, _COMMANDS)}")
        command: click.Command = import_module(f"loopwalk.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        from loopwalk.process import interruptible

        with interruptible():
            return super().invoke(ctx)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="loopwalk")
def loopwalk() -> None:
    """A QA harness for command-line tools that keep state.

    Exit status: 0 passed, 1 a violation or failed check, 2 bad usage or input,
    3 harness fault or nothing could be concluded, 130 interrupted.
    """


def main() -> NoReturn:
    """A command returns its exit status, or None for success."""
    if sys.argv[1:] in (["guard", "turn-start"], ["guard", "turn-end"]):
        _hook(sys.argv[2])
    try:
        sys.exit(int(loopwalk.main(prog_name="loopwalk", standalone_mode=False) or 0))
    except click.ClickException as error:
        error.show()
        sys.exit(Exit.BAD_INPUT)
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted", Exit.INTERRUPTED)
    except LoopwalkError as error:
        _fail(str(error), error.status)
    except Exception as error:
        if os.environ.get("LOOPWALK_DEBUG"):
            raise
        if isinstance(error, OSError):
            _fail(str(error), Exit.INCONCLUSIVE)
        _fail(f"internal fault: {error!r}. Set LOOPWALK_DEBUG=1 for the traceback.", Exit.INCONCLUSIVE)


def _hook(name: str) -> NoReturn:
    """An agent waits for this on every turn, and takes any status above 1 for a block."""
    try:
        import gc

        from loopwalk.guard.hook import run_hook
        from loopwalk.process.strays import adopt_orphans

        gc.disable()  # a large tree makes many objects and no cycles
        adopt_orphans()  # spares each git call a search of the process table
        status = run_hook(name)
        gc.freeze()  # nor is a last collection at exit worth its time
        sys.exit(status)
    except Exception as error:
        _fail(f"this turn was not checked: {error!r}", Exit.FAILED)


def _fail(message: str, status: Exit) -> NoReturn:
    from loopwalk.text import printable

    click.echo(f"loopwalk: {printable(message)}", err=True)
    sys.exit(int(status))
