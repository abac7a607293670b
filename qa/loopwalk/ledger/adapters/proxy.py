"""Which proxy the environment names for one address.

httpx would set up every proxy variable and NO_PROXY entry, and fail on one that the address does not need.
"""

import os
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies, proxy_bypass

import attrs
import httpx

from loopwalk.errors import InputError

# With each of these names for SOCKS 5, the proxy looks the host up.
_SCHEMES = {"http": "http", "https": "https", "socks": "socks5", "socks5": "socks5", "socks5h": "socks5"}


@attrs.frozen
class Proxy:
    url: httpx.URL = attrs.field(repr=False)  # it may hold a password
    source: str


def proxy_for(address: httpx.URL) -> Proxy | None:
    settings = getproxies()
    key = next((key for key in (address.scheme, "all") if settings.get(key)), None)
    if key is None or _is_exempt(address, settings.get("no", "")):
        return None
    text, names = settings[key].strip(), (f"{key}_proxy", f"{key.upper()}_PROXY")
    source = next((name for name in names if os.environ.get(name)), "the system's settings")
    with suppress(httpx.InvalidURL, KeyError, UnicodeError):
        url = httpx.URL(text if "://" in text else f"http://{text}")
        # A bare / or # in a password would make its start pass for the host and port.
        is_whole = b"@" not in url.raw_path and "@" not in url.fragment
        if is_whole and url.raw_host.decode().encode("idna") and 0 <= (url.port or 0) < 2**16:
            return Proxy(url.copy_with(scheme=_SCHEMES[url.scheme]), source)
    raise InputError(
        f"the proxy in {source} cannot be used. Write it as http://HOST:PORT, with https:// or socks5:// "
        f"if it needs that and any password percent-encoded, or add {address.host} to NO_PROXY."
    )


def _is_exempt(address: httpx.URL, no_proxy: str) -> bool:
    """Python matches host names, so only the other forms of an entry are tried here."""
    for entry in map(str.strip, no_proxy.lower().split(",")):
        if entry in (
            "*",
            f"{address.scheme}://{address.host}",
            f"{address.scheme}://{address.netloc.decode()}",
        ):
            return True
        if entry.startswith("*.") and address.host.endswith(entry[1:]):
            return True
        with suppress(ValueError):
            if ip_address(address.host) in ip_network(entry.strip("[]"), strict=False):
                return True
    return bool(proxy_bypass(address.netloc.decode()))
