"""A server on this machine that speaks as much of the hub's protocol as a download needs, and fails on demand."""

import hashlib
import re
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c0" * 20


class Server(ThreadingHTTPServer):
    """It serves `files` by the end of the path, and lists nothing."""

    request_queue_size = 32

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.files = {}
        self.faults = {}
        """For the end of a path: "silent", or a status with its headers."""
        self.cuts = []
        """For each of the next downloads of weights: after how many bytes it is cut, or stalls if that is negative."""
        self.takes_ranges = True
        self.storage = None
        """The address to which weights are redirected."""
        self.asked = []
        self.sent = 0
        self.released = threading.Event()

    def handle_error(self, *_):
        """Clients hang up on purpose."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append((self.command, self.path, self.headers))
        name = re.sub(r".*/resolve/\w+/|.*/", "", self.path, count=1)
        fault = next((fault for end, fault in server.faults.items() if self.path.endswith(end)), None)
        if fault == "silent":
            return server.released.wait(60)
        if fault or name not in server.files:
            return self.reply(*fault or (404, {}))
        body = server.files[name]
        etag = hashlib.sha256(body).hexdigest()
        headers = {"X-Repo-Commit": COMMIT, "X-Linked-ETag": etag, "X-Linked-Size": len(body)}
        is_large = name.endswith((".safetensors", ".bin", ".gz", ".csv"))
        if is_large and server.storage:
            return self.reply(302, headers | {"Location": f"{server.storage}/{name}"})
        start = int(re.search(r"\d+", self.headers.get("Range", "0"))[0]) if server.takes_ranges else 0
        if start and start >= len(body):
            return self.reply(416, {})
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
        self.reply(206 if start else 200, headers | {"Content-Length": len(body) - start})
        if self.command == "GET":
            cut = server.cuts.pop(0) if is_large and server.cuts else len(body)
            server.sent += len(body[start:][: abs(cut)]) if is_large else 0
            self.wfile.write(body[start:][: abs(cut)])
            if cut < 0:
                server.released.wait(60)
        return None

    do_HEAD = do_GET

    def reply(self, status, headers):
        self.send_response(status)
        for name, value in ({"Content-Length": 0} | headers).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()


@contextmanager
def refusing():
    """The address of a port that is ours, and on which nothing listens."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{deaf.getsockname()[1]}"


def use_as_hub(url, monkeypatch, home, patience=5):
    """huggingface_hub reads its variables once, into these constants."""
    constants = {"ENDPOINT": url, "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}"}
    constants |= {"HF_HUB_CACHE": str(home / "hub"), "HF_TOKEN_PATH": str(home / "token"), "HF_HUB_OFFLINE": False}
    constants |= {
        "HF_HUB_ETAG_TIMEOUT": patience,
        "HF_HUB_DOWNLOAD_TIMEOUT": patience,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }
    for name, value in constants.items():
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
    monkeypatch.setattr("hornbook.data.download.PATIENCE", patience)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HF_TOKEN", "hf_of_the_test")
