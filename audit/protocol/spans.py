"""Sets of sequence numbers written as text, such as "1-12 15", which erasure receipts and manifests use."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

CONTENT_ERASED = "org.keepword.content.erase"


class Spans:
    """A set of numbers parsed from such text. It keeps only each span's ends, so any width costs the same."""

    def __init__(self, text: str) -> None:
        ends = [span.partition("-") for span in text.split()]
        self._edges: list[int] = []
        for start, stop in sorted((int(first), int(last or first) + 1) for first, _, last in ends):
            if self._edges and start <= self._edges[-1]:
                self._edges[-1] = max(self._edges[-1], stop)
            else:
                self._edges += [start, stop]

    def __contains__(self, number: int) -> bool:
        return bisect_right(self._edges, number) % 2 == 1


def write(numbers: Iterable[int]) -> str:
    runs = groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0])
    spans = ([number for _, number in run] for _, run in runs)
    return " ".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)


def erased_by(receipts: Iterable[Mapping[str, Any]]) -> Spans:
    """Return the sequence numbers whose content these receipts of one chain declare erased."""
    erasures = (each for each in receipts if each["credentialSubject"]["action"]["type"] == CONTENT_ERASED)
    return Spans(" ".join(each["issuer"]["runtime"]["erased"] for each in erasures))
