"""The programs that run inside a container.

Each module stands alone, and uses only the standard library of Python 3.9. Its source is sent with every
request, so an image needs nothing of Keepword's, and a container that outlives an upgrade runs the new code.
A request names its function in a string, such as "files.read".
"""

from functools import cache
from pathlib import Path


@cache
def source(module: str) -> str:
    return Path(__file__).with_name(f"{module}.py").read_text()


PYTHON = ["python3", "-I", "-S", "-c"]
LOADER = [*PYTHON, source("loader")]
INIT = [*PYTHON, source("init")]
