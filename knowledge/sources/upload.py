"""A file that someone uploads. Its name tells which source it is a new version of."""

import re
from itertools import count

from console.models import Shop
from console.text import N_
from knowledge.models import MAX_NAME, Source
from knowledge.sources import NoSettings, SourceKind
from knowledge.tables.cells import clean

KIND = SourceKind("upload", N_("Uploaded file"), "file-spreadsheet", NoSettings)

_EXTENSION = re.compile(r"(?=\.pages\.json$|(?<!\.pages)\.\w{1,5}$)")
# What browsers, Windows, macOS and Drive call a second file of one name. A year in brackets is no copy.
_COPY = re.compile(r"^(copy of |bản sao của )+|( ?\(\d{1,2}\)|( -)? (copy|bản sao)( \d{1,2})?)+$")


def clean_name(name: str) -> str:
    stem, extension = _split_extension(" ".join(clean(name.encode(errors="replace").decode()).split()))
    return (stem[: MAX_NAME - 20] or "Untitled") + extension


def find_by_name(shop: Shop, name: str) -> Source | None:
    """Return the source with this name or, failing that, with the name that this is a copy of."""
    sources = shop.sources.filter(kind=KIND.name)
    alike = [source for source in sources if _without_copy_marks(source.name) == _without_copy_marks(name)]
    return min(alike, key=lambda s: (bool(s.removed_at), s.name != name, s.pk), default=None)


def unique_name(shop: Shop, name: str) -> str:
    """Return the name, with a number added if one of the shop's sources has it."""
    taken = set(shop.sources.filter(removed_at=None).values_list("name", flat=True))
    stem, extension = _split_extension(name)
    numbered = (f"{stem} {number}{extension}" for number in count(2))
    return next(each for each in numbered if each not in taken) if name in taken else name


def _split_extension(name: str) -> tuple[str, str]:
    stem, *extension = _EXTENSION.split(name)
    return stem, "".join(extension)


def _without_copy_marks(name: str) -> tuple[str, str]:
    stem, extension = _split_extension(name.casefold())
    return _COPY.sub("", stem), extension
