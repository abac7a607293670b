"""A registry on loopback that real npm and real pip install from."""

import io
import json
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

BACKEND = """import shutil
def build_wheel(folder, *_):
    shutil.copy({name!r}, folder)
    return {name!r}
"""


class Registry:
    def __init__(self, address):
        self.address, self.pages, self.asked, self.status = address, {}, [], 200

    def npm(self, name, version, files=None, tag="latest", **manifest):
        """By default its one program has its name, and prints its version."""
        program = {"cli.js": f"#!/usr/bin/env node\nconsole.log('{version}')"}
        manifest = {"name": name, "version": version, "bin": "cli.js", **manifest}
        path = f"/files/{name}-{version}.tgz"
        self.pages[path] = _tarball(
            "package", {**program, **(files or {}), "package.json": json.dumps(manifest)}
        )
        page = json.loads(self.pages.get(f"/{name}", '{"versions": {}, "dist-tags": {}}'))
        page["versions"][version] = {**manifest, "dist": {"tarball": self.address + path}}
        page["dist-tags"][tag] = version
        self.pages[f"/{name}"] = json.dumps({**page, "name": name}).encode()

    def pypi(self, name, version, *, requires=(), python="", source_only=False):
        """Its one program has its name, and prints its version."""
        info, file = f"{name}-{version}.dist-info", f"{name}-{version}-py3-none-any.whl"
        needs = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
        with zipfile.ZipFile(content := io.BytesIO(), "w") as wheel:
            wheel.writestr(f"{name}.py", f"def main(): print('{version}')")
            wheel.writestr(
                f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
            )
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/entry_points.txt", f"[console_scripts]\n{name} = {name}:main\n")
            wheel.writestr(f"{info}/RECORD", "")
        data = content.getvalue()
        if source_only:
            project = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
            sources = {file: data, "backend.py": BACKEND.format(name=file), "pyproject.toml": project}
            file, data = f"{name}-{version}.tar.gz", _tarball(f"{name}-{version}", sources)
        self.pages[f"/files/{file}"] = data
        link = f'<a href="/files/{file}" data-requires-python="{python}">{file}</a>'
        self.pages[f"/simple/{name}/"] = self.pages.get(f"/simple/{name}/", b"") + link.encode()


def _tarball(top, files):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member, data = (
                tarfile.TarInfo(f"{top}/{name}"),
                text if isinstance(text, bytes) else text.encode(),
            )
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


@contextmanager
def serving():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            registry.asked.append(path := unquote(self.path))
            page = registry.pages.get(path) if registry.status == 200 else b""
            self.send_response(404 if page is None else registry.status)
            self.send_header("Content-Type", "text/html" if path.endswith("/") else "application/json")
            self.send_header("Content-Length", str(len(page or b"")))
            self.end_headers()
            self.wfile.write(page or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        registry = Registry(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield registry
        finally:
            server.shutdown()
