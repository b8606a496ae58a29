"""Canonical JSON (RFC 8785), and the notation for hashes."""

import hashlib
from typing import Any

import orjson
import rfc8785

MAX_INTEGER = 2**53


def canonical(value: Any, *, long_integers: bool = False) -> bytes:
    """Encode a value canonically. Raises ValueError for NaN, huge integers and lone surrogates.

    With `long_integers`, huge integers are written digit for digit, as the reference SDK signs them.
    """
    if is_plain([value]):
        try:
            return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
        except orjson.JSONEncodeError:
            pass  # Nested too deeply for it, or a lone surrogate.
    return _encode_slowly(value, long_integers)


def sha256(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def is_plain(container: dict[Any, Any] | list[Any], *, nulls: bool = True) -> bool:
    """Whether a quick encoder writes it as RFC 8785 does: ASCII names, no floats, and no long integers."""
    waiting = [container]
    for each in waiting:
        try:
            if isinstance(each, dict) and not "".join(each).isascii():
                return False
        except TypeError:
            return False
        for value in each.values() if isinstance(each, dict) else each:
            if (kind := type(value)) is str:
                continue
            if kind is dict or kind is list:
                waiting.append(value)
            elif not (nulls if value is None else kind in (int, bool) and abs(value) <= MAX_INTEGER):
                return False
    return True


def _encode_slowly(value: Any, long_integers: bool) -> bytes:
    if isinstance(value, dict) and all(isinstance(name, str) for name in value):
        names = sorted(value, key=lambda name: name.encode("utf-16-be"))
        members = [rfc8785.dumps(name) + b":" + _encode_slowly(value[name], long_integers) for name in names]
        return b"{%b}" % b",".join(members)
    if isinstance(value, list | tuple):
        return b"[%b]" % b",".join([_encode_slowly(each, long_integers) for each in value])
    if type(value) is int and (long_integers or abs(value) <= MAX_INTEGER):
        return b"%d" % value
    return rfc8785.dumps(value)
