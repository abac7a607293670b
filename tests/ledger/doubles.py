"""GitHub and GitLab on loopback, with the unusual parts of their documented behaviour."""

import json
import re
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "tok-5ecret-for-tests"
HANG_UP = (0, None, {})


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    payload: dict


class Server:
    """Answers with (status, JSON or bytes, headers). Anything queued in `script` answers first."""

    def __init__(self, tls=None):
        self.requests = []
        self.script = {"GET": [], "POST": []}
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.host = f"127.0.0.1:{self._http.server_port}"
        self.origin = f"{'https' if tls else 'http'}://{self.host}"
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def sent(self, method):
        return [request for request in self.requests if request.method == method]

    def respond(self, request):
        self.requests.append(request)
        answer = self.script[request.method].pop(0) if self.script[request.method] else self.serve
        return answer(request) if callable(answer) else answer

    def serve(self, request):
        return 200, [], {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        payload = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, payload)
        status, data, extra = self.server.owner.respond(request)
        if not status:
            return
        content = data if isinstance(data, bytes) else json.dumps(data).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **extra}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class _Forge(Server):
    issue = 57

    def __init__(self, tls=None):
        super().__init__(tls)
        self.comments = {}
        self._next_id = 9000
        self._now = datetime(2026, 3, 1, 10, tzinfo=UTC)

    def add(self, text, **fields):
        self._next_id += 7
        moment = self._moment()
        comment = {"id": self._next_id, "body": self._stored(text), "created_at": moment}
        self.comments[self._next_id] = {**comment, "updated_at": moment, **self.extra, **fields}
        return self._next_id

    def edit(self, comment, text):
        self.comments[comment].update(body=self._stored(text), updated_at=self._moment())

    def let_a_second_pass(self):
        self._now += timedelta(seconds=1)

    def touch(self, comment):
        """Move `updated_at` with no edit, as a reaction can."""
        self.let_a_second_pass()
        self.comments[comment]["updated_at"] = self._moment()

    def delete(self, comment):
        del self.comments[comment]

    def texts(self):
        return {
            number: comment["body"] for number, comment in self.comments.items() if not comment.get("system")
        }

    def spoil(self):
        self.script["GET"] += [(500, {"message": "boom"}, {})] * 9

    def serve(self, request):
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}, {}
        if request.path != self.path:
            return 404, {"message": "Not Found"}, {}
        return self._list(request.query) if request.method == "GET" else self._create(request.payload["body"])

    def _page(self, items, query, default_size):
        size, page = min(100, int(query.get("per_page", default_size))), int(query.get("page", 1))
        links = {"first": 1} | ({"next": page + 1} if page * size < len(items) else {})
        link = ", ".join(
            f'<{self.origin}{self.path}?{urlencode({**query, "page": number})}>; rel="{name}"'
            for name, number in links.items()
        )
        return items[(page - 1) * size : page * size], {"Link": link}, links.get("next", "")

    def _stored(self, text):
        return text


class GitHub(_Forge):
    path = "/api/v3/repos/acme/tool/issues/57/comments"
    token_variable = "GH_ENTERPRISE_TOKEN"

    @property
    def address(self):
        return f"github+{self.origin}/acme/tool/issues/57"

    @property
    def extra(self):
        urls = dict.fromkeys(("url", "html_url", "issue_url"), self.origin)
        return {"node_id": "IC_1", "user": None, **urls}

    def _moment(self):
        return f"{self._now:%Y-%m-%dT%H:%M:%SZ}"

    def _list(self, query):
        items, headers, _ = self._page(list(self.comments.values()), query, 30)
        return 200, items, headers

    def _create(self, text):
        if len(text) > 65_536:
            return 422, {"message": "Body is too long"}, {}
        return 201, self.comments[self.add(text)], {}


class GitLab(_Forge):
    path = "/api/v4/projects/acme%2Fteam%2Ftool/issues/57/notes"
    token_variable = "GITLAB_TOKEN"

    def __init__(self):
        super().__init__()
        self.address = f"{self.origin}/acme/team/tool/-/issues/57"
        self.extra = {"system": False, "author": {"username": "ann"}}
        self.executed = []

    def _moment(self):
        self._now += timedelta(milliseconds=1)
        return self._now.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def _stored(self, text):
        kept, fence = [], ""
        for line in text.replace("\r", "").rstrip().split("\n"):
            if ticks := re.match("`{3,}", line):
                fence = ticks[0] if not fence else "" if line.startswith(fence) else fence
            if not fence and re.match(r"/[a-z]+\b", line):
                self.executed.append(line)
            else:
                kept.append(line)
        return "\n".join(kept)

    def _list(self, query):
        notes = list(self.comments.values())[:: 1 if query.get("sort") == "asc" else -1]
        items, headers, following = self._page(notes, query, 20)
        visible = [note for note in items if not note.get("internal")]
        return 200, visible, {**headers, "x-next-page": following}

    def _create(self, text):
        if len(text) > 1_000_000:
            return 400, {"message": "Note is too long"}, {}
        return 201, self.comments[self.add(text)], {}
