"""What a LEDGER argument names, decided without the network."""

import os
import re
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote, urlsplit

import attrs

from loopwalk.errors import InputError, suggest
from loopwalk.settings import find_settings
from loopwalk.storage import OWN_FOLDER
from loopwalk.text import one_line

Forge = Literal["github", "gitlab", "gitea"]

DEFAULT = "default"
GITLAB_HOSTS = ("GITLAB_HOST", "GITLAB_URI", "GL_HOST", "CI_SERVER_URL")  # glab's three, in its order
_FORGES: dict[str, Forge] = {"github": "github", "gitlab": "gitlab", "gitea": "gitea", "forgejo": "gitea"}
_SCHEME = re.compile(r"(?:(?P<forge>\w+)\+)?(?P<url>(?P<scheme>\w+)://.*)", re.S)
_ISSUE_PATH = re.compile(
    r"(?P<page>/(?P<project>[\w.%~+/-]+?)(?:/-)?/(?P<type>issues|work_items|pulls?|merge_requests)"
    r"/(?P<number>[1-9][0-9]{0,17}))"
    r"(?:/(?:files|changes|commits|checks|diffs|pipelines)(?:/[0-9a-f.]+)?)?/?"  # one of its tabs
)
_EXAMPLE = "as in https://github.com/OWNER/REPO/issues/57"


@attrs.frozen
class LedgerSettings:
    folder: str = f"{OWN_FOLDER}/ledger"
    max_wait: float = attrs.field(default=120)  # seconds, for a rate limit or for the folder's lock

    @max_wait.validator
    def _within_a_day(self, _: object, seconds: float) -> None:
        if not 0 <= seconds <= 86_400:
            raise ValueError("max_wait must be between 0 and 86400 seconds")


@attrs.frozen
class Issue:
    forge: Forge
    url: str  # the page that people open
    api: str  # the issue in the REST API
    number: int


@attrs.frozen
class Ledger:
    place: Path | Issue
    max_wait: float
    may_be_absent: bool = False  # only the default folder reads as empty before it exists

    def __str__(self) -> str:
        if isinstance(self.place, Issue):
            return self.place.url
        here = Path.cwd()
        return str(self.place.relative_to(here) if self.place.is_relative_to(here) else self.place)

    @property
    def argument(self) -> str:
        """A LEDGER that names this one from any folder and in any environment."""
        return f"{self.place.forge}+{self.place.url}" if isinstance(self.place, Issue) else str(self.place)

    @property
    def folder(self) -> Path | None:
        return self.place if isinstance(self.place, Path) else None

    @property
    def issue_number(self) -> int | None:
        return self.place.number if isinstance(self.place, Issue) else None


def check_ledger(text: str = DEFAULT, *, writing: bool = True) -> Ledger:
    """The ledger that `text` names, or an InputError. It creates nothing and contacts nobody."""
    project = find_settings(Path.cwd())
    settings = project.section("ledger", LedgerSettings) if project else LedgerSettings()
    if url := _SCHEME.fullmatch(text.strip()):
        return Ledger(_issue(url), settings.max_wait)
    root, name = Path.cwd(), text
    if text == DEFAULT:
        root, name = project.root if project else root, settings.folder
        if project and (not name.strip() or _SCHEME.match(name)):
            place = (*project.at, "ledger", "folder")
            raise InputError(project.document.error(place, "expected the path of a folder"))
    folder = _folder(root, name, writing)
    return Ledger(folder, settings.max_wait, may_be_absent=text == DEFAULT)


def host_of(url: str) -> str:
    """The host and any port of a URL, or of a bare host name as in GH_HOST."""
    host = url.strip().lower().split("://")[-1].split("/")[0]
    return host.removesuffix(":443")


def is_github_cloud(host: str) -> bool:
    return host == "github.com" or host.endswith(".ghe.com")


def _folder(root: Path, name: str, writing: bool) -> Path:
    if not name.strip() or "\0" in name:
        raise InputError(f"LEDGER is not a name. Give a folder, an issue's URL, or the word {DEFAULT}.")
    folder = root / os.path.expanduser(name)
    if not os.path.lexists(folder) and re.match(
        r"[\w-]+(\.[\w-]+)+(:\d+)?/.+/issues/\d+|[\w./-]+#\d+$", name
    ):
        raise InputError(f"{one_line(name)}: this looks like an issue. Give its whole URL, {_EXAMPLE}.")
    nearest = next(ancestor for ancestor in (folder, *folder.parents) if os.path.lexists(ancestor))
    if not nearest.is_dir():
        raise InputError(f"{nearest}: not a folder. A ledger is a folder or an issue's URL.")
    if writing and not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest}: cannot write here. Change its permissions or choose another ledger.")
    return folder


def _issue(found: re.Match[str]) -> Issue:
    # Until it is known to hold no secret, no part of the URL goes into a message.
    try:
        url = urlsplit(found["url"])
        _ = url.port, (url.hostname or "").encode("idna")
    except ValueError:
        raise InputError(f"LEDGER has a bad host or port. Give an issue's URL, {_EXAMPLE}.") from None
    if "@" in url.netloc:
        raise InputError("LEDGER holds a user name or token. Remove it, and put the token in a variable.")
    site = f"{url.scheme}://{url.netloc.lower()}".replace("://www.github.com", "://github.com")
    path = _ISSUE_PATH.fullmatch(url.path)
    if url.scheme not in ("http", "https") or not url.hostname or not path or "/" not in path["project"]:
        raise InputError(f"{one_line(site + url.path)}: not an issue's URL. Write it {_EXAMPLE}.")
    if found["forge"] and found["forge"] not in _FORGES:
        raise InputError(
            f"unknown forge {found['forge']!r} before the URL; {suggest(found['forge'], _FORGES)}"
        )
    forge = _FORGES[found["forge"]] if found["forge"] else _guess_forge(host_of(site), path)
    # The other forges count pull requests among their issues.
    collection = "merge_requests" if path["type"] == "merge_requests" else "issues"
    if collection != "issues" and forge != "gitlab":
        raise InputError(f"only GitLab has merge requests. Remove {found['forge']}+ from before the URL.")
    api = f"{_project_api(forge, site, path['project'])}/{collection}/{path['number']}"
    return Issue(forge, site + path["page"], api, int(path["number"]))


def _guess_forge(host: str, path: re.Match[str]) -> Forge:
    if "/-/" in path[0] or path["type"] == "merge_requests" or host == "gitlab.com":
        return "gitlab"
    named = [os.environ.get("GH_HOST", "")]
    # Gitea and Forgejo Actions set GITHUB_SERVER_URL too, to their own address.
    if not (os.environ.get("GITEA_ACTIONS") or os.environ.get("FORGEJO_ACTIONS")):
        named.append(os.environ.get("GITHUB_SERVER_URL", ""))
    return "github" if is_github_cloud(host) or host in map(host_of, named) else "gitea"


def _project_api(forge: Forge, site: str, project: str) -> str:
    if forge == "gitlab":
        # Groups nest, so only the environment can tell a group from the folder that GitLab is served under.
        page = f"{site}/{project}"
        roots = (os.environ.get(name, "").rstrip("/") for name in GITLAB_HOSTS)
        root = next(
            (prefix for prefix in roots if prefix.startswith(site) and page.startswith(f"{prefix}/")), site
        )
        name = unquote(page[len(root) + 1 :])
        if name.startswith("groups/"):  # GitLab reserves the word
            raise InputError(
                f"{one_line(page)}: a group's work item cannot be a ledger. "
                "Give the URL of a project's issue or merge request."
            )
        return f"{root}/api/v4/projects/{quote(name, safe='')}"
    *folders, owner, repository = project.split("/")
    if forge == "github" and is_github_cloud(host_of(site)):
        return f"https://api.{host_of(site)}/repos/{owner}/{repository}"
    version = "v3" if forge == "github" else "v1"
    return "/".join([site, *folders, "api", version, "repos", owner, repository])
