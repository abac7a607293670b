import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import attrs
import pytest

import planted
from loopwalk.errors import HarnessError
from loopwalk.process import run_helper
from loopwalk.settings import project_root
from loopwalk.store import saved
from loopwalk.store.record import load_run
from loopwalk.store.saved import save_run, saved_runs


@pytest.fixture
def fresh(faulty):
    """As a runner gives it: with no repro yet."""
    return attrs.evolve(
        faulty, findings=tuple(attrs.evolve(finding, repro=None) for finding in faulty.findings)
    )


def repros(run):
    return {Path(finding.repro) for finding in run.findings}


def test_each_case_gets_a_repro_that_shows_it(fresh, tmp_path):
    run = save_run(fresh, tmp_path)
    assert load_run(saved_runs(tmp_path)[0]) == run
    by_case = {finding.case: finding.repro for finding in run.findings}
    assert len(by_case) > len(repros(run)) >= len({finding.fingerprint for finding in run.findings}) > 3
    again = planted.run(Path(run.provenance.engine.location), *by_case.values())
    for case, path in by_case.items():
        assert any(
            finding.scenario == Path(path).stem and finding.case.includes(case) for finding in again.findings
        )


def test_past_a_budget_fingerprints_share_their_groups_repro(fresh, tmp_path, monkeypatch):
    monkeypatch.setattr(saved, "SPARE_STEPS", 0)
    run = save_run(fresh, tmp_path)
    assert len(repros(run)) == len(run.groups) < len({finding.fingerprint for finding in run.findings})
    for group in run.groups:
        assert all(group.example.fingerprint in Path(finding.repro).read_text() for finding in group.findings)


def test_a_repro_that_exists_is_kept_and_one_that_does_not_is_made(fresh, tmp_path):
    (own := tmp_path / "shrunk.toml").write_text("")
    first, second = fresh.findings[:2]
    findings = attrs.evolve(first, repro=str(own)), attrs.evolve(second, repro="/elsewhere/gone.toml")
    kept, made = save_run(attrs.evolve(fresh, findings=findings), tmp_path).findings
    assert kept.repro == str(own)
    assert second.fingerprint in Path(made.repro).read_text()


def test_an_edited_repro_is_put_right_by_the_next_run(fresh, tmp_path):
    path = min(repros(save_run(fresh, tmp_path)))
    text = path.read_text()
    path.write_text("")
    save_run(fresh, tmp_path)
    assert path.read_text() == text


def test_old_runs_go_with_the_repros_that_only_they_name(fresh, clean, tmp_path, monkeypatch):
    monkeypatch.setattr(saved, "KEPT_RUNS", 2)
    first = save_run(fresh, tmp_path)
    (mine := tmp_path / ".loopwalk" / "repros" / "mine.toml").write_text("")
    second = save_run(attrs.evolve(first, findings=first.findings[:1]), tmp_path)
    assert all(path.exists() for path in repros(first))
    save_run(clean, tmp_path)
    assert [load_run(path) for path in saved_runs(tmp_path)] == [clean, second]
    assert set(mine.parent.iterdir()) == repros(second) | {mine}
    save_run(clean, tmp_path)
    assert set(mine.parent.iterdir()) == {mine}
    assert len(list((tmp_path / ".loopwalk" / "runs").iterdir())) == 4


def test_size_is_bounded_but_the_latest_run_always_stays(clean, fresh, tmp_path, monkeypatch):
    monkeypatch.setattr(saved, "KEPT_BYTES", 100)
    save_run(clean, tmp_path)
    latest = save_run(fresh, tmp_path)
    assert [load_run(path) for path in saved_runs(tmp_path)] == [latest]


def test_runs_saved_at_once_are_all_kept(clean, tmp_path):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: save_run(clean, tmp_path), range(6)))
    assert [path.name[:6] for path in saved_runs(tmp_path)] == [f"00000{n}" for n in range(6, 0, -1)]


def test_git_sees_nothing_but_a_ledger(fresh, tmp_path):
    project = tmp_path / "project"
    save_run(fresh, project)
    (project / ".loopwalk" / "ledger").mkdir()
    (project / ".loopwalk" / "ledger" / "1.md").write_text("")
    git = {"cwd": project, "env": {"PATH": str(Path(shutil.which("git")).parent)}, "timeout": 60}
    run_helper(["git", "init", "--quiet"], **git)
    assert run_helper(["git", "status", "--porcelain", "-uall"], **git).text == "?? .loopwalk/ledger/1.md"


def test_a_folder_that_cannot_be_made_only_warns(fresh, tmp_path):
    (tmp_path / ".loopwalk").write_text("")
    warnings = []
    assert save_run(fresh, tmp_path, warnings.append) == fresh
    assert "was not saved" in warnings[0]
    assert saved_runs(tmp_path) == []


def test_a_save_that_fails_half_way_leaves_earlier_runs_and_is_swept_later(
    fresh, clean, tmp_path, monkeypatch
):
    save_run(clean, tmp_path)
    write = saved.write_atomic

    def full_disk(path, text):
        if path.suffix == ".json":
            raise HarnessError("no space")
        write(path, text)

    with monkeypatch.context() as patch:
        patch.setattr(saved, "write_atomic", full_disk)
        assert save_run(fresh, tmp_path, lambda _: None) == fresh
    assert [load_run(path) for path in saved_runs(tmp_path)] == [clean]
    assert list((tmp_path / ".loopwalk" / "repros").iterdir())
    save_run(clean, tmp_path)
    assert not list((tmp_path / ".loopwalk" / "repros").iterdir())


def test_a_fingerprint_from_a_file_cannot_choose_where_its_repro_goes(fresh, tmp_path):
    odd = attrs.evolve(fresh.findings[0], fingerprint="../../out")
    [path] = repros(save_run(attrs.evolve(fresh, findings=(odd,)), tmp_path))
    assert path.resolve().parent == tmp_path / ".loopwalk" / "repros"


def test_the_root_is_where_the_settings_are(tmp_path, monkeypatch):
    (inner := tmp_path / "src").mkdir()
    monkeypatch.chdir(inner)
    assert project_root() == inner
    (tmp_path / "loopwalk.toml").write_text("")
    assert project_root() == tmp_path
