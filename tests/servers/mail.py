"""Just enough of an SMTP server, on loopback, to receive messages."""

import threading
from email import message_from_bytes, policy
from socketserver import StreamRequestHandler, TCPServer


class MailServer(TCPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.messages = []
        self.refusals = []  # The codes with which the next recipients are refused.
        self.url = f"smtp://127.0.0.1:{self.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"RCPT") and self.server.refusals:
                self.wfile.write(b"%d not taken\r\n" % self.server.refusals.pop(0))
                continue
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.messages.append(message_from_bytes(data, policy=policy.default))
            self.wfile.write(b"250 ok\r\n")
