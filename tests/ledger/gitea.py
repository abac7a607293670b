"""A real Gitea from conda-forge, on loopback, that contacts nobody."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from loopwalk.target.install import install_conda

_SWITCHED_OFF = ("cron", "cron.update_checker", "mirror", "actions", "packages", "oauth2")


class GiteaIssue:
    token_variable = "GITEA_TOKEN"

    def __init__(self, api: httpx.Client, repository: str = "ledger"):
        self._api = api
        self._issues = f"/repos/ann/{repository}/issues"
        self.issue = self._call("POST", self._issues, json={"title": "QA"}).json()["number"]
        self.address = str(api.base_url.join(f"/ann/{repository}/issues/{self.issue}"))
        self.token = api.headers["authorization"].split()[1]

    def add(self, text):
        return self._call("POST", f"{self._issues}/{self.issue}/comments", json={"body": text}).json()["id"]

    def edit(self, comment, text):
        self._call("PATCH", f"{self._issues}/comments/{comment}", json={"body": text})

    def let_a_second_pass(self):
        time.sleep(1.02 - time.time() % 1)

    def touch(self, comment):
        self.let_a_second_pass()
        self._call("POST", f"{self._issues}/comments/{comment}/assets", files={"attachment": ("a.txt", b"a")})

    def delete(self, comment):
        self._call("DELETE", f"{self._issues}/comments/{comment}")

    def texts(self):
        return {
            comment["id"]: comment["body"]
            for comment in self._call("GET", f"{self._issues}/{self.issue}/comments").json()
        }

    def spoil(self):
        self._call("DELETE", f"{self._issues}/{self.issue}")

    def _call(self, method, path, **content):
        return self._api.request(method, path, **content).raise_for_status()


@contextmanager
def running_gitea():
    """Yields an API client for the user ann, who owns the private repository `ledger`."""
    installed = install_conda("gitea 1.25.*", print) / "bin"
    with tempfile.TemporaryDirectory(prefix="gitea-") as folder:
        home = Path(folder)
        origin = _configure(home)
        gitea, how = _launcher(installed, home)

        def admin(command):
            done = subprocess.run(
                [*gitea, *command.split()], capture_output=True, text=True, timeout=180, **how
            )
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout.strip()

        admin("migrate")
        created = admin(
            f"admin user create --username ann --email ann@example.invalid --password {secrets.token_hex()} "
            "--must-change-password=false --access-token --access-token-scopes all"
        )
        headers = {"Authorization": f"token {created.split()[-1]}"}
        with (
            open(home / "output", "wb") as log,
            subprocess.Popen([*gitea, "web"], stdout=log, stderr=log, **how) as server,
            httpx.Client(base_url=f"{origin}/api/v1", headers=headers, timeout=60, trust_env=False) as api,
        ):
            try:
                _wait_until_ready(server, api, home / "output")
                api.post("/user/repos", json={"name": "ledger", "private": True}).raise_for_status()
                yield api
            finally:
                server.kill()


def _configure(home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    origin = f"http://127.0.0.1:{port}"
    address = f"HTTP_ADDR=127.0.0.1 HTTP_PORT={port} ROOT_URL={origin}/"
    sections = {
        "server": f"{address} DISABLE_SSH=true OFFLINE_MODE=true",
        "database": "DB_TYPE=sqlite3 SQLITE_JOURNAL_MODE=WAL SQLITE_TIMEOUT=30000",
        "security": "INSTALL_LOCK=true DISABLE_WEBHOOKS=true",
        "repository": "DISABLE_MIGRATIONS=true",
        "service": "DISABLE_REGISTRATION=true",
        "openid": "ENABLE_OPENID_SIGNIN=false",
        "indexer": "ISSUE_INDEXER_TYPE=db",
        "log": "LEVEL=Warn",
        **dict.fromkeys(_SWITCHED_OFF, "ENABLED=false"),
    }
    lines = [line for name, keys in sections.items() for line in (f"[{name}]", *keys.split())]
    (home / "app.ini").write_text("\n".join(lines) + "\n")
    return origin


def _launcher(installed, home):
    program, user, identity = installed / "gitea", pwd.getpwuid(os.geteuid()), {}
    if user.pw_uid == 0:
        # Gitea will not run as root, and another user cannot reach into root's cache.
        user = pwd.getpwnam("nobody")
        program = shutil.copy(program, home)
        for path in (home, home / "app.ini"):
            os.chown(path, user.pw_uid, user.pw_gid)
        identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    env = {"HOME": home, "GITEA_WORK_DIR": home, "USER": user.pw_name, "PATH": f"{installed}:/usr/bin:/bin"}
    return [program, "-c", home / "app.ini"], {"cwd": home, "env": env, **identity}


def _wait_until_ready(server, api, log):
    for _ in range(1200):
        assert server.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            if api.get("/version").is_success:
                return
        time.sleep(0.1)
    raise AssertionError(f"Gitea did not come up:\n{log.read_text()}")
