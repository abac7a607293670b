"""What a contained program may do, and what it was kept from doing."""

from typing import Literal, NamedTuple

DNS_PORT = 53


class Containment(NamedTuple):
    writable: tuple[str, ...]  # real paths, with all that is below them
    network: bool = False  # false leaves it a loopback of its own


class Blocked(NamedTuple):
    what: Literal["write", "connection", "socket"]
    where: str  # a real path, or HOST:PORT
