"""A forge with a private CA, and proxies on the way to it. All are on loopback."""

import os
import re
import ssl
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from ledger.doubles import TOKEN, GitHub
from ledger.proxies import LOGIN, Proxy


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificate")
    made = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=private "
        "-addext subjectAltName=IP:127.0.0.1 -addext keyUsage=digitalSignature,keyCertSign "
        "-keyout key -out ca.pem && openssl rehash ."
    )
    subprocess.run(made, shell=True, cwd=folder, check=True, capture_output=True)
    return folder / "ca.pem"


@pytest.fixture(scope="module")
def tls(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("key"))
    return context


@pytest.fixture
def forge(tls, certificate, monkeypatch):
    for name in filter(re.compile(r"(?i)\w+_proxy|SSL_CERT_|\w+_CA_BUNDLE").match, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setenv(GitHub.token_variable, TOKEN)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with closing(GitHub(tls)) as server:
        yield server


@pytest.fixture
def proxy(forge):
    with closing(Proxy(forge)) as running:
        yield running


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("HTTPS_PROXY", f"http://{LOGIN}@"),
        ("https_proxy", f"{LOGIN}@"),
        ("HTTPS_PROXY", f"https://{LOGIN}@"),
        ("ALL_PROXY", "socks5://"),
        ("ALL_PROXY", "socks5h://"),
        ("all_proxy", "socks://"),
    ],
)
def test_a_proxy_carries_a_post_and_never_sees_the_token(cli, forge, tls, monkeypatch, name, start):
    with closing(Proxy(forge, tls if start.startswith("https") else None)) as proxy:
        monkeypatch.setenv(name, start + proxy.host)
        monkeypatch.setenv("HTTP_PROXY", "unusable://")
        monkeypatch.setenv("NO_PROXY", "fc00::/7,[::1], .code.test,10.0.0.0/8")
        assert cli.posted(forge, {})["id"] == "PO-57-1"
    assert proxy.seen and TOKEN.encode() not in proxy.seen
    assert not any("proxy-authorization" in request.headers for request in forge.requests)


@pytest.mark.parametrize("entry", ["127.0.0.1", "{}", "https://{}", "127.0.0.0/8", "*"])
def test_a_host_in_no_proxy_needs_no_usable_proxy(cli, forge, monkeypatch, entry):
    monkeypatch.setenv("ALL_PROXY", "unusable://")
    monkeypatch.setenv("NO_PROXY", f"[::1], {entry.format(forge.host)}")
    assert cli.records(forge) == []


@pytest.mark.parametrize(
    "url",
    [
        "socks4://{}@127.0.0.1",
        "http://{}@127.0.0.1:port",
        "http://{}@127.0.0.1:99999",
        "http://{}@",
        "http://127.0.0.1:0/{}@127.0.0.1",
    ],
)
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(cli, forge, monkeypatch, url):
    monkeypatch.setenv("ALL_PROXY", url.format(LOGIN))
    code, _, said = cli.read(forge)
    assert (code, forge.requests) == (2, [])
    assert "the proxy in ALL_PROXY cannot be used" in said and "hunter2" not in said


@pytest.mark.parametrize(
    ("start", "greeting", "reason"),
    [
        ("http://ann:hunter3@", b"", "407 Proxy Authentication Required"),
        ("socks5://", b"HTTP/1.1 400 Bad Request\r\n", "does not answer in SOCKS 5"),
        ("socks5://", b"", "cannot list comments"),
    ],
    ids=["a wrong password", "not SOCKS", "silent"],
)
def test_a_proxy_that_fails_is_named(cli, forge, proxy, monkeypatch, start, greeting, reason):
    if start == "socks5://" and not greeting:
        monkeypatch.setattr("loopwalk.ledger.adapters.rest.TIMEOUT_SECONDS", 0.05)
    proxy.greeting = greeting
    monkeypatch.setenv("HTTPS_PROXY", start + proxy.host)
    code, _, said = cli.post(forge, {})
    assert (code, forge.requests) == (3, [])
    assert reason in said and f"the proxy {proxy.host}, from HTTPS_PROXY" in said and "hunter" not in said


@pytest.mark.parametrize("name", ["SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_each_usual_variable_names_a_private_ca(cli, forge, certificate, monkeypatch, name):
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.setenv(name, str(certificate.parent if name.endswith("DIR") else certificate))
    assert cli.records(forge) == []


def test_an_unknown_ca_gets_advice_until_the_system_trusts_it(cli, forge, certificate, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    code, _, said = cli.read(forge)
    assert (code, forge.requests) == (3, []) and "set SSL_CERT_FILE" in said
    # A test must not change the machine's own store.
    monkeypatch.setattr(
        ssl.SSLContext, "set_default_verify_paths", lambda context: context.load_verify_locations(certificate)
    )
    assert cli.records(forge) == []


@pytest.mark.parametrize(("path", "problem"), [("gone", "No such file"), ("text", "it holds no certificate")])
def test_a_bad_certificate_file_is_named(cli, forge, monkeypatch, path, problem):
    Path("text").write_text("words")
    monkeypatch.setenv("SSL_CERT_FILE", path)
    code, _, said = cli.read(forge)
    assert code == 2 and f"SSL_CERT_FILE names {path}: {problem}" in said
