import shutil

import pytest

import planted
from loopwalk.explore import Budget, explore
from loopwalk.runner.bench import Bench
from loopwalk.store.saved import save_run
from loopwalk.triage.compare_runs import compare
from report.runs import hostile_run

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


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


@pytest.fixture(scope="session")
def explored(made):
    def search(folder):
        bench = Bench.open(str(planted.target(folder, "lowers-values")))
        return explore(bench, Budget(calls=260, seed=1, jobs=1))

    return made(search)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright  # the unit lane need not load it

    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, NAMES)), playwright.chromium.executable_path)
        if not shutil.which(path):
            pytest.fail("There is no Chromium. Install your system's, or run `playwright install chromium`.")
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-gpu"])


@pytest.fixture
def visit(browser, tmp_path):
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    page, problems, file = context.new_page(), [], tmp_path / "report.html"
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(file.as_uri()) or problems.append(request.url))

    def visit(html, place=""):
        file.write_text(html)
        page.goto(file.as_uri() + place)
        return page

    yield visit
    context.close()
    assert problems == []
