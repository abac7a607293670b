"""HTTP for the forges: one origin, bounded waits, and no token in any message."""

import socket
import ssl
import struct
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import sleep
from typing import Any

import httpx
from socksio import SOCKSError

from loopwalk.errors import HarnessError
from loopwalk.ledger.adapters.certificates import trusted_authorities
from loopwalk.ledger.adapters.proxy import Proxy, proxy_for
from loopwalk.ledger.adapters.tokens import Token
from loopwalk.ledger.errors import UnconfirmedPostError
from loopwalk.text import Warn, one_line

TIMEOUT_SECONDS = 30.0
_REDIRECTS = 5
_READ_PAUSES = (0.5, 2.0)
_UNSTATED_LIMIT_SECONDS = 60.0
# GitHub asks for this much between writes. It also gives a slow post time to appear in the list.
_WRITE_PAUSE = 1.0
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


class Rest:
    def __init__(
        self, root: str, name: str, headers: dict[str, str], token: Token | None, max_wait: float, warn: Warn
    ) -> None:
        self._root = httpx.URL(root)
        self._name = name
        self._token = token
        self._patience = max_wait
        self._warn = warn
        authorization = {"Authorization": f"Bearer {token.secret}"} if token else {}
        # A proxy would see the token, and could not reach this machine's loopback anyway.
        local = self._root.scheme == "http" and self._root.host in _LOOPBACK
        self._proxy = None if local else proxy_for(self._root)
        self._client = httpx.Client(
            headers={"User-Agent": "loopwalk", **headers, **authorization},
            timeout=TIMEOUT_SECONDS,
            trust_env=False,
            transport=_transport(self._root, self._proxy),
        )

    def close(self) -> None:
        self._client.close()

    def get(self, url: str) -> httpx.Response:
        for _ in range(_REDIRECTS + 1):
            response = self._get_patiently(url)
            if not response.has_redirect_location:
                return response
            url = self.within_origin(response, response.headers["location"])
        raise self.failure(f"more than {_REDIRECTS} redirects. Check the URL.")

    def post(self, url: str, payload: dict[str, Any]) -> httpx.Response:
        """Sent once. It follows no redirect, which could turn it into a GET that seems to succeed."""
        try:
            response = self._send("POST", url, payload)
        except _NOT_SENT as error:
            advice = self._advice(error)
            raise self.failure(f"cannot connect: {_reason(error)}. Nothing was posted. {advice}") from None
        except httpx.HTTPError as error:
            raise self.unconfirmed(f"no answer to the post: {_reason(error)}.") from None
        if self._waited_out_limit(response):
            # Others may have posted meanwhile, so the ordinal has to be picked again.
            raise UnconfirmedPostError(self._said("the post was rate limited."))
        return response

    def within_origin(self, response: httpx.Response, reference: str) -> str:
        try:
            url = response.url.join(reference)
        except (httpx.InvalidURL, ValueError):
            raise self.failure("the server points to an address that is not a URL.") from None
        if (url.scheme, url.host, url.port) != (self._root.scheme, self._root.host, self._root.port):
            raise self.failure(
                f"the server points to another origin, {url.scheme}://{url.netloc.decode()}, which was not "
                "contacted. If the issue is there, give that URL."
            )
        return str(url)

    def answer(self, response: httpx.Response) -> str:
        """The status, and the server's own words when it gave some."""
        message = one_line(self._hidden(_message(response)))
        return f"HTTP {response.status_code}" + (f" ({message})" if message else "")

    def failure(self, problem: str) -> HarnessError:
        return HarnessError(self._said(problem))

    def unconfirmed(self, problem: str) -> UnconfirmedPostError:
        sleep(_WRITE_PAUSE)
        return UnconfirmedPostError(self._said(problem))

    def _said(self, problem: str) -> str:
        return self._hidden(f"{self._name}: {problem}")

    def _hidden(self, text: str) -> str:
        return text.replace(self._token.secret, "[token]") if self._token else text

    def _send(self, method: str, url: str, payload: dict[str, Any] | None = None) -> httpx.Response:
        try:
            response = self._client.request(method, url, json=payload, extensions={"trace": _limit_socks})
        except SOCKSError:
            raise httpx.ProxyError("the proxy does not answer in SOCKS 5") from None
        if response.status_code == 407:
            raise httpx.ProxyError("407 Proxy Authentication Required")
        return response

    def _advice(self, error: httpx.HTTPError) -> str:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return (
                "If a private CA signs for this host or your proxy, set SSL_CERT_FILE to its certificate. "
                "Otherwise check the URL."
            )
        if self._proxy:
            return (
                f"This went through the proxy {self._proxy.url.netloc.decode()}, from {self._proxy.source}. "
                f"Check that setting and the URL, or add {self._root.host} to NO_PROXY."
            )
        return "Check the URL."

    def _get_patiently(self, url: str) -> httpx.Response:
        pauses = list(_READ_PAUSES)
        while True:
            try:
                response = self._send("GET", url)
            except httpx.HTTPError as error:
                if not pauses or isinstance(error, (*_NOT_SENT, httpx.TimeoutException)):
                    advice = self._advice(error)
                    raise self.failure(f"cannot list comments: {_reason(error)}. {advice}") from None
            else:
                if self._waited_out_limit(response):
                    continue
                if not pauses or response.status_code not in (502, 503, 504):
                    return response
            sleep(pauses.pop(0))

    def _waited_out_limit(self, response: httpx.Response) -> bool:
        if not _is_rate_limit(response):
            return False
        seconds = max(_WRITE_PAUSE, _asked_wait(response.headers))
        if seconds > self._patience:
            raise self.failure(
                f"rate limited for {seconds:,.0f} s more. Try again then, or raise max_wait under [ledger]."
            )
        self._patience -= seconds
        self._warn(f"{self._name}: rate limited; waiting {seconds:,.0f} s")
        sleep(seconds)
        return True


def _transport(root: httpx.URL, proxy: Proxy | None) -> httpx.HTTPTransport:
    to_proxy = proxy is not None and proxy.url.scheme == "https"
    # Loading the root certificates takes longer than a local request. The empty context trusts none.
    needed = to_proxy or root.scheme == "https"
    trusted = trusted_authorities() if needed else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    through = httpx.Proxy(proxy.url, ssl_context=trusted if to_proxy else None) if proxy else None
    return httpx.HTTPTransport(verify=trusted, proxy=through)


def _limit_socks(event: str, details: dict[str, Any]) -> None:
    """httpcore waits for a SOCKS proxy's greeting with no time limit, so the socket gets its own."""
    if event == "socks.connect_tcp.complete":
        limit = struct.pack("ll", *divmod(int(TIMEOUT_SECONDS * 10**6), 10**6))
        connection = details["return_value"].get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, limit)


def _is_rate_limit(response: httpx.Response) -> bool:
    if response.status_code != 403:
        return response.status_code == 429
    return (
        "retry-after" in response.headers
        or response.headers.get("x-ratelimit-remaining") == "0"
        or "rate limit" in _message(response).lower()
    )


def _asked_wait(headers: httpx.Headers) -> float:
    with suppress(KeyError, ValueError, OverflowError):
        after = headers["retry-after"]
        return float(after) if after.isdigit() else parsedate_to_datetime(after).timestamp() - time.time()
    with suppress(KeyError, ValueError, OverflowError):
        if headers["x-ratelimit-remaining"] == "0":
            return int(headers["x-ratelimit-reset"]) - time.time()
    return _UNSTATED_LIMIT_SECONDS


def json_of(response: httpx.Response) -> Any:
    """The parsed answer, or None when it is not JSON."""
    with suppress(ValueError, RecursionError):
        return response.json()
    return None


def _message(response: httpx.Response) -> str:
    data = json_of(response)
    return str(data.get("message") or data.get("error") or "") if isinstance(data, dict) else ""


def _reason(error: Exception) -> str:
    return str(error).rstrip(".") or type(error).__name__
