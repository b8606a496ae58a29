"""Parses a site's pages in one child process, under limits. Run as a module, this is that process.

Each page is a line of JSON in, and a line out. Starting a process for each would take most of a crawl's time.
"""

import json
import signal
import subprocess
import sys
from contextlib import suppress

from pydantic import TypeAdapter

from console.errors import Refusal
from knowledge.documents import limits
from knowledge.documents.reader import CHILD_ENVIRONMENT
from knowledge.documents.web_pages import Markup, parse_page

_ANSWER: TypeAdapter[Markup | str] = TypeAdapter(Markup | str)  # A string is a refusal's message.


class PageParser:
    """Starts its process when it needs one, and again after a page has ended it."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def parse(self, text: str, url: str) -> Markup:
        """Return what a page holds, or raise Refusal."""
        child = self._child = self._child or subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=CHILD_ENVIRONMENT,
        )
        assert child.stdin
        assert child.stdout
        with suppress(BrokenPipeError):
            child.stdin.write(json.dumps([text, url, limits.MAX_PAGE_SECONDS]).encode() + b"\n")
            child.stdin.flush()
        if not (line := child.stdout.readline()).endswith(b"\n"):
            self.close()
            raise Refusal("The page is too complex to read. Copy its text and paste it under Knowledge.")
        if isinstance(answer := _ANSWER.validate_json(line), str):
            raise Refusal(answer)
        return answer

    def close(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            child.communicate()


def _serve() -> None:
    limits.limit_this_process()
    for line in sys.stdin.buffer:
        text, url, seconds = json.loads(line)
        signal.setitimer(signal.ITIMER_REAL, seconds)  # With no handler it ends the process, even in C code.
        try:
            answer: Markup | str = parse_page(text, url)
        except Refusal as refusal:
            answer = str(refusal)
        signal.setitimer(signal.ITIMER_REAL, 0)
        sys.stdout.buffer.write(_ANSWER.dump_json(answer) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
