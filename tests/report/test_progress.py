import attrs

from loopwalk.cli import progress
from loopwalk.model.finding import Finding, Severity
from loopwalk.runner.events import Busy, FindingMet


def test_a_log_that_is_no_terminal_gets_a_line_after_each_silent_minute(capsys, monkeypatch):
    now = 0
    monkeypatch.setattr(progress, "monotonic", lambda: now)
    with progress.progress() as listen:
        for now in range(0, 150, 10):
            listen(Busy("twins for add", now))
    assert capsys.readouterr().err.splitlines() == ["60 calls · twins for add", "120 calls · twins for add"]


def test_a_group_is_told_once_and_as_no_more_than_possible(capsys):
    met = Finding("crash", Severity.VIOLATION, "f", "g", (), "add", "`add` \x1b[2Jcrashes", "", "", "", 0)
    with progress.progress() as listen:
        listen(FindingMet(attrs.evolve(met, group="asked for", provoked=True)))
        listen(FindingMet(met, "tasks, step 2"))
        listen(FindingMet(met, "tasks, step 5"))
        listen(FindingMet(attrs.evolve(met, severity=Severity.SMELL, title="odd"), build="old"))
    assert capsys.readouterr().err.splitlines() == [
        "possible violation: `add` \\x1b[2Jcrashes (crash; tasks, step 2)",
        "smell in the old release: odd (crash)",
    ]
