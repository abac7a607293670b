"""Bad input, and the --ledger option that other commands share."""

import json
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from ledger.places import run_body
from loopwalk.cli.ledger import ledger_option, post_outcome
from loopwalk.errors import InputError
from loopwalk.stamp import Stamp

POST = ("post", "runs", "--kind", "k", "--skill", "qa", "--body")


@click.command()
@ledger_option
def host(ledger):
    click.echo("ran")
    suite = Stamp("git", sha="a" * 40, dirty=True)
    click.echo(post_outcome(ledger, "qa-report", "run", "All well", run_body(), suite))


def run(*arguments):
    return CliRunner().invoke(host, arguments)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(b"", "it is empty", id="empty"),
        pytest.param(b'{\n"a": }', "not valid JSON at line 2, column 6", id="not JSON"),
        pytest.param(b"[1]", "the top level is not an object", id="a list"),
        pytest.param(b'{"a": "\xe9"}', "this is not UTF-8 text", id="not UTF-8"),
        pytest.param(b" " * (8 * 2**20 + 1), "larger than the limit of 8 MiB", id="too large"),
    ],
)
def test_a_bad_body_is_named_and_nothing_is_created(cli, content, message):
    Path("body.json").write_bytes(content)
    for source, name in [("body.json", "body.json"), ("-", "standard input")]:
        outcome = cli(*POST, source, stdin=content)
        assert (outcome.code, outcome.err.count("\n"), Path("runs").exists()) == (2, 1, False)
        assert outcome.err.startswith(f"loopwalk: {name}")
        assert message in outcome.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_may_come_from_windows(cli, encoding):
    content = '{"name": "Zoë"}\r\n'.encode(encoding)
    Path("body.json").write_bytes(content)
    cli(*POST, "body.json")
    assert cli(*POST, "-", stdin=content).out.startswith("Nothing posted")
    assert cli.records("runs")[0]["body"]["name"] == "Zoë"


@pytest.mark.parametrize(
    ("option", "message"),
    [
        pytest.param(
            "--kind=Phase_Outcome", "lower-case letters, digits and hyphens", id="a kind in capitals"
        ),
        pytest.param("--skill=qa id=PO-1-9", "with no spaces", id="a skill with a space"),
        pytest.param("--skill=a-->", "with no spaces", id="a skill that ends the comment"),
        pytest.param("--skill=", "with no spaces", id="an empty skill"),
        pytest.param("--attr=digest=0", "loopwalk sets this one", id="a reserved attribute"),
        pytest.param("--attr=skill=a", "give the skill with --skill", id="skill as an attribute"),
        pytest.param("--attr=Phase=1", "name it with lower-case letters", id="an attribute in capitals"),
        pytest.param("--attr=phase", "write KEY=VALUE", id="an attribute with no value"),
    ],
)
def test_a_bad_option_is_refused(cli, folder, option, message):
    outcome = cli.post(folder, {}, option)
    assert (outcome.code, folder.texts()) == (2, {})
    assert message in outcome.err


def test_a_bad_kind_is_not_an_empty_read(cli, folder):
    assert cli.read(folder, "--kind", "QA report")[:2] == (2, "")


def test_a_body_cannot_bring_its_own_stamp(cli, folder):
    assert "`suite` is replaced" in cli.post(folder, {"suite": {"source": "git"}}).err
    assert cli.records(folder)[0]["body"] == {"suite": {"source": "release", "version": "1.0"}}


def test_without_the_option_nothing_is_posted():
    assert (run().output, list(Path().iterdir())) == ("ran\nTrue\n", [])


def test_a_bad_ledger_is_refused_before_the_work_starts():
    result = run("--ledger", "o/r#5")
    assert (type(result.exception), result.stdout) == (InputError, "")


def test_a_command_posts_without_touching_its_stdout(cli):
    result = run("--ledger", "runs")
    assert (result.stdout, result.stderr) == ("ran\nTrue\n", "Posted QR-0-1 (comment 1) to runs.\n")
    assert cli.records("runs")[0]["body"] == run_body(suite={"source": "git", "sha": "a" * 40, "dirty": True})


def test_a_failed_post_is_kept_and_retried_with_its_own_stamp(cli, gitlab):
    gitlab.spoil()
    result = run("--ledger", gitlab.address)
    assert (result.exit_code, result.stdout) == (0, "ran\nFalse\n")
    assert "posting the qa-report record failed" in result.stderr
    *_, verb, file = shlex.split(result.stderr.splitlines()[-1])
    assert (cli(verb, file).code, Path(file).exists()) == (3, True)
    gitlab.script["GET"].clear()
    assert (cli(verb, file).code, Path(file).exists()) == (0, False)
    assert cli.records(gitlab)[0]["body"]["suite"]["sha"] == "a" * 40


def test_a_record_that_cannot_be_kept_is_printed(cli, folder):
    folder.spoil()
    Path(".loopwalk").write_text("in the way")
    result = run("--ledger", folder.address)
    Path("record.json").write_text(result.stderr.partition("record.json`:\n")[2])
    assert cli("retry", "record.json", "--ledger", "other").code == 0
    assert cli.records("other")[0]["body"]["verdict"] == "passed"


@pytest.mark.parametrize(
    ("error", "status"),
    [
        pytest.param(RuntimeError("ours"), 0, id="a harness fault"),
        pytest.param(KeyboardInterrupt(), 1, id="an interrupt"),
    ],
)
def test_our_own_fault_or_an_interrupt_keeps_the_record(monkeypatch, error, status):
    def fail(*_):
        raise error

    monkeypatch.setattr("loopwalk.ledger.post_draft", fail)
    Path("loopwalk.toml").touch()
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert run("--ledger", "runs").exit_code == status
    [kept] = Path("../.loopwalk/unposted").iterdir()
    assert json.loads(kept.read_text())["record"]["summary"] == "All well"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        pytest.param('"record"', '"other"', "not a record saved by a failed post", id="no record"),
        pytest.param('"format": 1', '"format": 2', "Upgrade loopwalk", id="a later format"),
        pytest.param('"kind": "qa-report"', '"kind": "a b"', "lower-case letters", id="a bad kind"),
        pytest.param('"seconds": 4.5', '"seconds": NaN', "NaN is not JSON", id="NaN"),
    ],
)
def test_retry_refuses_a_file_that_was_changed(cli, old, new, message):
    Path("kept.json").write_text(
        (Path(__file__).parent / "frozen/unposted.json").read_text().replace(old, new)
    )
    outcome = cli("retry", "kept.json")
    assert outcome.code == 2
    assert outcome.err.startswith("loopwalk: kept.json")
    assert message in outcome.err
