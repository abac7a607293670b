"""Errors in the settings: each names the file, the place and the fix."""

import pytest

CHECK = '[[validate.checks]]\nname = "a"\nrun = ["true"]\n'
RULE = "[[validate.rules]]\n"


@pytest.mark.parametrize(
    ("text", "place", "fix"),
    [
        (CHECK + 'path = ["x"]', ":4: validate.checks[0].path", "did you mean 'paths'"),
        (CHECK.replace('["true"]', '"make test"'), ":3: validate.checks[0].run", "expected a list"),
        (CHECK.replace('"true"', ""), ":3: validate.checks[0].run", "names no program"),
        (CHECK + CHECK, ":5: validate.checks[1].name", "rename one"),
        (CHECK + 'after = ["aa"]', ":4: validate.checks[0].after", "did you mean 'a'"),
        (CHECK + 'after = ["a"]', ":4: validate.checks[0].after", "wait for each other"),
        (CHECK + "timeout = nan", ":4: validate.checks[0].timeout", "above 0"),
        (CHECK + 'cwd = "../x"', ":4: validate.checks[0].cwd", "leaves the repository"),
        (CHECK + 'paths = ["*.{js,ts}"]', ":4: validate.checks[0].paths", "one glob for each"),
        (CHECK + "paths = ['src\\app']", ":4: validate.checks[0].paths", "not with a backslash"),
        (CHECK + 'paths = ["!docs/**"]', ":4: validate.checks[0].paths", '"**" first'),
        (RULE + 'kind = "together"', ":1: validate.rules[0]", "needs the key 'with'"),
        (RULE + 'kind = "added-line"\npattern = "("', ":3: validate.rules[0].pattern", "not a regular"),
        ("format = 2", ":1: format", "Upgrade loopwalk"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_bad_setting_is_refused(repo, text, place, fix):
    repo.write({"loopwalk.toml": text})
    ran = repo.validate()
    assert ran.code == 2 and f"loopwalk.toml{place}" in ran.err and fix in ran.err


def test_code_with_no_checks_is_not_certified(repo):
    repo.write({"app.py": "x"})
    ran = repo.validate()
    assert ran.code == 2 and "[[validate.checks]]" in ran.err and not repo.certificate.exists()


def test_outside_a_repository(repo):
    (repo.root / ".git").rename(repo.root / "elsewhere")
    ran = repo.validate()
    assert ran.code == 2 and "not inside a git checkout" in ran.err
