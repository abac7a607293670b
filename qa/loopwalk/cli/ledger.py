"""`loopwalk ledger`, and the --ledger option that other commands share.

Those commands import this module on every start, so the ledger itself is imported only when used.
"""

import json
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loopwalk.errors import Exit, InputError, LoopwalkError
from loopwalk.text import one_line, printable, warn_on_stderr

if TYPE_CHECKING:
    from loopwalk.ledger import Draft, Ledger, Posted
    from loopwalk.stamp import Stamp

MAX_BODY_BYTES = 8 * 2**20


def _checked_ledger(_context: click.Context, _option: click.Parameter, text: str | None) -> "Ledger | None":
    if text is None:
        return None
    from loopwalk.ledger import check_ledger

    return check_ledger(text)


ledger_option = click.option(
    "--ledger",
    metavar="LEDGER",
    callback=_checked_ledger,
    help="Post a record to this folder or issue URL; `default` is the project's folder.",
)


def post_outcome(
    ledger: "Ledger | None",
    kind: str,
    skill: str,
    summary: str,
    body: Mapping[str, Any],
    suite: "Path | Stamp | None",
) -> bool:
    """Post a command's result once its reports are written. Prints to stderr only.

    False means that the post failed, and the record was kept for `loopwalk ledger retry`.
    """
    if ledger is None:
        return True
    from loopwalk.ledger import post_draft, stamped_draft

    draft = None
    try:
        draft = stamped_draft(kind, skill, summary, body, suite)
        posted = post_draft(ledger, draft, warn_on_stderr)
    except (Exception, KeyboardInterrupt) as error:  # not even a fault of ours may cost the run
        reason = error if isinstance(error, LoopwalkError) else repr(error)
        warn_on_stderr(f"posting the {kind} record failed: {reason}")
        if draft:
            _keep(ledger, draft)
        if isinstance(error, KeyboardInterrupt):
            raise
        return False
    click.echo(_receipt(ledger, posted), err=True)
    return True


def _pairs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in given:
        key, _, value = text.partition("=")
        if not key or not value or key in pairs:
            raise click.BadParameter(f"write KEY=VALUE, each key once, not {one_line(text, 60)!r}.")
        pairs[key] = value
    return pairs


_ledger_argument = click.argument("address", metavar="[LEDGER]", default="default")


@click.group("ledger")
def command() -> None:
    """Post and read typed run records.

    LEDGER is a folder, or the URL of an issue on GitHub, GitLab, Gitea or Forgejo. Without it, the
    project's folder is used: .loopwalk/ledger, or `folder` under [ledger] in the settings.
    """


@command.command()
@_ledger_argument
@click.option("--kind", required=True, metavar="KIND", help="Such as phase-outcome or qa-report.")
@click.option("--skill", required=True, metavar="NAME", help="What produced the record, such as qa.")
@click.option("--body", "source", required=True, metavar="FILE|-", help="A JSON object; - reads stdin.")
@click.option("--summary", default="", help="Text for people. The default is drawn from the body.")
@click.option("--attr", multiple=True, metavar="KEY=VALUE", callback=_pairs, help="A label to filter by.")
@click.option("--json", "as_json", is_flag=True, help="Print the record as JSON.")
def post(
    address: str, kind: str, skill: str, source: str, summary: str, attr: dict[str, str], as_json: bool
) -> Exit:
    """Add a record, unless the latest of its kind says the same."""
    from loopwalk.ledger import check_ledger, post_draft, stamped_draft
    from loopwalk.ledger.body import inert_json

    ledger = check_ledger(address)
    if "skill" in attr:
        raise InputError("--attr skill=...: give the skill with --skill.")
    body = _read_body(source)
    if "suite" in body:
        warn_on_stderr("the body's `suite` is replaced: a record's stamp always comes from the probe")
    posted = post_draft(ledger, stamped_draft(kind, skill, summary, body, None, attr), warn_on_stderr)
    click.echo(inert_json(posted.record.as_json()) if as_json else _receipt(ledger, posted))
    return Exit.PASSED


@command.command()
@_ledger_argument
@click.option("--kind", metavar="KIND", help="Only this kind.")
@click.option("--skill", metavar="NAME", help="Only this skill.")
@click.option("--attr", multiple=True, metavar="KEY=VALUE", callback=_pairs, help="Only this whole value.")
@click.option("--latest", is_flag=True, help="Only the last record that matches.")
@click.option("--json", "as_json", is_flag=True, help="Print a list of {id, ordinal, comment_id, body}.")
def read(
    address: str, kind: str | None, skill: str | None, attr: dict[str, str], latest: bool, as_json: bool
) -> Exit:
    """Check the records, and show what changed between them."""
    from loopwalk import ledger as ledgers
    from loopwalk.ledger.body import inert_json
    from loopwalk.ledger.history import print_table, rows

    ledger = ledgers.check_ledger(address, writing=False)
    where = attr if skill is None else {**attr, "skill": skill}
    records = ledgers.read(ledger, kind=kind, where=where, warn=warn_on_stderr)
    shown = slice(-1 if latest else 0, None)
    if as_json:
        click.echo(inert_json([record.as_json() for record in records[shown]]))
    elif records:
        print_table(list(rows(records))[shown])
    else:
        click.echo(printable(f"No {'matching ' if kind or where else ''}records in {ledger}."))
    return Exit.PASSED


@command.command()
@click.argument("file", type=click.Path(path_type=Path))
@ledger_option
def retry(file: Path, ledger: "Ledger | None") -> Exit:
    """Post a record that a failed post saved, then delete the file."""
    from loopwalk.ledger import check_ledger, post_draft
    from loopwalk.ledger.unposted import load_unposted

    saved = load_unposted(file)
    ledger = ledger or check_ledger(saved.ledger)
    click.echo(_receipt(ledger, post_draft(ledger, saved.record, warn_on_stderr)))
    file.unlink(missing_ok=True)
    return Exit.PASSED


def _read_body(source: str) -> dict[str, Any]:
    from loopwalk.documents.read import read_text
    from loopwalk.ledger.body import parse_body

    name = "standard input" if source == "-" else source
    text = _read_stdin() if source == "-" else read_text(Path(source), MAX_BODY_BYTES)
    try:
        return parse_body(text)
    except ValueError as error:
        problem = error if text.strip() else "it is empty"
        raise InputError(
            f'{name}: {problem}. The body is one JSON object, as in {{"status": "done"}}.'
        ) from None


def _read_stdin() -> str:
    raw = sys.stdin.buffer.read(MAX_BODY_BYTES + 1)
    if len(raw) > MAX_BODY_BYTES:
        raise InputError(f"standard input: larger than the limit of {MAX_BODY_BYTES // 2**20} MiB. Split it.")
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError:
        raise InputError("standard input: this is not UTF-8 text. Send it as UTF-8.") from None


def _keep(ledger: "Ledger", draft: "Draft") -> None:
    from loopwalk.ledger.unposted import Unposted

    unposted = Unposted(1, ledger.argument, draft)
    try:
        advice = f"To post it again: loopwalk ledger retry {shlex.quote(str(unposted.save()))}"
    except LoopwalkError as error:
        advice = f"{error}\nTo post it again, save this as record.json and run "
        advice += f"`loopwalk ledger retry record.json`:\n{unposted.text}"
    click.echo(printable(advice), err=True)


def _receipt(ledger: "Ledger", posted: "Posted") -> str:
    if posted.new:
        return printable(f"Posted {posted.record.name} to {ledger}.")
    return printable(f"Nothing posted: {posted.record.name} in {ledger} already says the same.")
