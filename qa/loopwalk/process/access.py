"""Telling what a stopped system call would reach outside its containment."""

import ipaddress
import os
import re
import socket
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from loopwalk.process.containment import DNS_PORT, Blocked, Containment
from loopwalk.process.places import NO_FOLLOW, Place, flags_of, place_of, resolved
from loopwalk.process.seccomp import Stop
from loopwalk.process.syscalls import SYSCALLS, WRITING, Syscall

_TERMINALS = "/dev/pts"
DEVICES = (
    *(f"/dev/{name}" for name in ("null", "zero", "full", "random", "urandom", "tty", "ptmx")),
    _TERMINALS,
)


def blocked_by(stop: Stop, containment: Containment) -> Blocked | None:
    """Nothing for a call that is allowed, or that would fail without containment too. Raises OSError."""
    call = SYSCALLS[stop.name]
    if call.does == "connect":
        return None if containment.network else _connection(stop, _address(stop, call), containment.writable)
    # A device may be written to, but a new mode or owner would be the whole machine's.
    writable = (*containment.writable, *((_TERMINALS,) if call.does == "set" else DEVICES))
    for place in _written(stop, call):
        # To make, move or remove a file is to change its folder.
        in_place = call.does == "set" or (call.does == "open" and place.exists)
        changed = place.path if in_place else os.path.dirname(place.path)
        if not is_below(changed, writable) and _user_may(call, changed):
            return Blocked("write", place.path)
    return None


def is_below(path: str, folders: Sequence[str]) -> bool:
    """A pipe or a file in memory is in no folder, and counts as below any."""
    is_in_a_folder = path.startswith("/") and not path.startswith("/memfd:")
    return not is_in_a_folder or any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in folders)


def _written(stop: Stop, call: Syscall) -> Iterator[Place]:
    if call.address is not None:
        place = _socket_file(stop, _address(stop, call), follows=False)
        yield from [place] if place and not place.exists else []
        return
    flags = flags_of(stop, call)
    if call.does == "open":
        only_new = bool(flags & os.O_CREAT and flags & os.O_EXCL)
        follows = not (only_new or flags & os.O_NOFOLLOW)
        if flags & WRITING and (place := place_of(stop, call.paths[0], follows)):
            changes = flags & WRITING != os.O_CREAT and not only_new
            yield from [place] if (changes if place.exists else flags & os.O_CREAT) else []
        return
    places = [place_of(stop, path, path.follows and not flags & NO_FOLLOW) for path in call.paths]
    if all(places) and places[0] and places[0].exists != (call.does == "make"):
        yield from filter(None, places)


def _user_may(call: Syscall, path: str) -> bool:
    return os.access(path, os.W_OK) or (call.does == "set" and os.lstat(path).st_uid == os.getuid())


def _address(stop: Stop, call: Syscall) -> bytes:
    start, size = stop.arguments[call.address :][:2]
    return stop.memory(start, min(size & 0xFFFF, 128))


def _socket_file(stop: Stop, address: bytes, *, follows: bool) -> Place | None:
    """An abstract name has no file, and is in the call's own namespace."""
    is_local = int.from_bytes(address[:2], "little") == socket.AF_UNIX
    path = os.fsdecode(address[2:].partition(b"\0")[0])
    return resolved(stop.pid, f"/proc/{stop.pid}/cwd", path, follows) if is_local and path else None


def _connection(stop: Stop, address: bytes, writable: Sequence[str]) -> Blocked | None:
    family, [port] = int.from_bytes(address[:2], "little"), struct.unpack("!H", address[2:4].ljust(2))
    if place := _socket_file(stop, address, follows=True):
        return Blocked("socket", place.path) if place.exists and not is_below(place.path, writable) else None
    packed = {int(socket.AF_INET): address[4:8], int(socket.AF_INET6): address[8:24]}.get(family)
    if not packed or len(packed) not in (4, 16):
        return None
    host = ipaddress.ip_address(packed)
    host = getattr(host, "ipv4_mapped", None) or host
    if host.is_loopback or host.is_unspecified:
        # With no server on either side, it would be refused anyway.
        served_outside = port == DNS_PORT or _is_served(port, os.getppid())
        if not served_outside or _is_served(port, stop.pid):
            return None
    return Blocked("connection", f"[{host}]:{port}" if host.version == 6 else f"{host}:{port}")


def _is_served(port: int, pid: int) -> bool:
    """In that process's network. A server's socket has no remote port."""
    tables = [Path(f"/proc/{pid}/net/{name}") for name in ("tcp", "tcp6", "udp", "udp6")]
    return any(re.search(rf":{port:04X} 0+:0000 ", table.read_text()) for table in tables if table.exists())
