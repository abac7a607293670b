"""Picks a command, and turns its failures into exit statuses."""

import os
from importlib import import_module

import click

from loopwalk.cli.overview import COMMANDS, HELP
from loopwalk.errors import Exit, LoopwalkError, suggest
from loopwalk.process import interruptible
from loopwalk.text import printable


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            ctx.fail(f"No such command {cmd_name!r}; {suggest(cmd_name, COMMANDS)}")
        command: click.Command = import_module(f"loopwalk.cli.{cmd_name}").command
        return command

    def get_help(self, ctx: click.Context) -> str:
        return HELP

    def invoke(self, ctx: click.Context) -> object:
        with interruptible():
            return super().invoke(ctx)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="loopwalk")
def loopwalk() -> None:
    pass


def run_command() -> int:
    """A command returns its exit status, or None for success."""
    try:
        return int(loopwalk.main(prog_name="loopwalk", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return Exit.BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        return _failed("interrupted", Exit.INTERRUPTED)
    except LoopwalkError as error:
        return _failed(str(error), error.status)
    except Exception as error:
        if os.environ.get("LOOPWALK_DEBUG"):
            raise
        if isinstance(error, OSError):
            return _failed(str(error), Exit.INCONCLUSIVE)
        return _failed(
            f"internal error: {error!r}. Set LOOPWALK_DEBUG=1 for the traceback.", Exit.INCONCLUSIVE
        )


def _failed(message: str, status: Exit) -> int:
    click.echo(f"loopwalk: {printable(message)}", err=True)
    return int(status)
