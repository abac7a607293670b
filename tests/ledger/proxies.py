"""A proxy on loopback that speaks HTTP CONNECT and SOCKS 5, and leads to one server only."""

import base64
import select
import socket
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

LOGIN = "ann:hunter2"


class Proxy(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, server, tls=None):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.destination = "127.0.0.1", int(server.host.partition(":")[2])
        self.seen = b""  # all that clients sent
        self.greeting = b"\x05\x00"  # SOCKS 5, with no login
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Tunnel(StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            first = self.receive()
            if self.socks() if first.startswith(b"\x05") else self.connect(first):
                self.relay()

    def receive(self):
        self.server.seen += (data := self.request.recv(2**16))
        return data

    def socks(self):
        self.request.sendall(self.server.greeting)
        if wanted := self.receive():
            self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
        return bool(wanted)

    def connect(self, head):
        while not head.endswith(b"\r\n\r\n") and (more := self.receive()):
            head += more
        allowed = head.startswith(b"CONNECT ") and base64.b64encode(LOGIN.encode()) in head
        status = b"200 OK" if allowed else b"407 Proxy Authentication Required\r\nContent-Length: 0"
        self.request.sendall(b"HTTP/1.1 " + status + b"\r\n\r\n")
        return allowed

    def relay(self):
        with socket.create_connection(self.server.destination) as far:
            while True:
                is_near = self.request in select.select([self.request, far], [], [])[0]
                if not (data := self.receive() if is_near else far.recv(2**16)):
                    return
                (far if is_near else self.request).sendall(data)
