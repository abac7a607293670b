"""Sentinel folders, loopback servers and machines for the tests of containment."""

import json
import socket
from contextlib import closing

import pytest

from target.shell import PYTHON

AS_A_USER = ("unshare", "--map-user=1000", "--map-group=1000")
CANNOT_CONTAIN = (
    *("unshare", "--map-root-user", "sh", "-c"),
    *('echo 0 > /proc/sys/user/max_net_namespaces && exec "$@"', "sh"),
)
USERS = pytest.mark.parametrize("under", [(), AS_A_USER], ids=["as the test's user", "with no privilege"])


@pytest.fixture
def sentinel(shell):
    (folder := shell.root / "sentinel").mkdir()
    (folder / "file").write_text("precious")
    (folder / "empty").mkdir()
    shell.declare(f"contain = true\nenv.OUT = {json.dumps(str(folder))}")
    return folder


@pytest.fixture
def server():
    with closing(socket.create_server(("127.0.0.1", 0))) as listening:
        listening.setblocking(False)
        yield listening


def in_python(code):
    return f'{PYTHON} -ISc "import os, socket, sys; {code}"'


def connecting(port):
    return in_python(f"socket.socket().connect_ex(('127.0.0.1', {port}))")
