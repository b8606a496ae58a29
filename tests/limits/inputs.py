"""Builds oversized inputs, and parametrizes the checks of limits."""

import io
import time
import zipfile
from contextlib import contextmanager
from itertools import repeat

import pytest

MB = 2**20
QUICK_SECONDS = 10  # Of processor time, with the making of the input. It leaves room for a slow machine.


def table(names, rows):
    """Parametrizes a test with `rows`, which are keyed by what they try."""
    return pytest.mark.parametrize(names, rows.values(), ids=[*rows])


@contextmanager
def quickly():
    started = time.process_time()
    yield
    assert time.process_time() - started < QUICK_SECONDS


@contextmanager
def refused(kind, saying):
    with quickly(), pytest.raises(kind, match=saying) as refusal:
        yield
    assert len(str(refusal.value)) < 500


def flood(piece, megabytes):
    return repeat(piece * (MB // len(piece)), megabytes)


def archive(parts, method=zipfile.ZIP_DEFLATED):
    """A part is bytes, or chunks that are never held together."""
    with zipfile.ZipFile(saved := io.BytesIO(), "w", method, compresslevel=1) as packed:
        for name, chunks in parts.items():
            with packed.open(name, "w") as part:
                part.writelines([chunks] if isinstance(chunks, bytes) else chunks)
    return saved.getvalue()


def understated(data):
    """The same ZIP, whose last part claims to unpack to 100 bytes."""
    at = data.rindex(b"PK\x01\x02") + 24
    return data[:at] + (100).to_bytes(4, "little") + data[at + 4 :]


def crowded(megabytes):
    """A ZIP whose directory lists one part over and over."""
    data = archive({"a": b""})
    start, end = data.index(b"PK\x01\x02"), data.index(b"PK\x05\x06")
    directory = data[start:end] * (megabytes * MB // (end - start))
    return data[:start] + directory + data[end : end + 12] + len(directory).to_bytes(4, "little") + data[-6:]
