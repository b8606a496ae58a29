"""Stand-ins for an OpenAI-compatible /embeddings endpoint and for the model hub."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np


class Endpoint:
    """Embeds texts so that shared words make them alike. `synonyms` makes two words one."""

    def __init__(self):
        self.dimensions = 256
        self.synonyms = {}
        self.offset = 0.0  # Makes all texts alike, as some models do.
        self.reply = None  # A status and a body to send instead.
        self.requests = []
        self.on_request = lambda: None

    @property
    def texts(self):
        return [text for _, body in self.requests for text in body["input"]]

    def answer(self, request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        self.requests.append((request.headers, body))
        self.on_request()
        if request.path != "/v1/embeddings":
            return 404, {}, b"{}"
        if self.reply:
            return self.reply[0], {}, self.reply[1]
        data = [{"index": index, "embedding": self.vector(text)} for index, text in enumerate(body["input"])]
        return 200, {}, json.dumps({"data": data[::-1]}).encode()

    def vector(self, text):
        words = [self.synonyms.get(word, word) for word in text.lower().split()]
        seeds = [list(hashlib.sha256(word.encode()).digest()) for word in words]
        total = sum(np.random.default_rng(seed).standard_normal(self.dimensions) for seed in seeds)
        return (total / np.sqrt(len(words)) + self.offset).tolist()


class Hub:
    """Serves `files` as the main branch of any model."""

    def __init__(self):
        self.files = {}
        self.requests = []

    def answer(self, request):
        name = request.path.partition("/resolve/")[2].partition("/")[2]
        self.requests.append((request.command, name, request.headers))
        if name not in self.files:
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        etag = hashlib.sha256(self.files[name]).hexdigest()
        return 200, {"ETag": f'"{etag}"', "X-Repo-Commit": "a" * 40}, self.files[name]


@contextmanager
def serve(service):
    """Runs a stand-in on loopback, at `service.url`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = service.answer(self)
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_HEAD = do_POST = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        service.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield service
        finally:
            server.shutdown()
