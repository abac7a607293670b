"""Which files are code, docs, CI or secret, and how much is worth reading."""

import re
from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import cache
from typing import NamedTuple

SETTINGS_FILES = ("loopwalk.toml", "pyproject.toml")

# Markdown among sources and fixtures is usually an input, so it counts as code.
DOCS = (
    *("*.md", "*.rst", "*.adoc", "/docs/**", "/doc/**", "LICENSE", "LICENSE.txt", "NOTICE", "COPYING"),
    *("!/src/**", "!/lib/**", "!**/test/**", "!**/tests/**", "!**/fixtures/**", "!**/testdata/**"),
)
CI = (
    *("/.github/workflows/", "/.github/actions/", "/.gitlab-ci.yml", "/.gitlab/ci/", "/.circleci/", "/.ci/"),
    *("/.buildkite/", "/.forgejo/workflows/", "/.gitea/workflows/", "/.travis.yml", "/Jenkinsfile"),
    *("/azure-pipelines.yml", "/bitbucket-pipelines.yml"),
)
# Not globs, because each hook tests these, and importing the glob library would slow it.
_CREDENTIAL = re.compile(
    r"(?:^|/)(?:\.env(?:\.[^/]+)?|\.envrc|[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials"
    r"|\.aws/credentials|credentials\.json|id_(?:rsa|dsa|ecdsa|ed25519)|[^/]+\.(?:pem|key|p12|pfx))\Z"
)
_SAMPLE = re.compile(r"(?:^|/)(?:tests?|fixtures|testdata)/|\.(?:example|sample|template|dist|[jt]s|py|sh)\Z")


class FileClass(StrEnum):
    CODE = "c"
    DOCS = "d"
    CI = "i"
    SECRET = "s"


class Scope(NamedTuple):
    docs: tuple[str, ...] = DOCS
    ci: tuple[str, ...] = CI
    secrets: tuple[str, ...] | None = None
    max_files: int = 200_000
    max_file_mib: float = 256
    max_total_mib: float = 4096

    def is_credential(self, untracked: str) -> bool:
        """The default for `secrets`. It spares tracked files, since an edit to one can break the project."""
        return self.secrets is None and bool(_CREDENTIAL.search(untracked)) and not _SAMPLE.search(untracked)

    def kind(self, path: str) -> FileClass:
        # Otherwise a setting could excuse the edit that made it.
        if path in SETTINGS_FILES:
            return FileClass.CODE
        for globs, kind in (
            (self.secrets or (), FileClass.SECRET),
            (self.ci, FileClass.CI),
            (self.docs, FileClass.DOCS),
        ):
            if matcher(globs)(path):
                return kind
        return FileClass.CODE


@cache
def matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    """Matches as .gitignore lines do: the last glob that fits decides, and `!` excludes."""
    if not globs:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(_as_line(glob) for glob in globs)
    # pathspec's expressions stop at a newline, which a file's name may hold.
    return lambda path: spec.match_file(path.replace("\n", "?"))


def matching(globs: tuple[str, ...], paths: Iterable[str]) -> list[str]:
    return list(filter(matcher(globs), paths))


def _as_line(glob: str) -> str:
    """`./src` is how people write the root's `src`, but as an ignore line it would match nothing."""
    sign, rest = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    return sign + (rest[1:] if rest.startswith("./") else rest)
