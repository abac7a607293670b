import pytest


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch, request):
    """Saved runs go to the working directory. Only the `qa` tests share the user's installed engines."""
    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    if not request.node.get_closest_marker("qa"):
        monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(tmp_path / "cache"))
