"""Which certificate authorities are trusted."""

import os
import ssl

import httpx

from loopwalk.errors import InputError
from loopwalk.text import one_line

_REPLACING = ("SSL_CERT_FILE", "SSL_CERT_DIR")  # as in OpenSSL
_ADDING = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def trusted_authorities() -> ssl.SSLContext:
    if any(map(os.environ.get, _REPLACING)):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        context = httpx.create_ssl_context(trust_env=False)  # the public ones
        context.load_default_certs()  # and the system's
    for name in filter(os.environ.get, (*_REPLACING, *_ADDING)):
        _load(context, name)
    return context


def _load(context: ssl.SSLContext, name: str) -> None:
    path = os.environ[name]
    try:
        if any(map(os.path.isdir, path.split(os.pathsep))):
            context.load_verify_locations(capath=path)
        else:
            context.load_verify_locations(cafile=path)
    except OSError as error:
        problem = "it holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(
            f"{name} names {one_line(path)}: {problem}. Point it at your CA's certificates, or unset it."
        ) from None
