"""Receives posts on loopback."""

from tests.servers.loopback import Handler, Loopback


class Webhook(Loopback):
    """Answers with each of `statuses` in turn, and then with 204."""

    def __init__(self):
        super().__init__(_Handler)
        self.statuses, self.received, self.headers = [], [], []


class _Handler(Handler):
    def do_POST(self):
        self.server.headers.append(dict(self.headers))
        self.server.received.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.end_headers()
