"""`loopwalk guard`: installing the hooks, and the hooks themselves."""

from pathlib import Path

import click

from loopwalk.errors import InputError
from loopwalk.guard.hosts import HOSTS
from loopwalk.text import printable

_hosts = click.option(
    "--host",
    "--agent",
    "hosts",
    multiple=True,
    type=click.Choice(list(HOSTS), case_sensitive=False),
    help="The agent whose settings to edit. May be repeated.",
)
# A usage error exits 2, which a host takes for a block.
_LENIENT = {"ignore_unknown_options": True, "allow_extra_args": True}


@click.group(name="guard")
def command() -> None:
    """Send a coding agent back when its turn changed code that was not validated.

    It is advice, not a lock: after one block the turn ends, and any error lets it through.
    """


@command.command()
@_hosts
@click.option("--program", metavar="COMMAND", help="How the hooks start loopwalk, such as 'uv run loopwalk'.")
def install(hosts: tuple[str, ...], program: str | None) -> None:
    """Add the hooks to this repository's agent settings.

    Without --host: each agent that has a folder here, or else Claude Code.
    """
    from loopwalk.guard.install import AgentSettings
    from loopwalk.guard.policy import read_policy
    from loopwalk.validate.repo import find_repo

    if program is not None and ("loopwalk" not in program or set(program) & set(";&|\n")):
        raise InputError("--program: give one plain command that names loopwalk, such as 'uv run loopwalk'.")
    repo = find_repo(Path.cwd())
    read_policy(repo)  # a fault in the settings is best heard of now
    present = [name for name, host in HOSTS.items() if (repo.root / host.file).parent.is_dir()]
    chosen = dict.fromkeys(hosts or present or ["claude"])
    every = [AgentSettings.read(repo, HOSTS[name]) for name in chosen]
    for settings in every:
        host = settings.host
        if settings.install(program):
            rules = ", with ask rules for push, merge and --no-verify" if host.ask else ""
            click.echo(f"{host.title}: hooks installed in {host.file}{rules}. {host.next_step}".rstrip())
        else:
            click.echo(f"{host.title}: the hooks are in {host.file} already.")


@command.command()
@_hosts
def uninstall(hosts: tuple[str, ...]) -> None:
    """Take out what install added. Without --host: for every agent."""
    from loopwalk.guard.install import AgentSettings
    from loopwalk.validate.repo import find_repo

    repo = find_repo(Path.cwd())
    every = [AgentSettings.read(repo, HOSTS[name]) for name in dict.fromkeys(hosts or HOSTS)]
    changed = [settings for settings in every if settings.uninstall()]
    for settings in changed:
        host = settings.host
        click.echo(f"{host.title}: hooks removed from {host.file}.")
        if left := [rule for rule in host.ask if rule in settings.data.get("permissions", {}).get("ask", [])]:
            click.echo(printable(f"These ask rules stay, as they were not added here: {', '.join(left)}"))
    if not changed:
        click.echo("No hooks of the guard were installed.")


@command.command("turn-start", context_settings=_LENIENT)
def turn_start() -> int:
    """Hook: record the tree. Reads the agent's JSON on stdin."""
    from loopwalk.guard.hook import run_hook

    return run_hook("turn-start")


@command.command("turn-end", context_settings=_LENIENT)
def turn_end() -> int:
    """Hook: block if the turn changed code that has no certificate."""
    from loopwalk.guard.hook import run_hook

    return run_hook("turn-end")
