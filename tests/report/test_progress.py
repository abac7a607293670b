from loopwalk.cli import progress
from loopwalk.runner.events import Busy


def test_a_log_that_is_no_terminal_gets_a_line_after_each_silent_minute(capsys, monkeypatch):
    now = 0
    monkeypatch.setattr(progress, "monotonic", lambda: now)
    with progress.progress() as listen:
        for now in range(0, 150, 10):
            listen(Busy("twins for add", now))
    assert capsys.readouterr().err.splitlines() == ["60 calls · twins for add", "120 calls · twins for add"]
