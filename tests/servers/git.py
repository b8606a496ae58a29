"""A git host on loopback. The real `git upload-pack` does the talking."""

import subprocess

from tests.servers.loopback import Handler, Loopback


class GitHost(Loopback):
    """Serves the repositories under `root`. `moved` redirects a repository's path to an address."""

    def __init__(self, root):
        super().__init__(_Handler)
        self.root, self.moved, self.visits, self.speaks_v2 = root, {}, [], True


class _Handler(Handler):
    def do_GET(self):
        name, _, rest = self.path.partition("/info/refs")
        self.server.visits.append(name)
        if name in self.server.moved:
            return self._send(301, {"Location": f"{self.server.moved[name]}/info/refs{rest}"})
        return self._upload(
            name, "advertisement", ["--advertise-refs"], b"001e# service=git-upload-pack\n0000"
        )

    def do_POST(self):
        self._upload(self.path.removesuffix("/git-upload-pack"), "result")

    def _upload(self, name, kind, flags=(), opening=b""):
        version = self.headers.get("Git-Protocol", "") * self.server.speaks_v2
        ran = subprocess.run(
            [
                "git",
                "upload-pack",
                "--stateless-rpc",
                *flags,
                f"{self.server.root}{name.removesuffix('.git')}",
            ],
            input=self.rfile.read(int(self.headers.get("Content-Length", 0))),
            env={"PATH": "/usr/bin:/bin", "GIT_PROTOCOL": version},
            capture_output=True,
        )
        headers = {"Content-Type": f"application/x-git-upload-pack-{kind}"}
        self._send(404 if ran.returncode else 200, headers, opening + ran.stdout)

    def _send(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
