import pytest

import planted
from loopwalk.store.saved import save_run
from loopwalk.triage.compare_runs import compare
from report.runs import hostile_run


@pytest.fixture(autouse=True)
def _own_world(tmp_path, monkeypatch):
    for name in ("GITHUB_STEP_SUMMARY", "NO_COLOR", "FORCE_COLOR", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """Makes a saved run once for all tests, away from the user's cache."""

    def make(walk):
        folder = tmp_path_factory.mktemp("made")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("LOOPWALK_CACHE_DIR", str(folder / "cache"))
            return save_run(walk(folder), folder)

    return make


@pytest.fixture(scope="session")
def faulty(made):
    """Three violations, one of them on branches, and a smell."""
    faults = ("lowers-values", "crlf-blind", "drops-comments", "prose")
    return made(lambda folder: planted.run(planted.target(folder, *faults), perturb=["twins", "canaries"]))


@pytest.fixture(scope="session")
def clean(made):
    return made(lambda folder: planted.run(planted.target(folder), "settings"))


@pytest.fixture(scope="session")
def hostile(made):
    return made(hostile_run)


@pytest.fixture(scope="session")
def comparison(made):
    """One violation is new, one is fixed, and one is in both."""

    def release(*faults):
        return made(lambda folder: planted.run(planted.target(folder, *faults), "settings"))

    return compare(release("broken-json", "random-answer"), release("lowers-values", "random-answer"))
