"""Reads a SKILL.md's frontmatter. Each key is read apart, since few files are valid YAML throughout."""

import codecs
import re
from contextlib import suppress
from typing import Annotated, Any

import pyjson5
import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from console.errors import Refusal

MAX_BYTES = 256_000
MAX_FRONTMATTER = 20_000
MAX_DESCRIPTION = 1024

_FRONTMATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"^([\w-]+)[ \t]*:", re.MULTILINE)

Names = Annotated[
    tuple[Annotated[str, Field(pattern=r"^[\w.+@/-]{1,100}$")], ...],
    Field(max_length=30),
    BeforeValidator(lambda value: [value] if isinstance(value, str) and value else value or ()),
]


class Requires(BaseModel, frozen=True, populate_by_name=True):
    bins: Names = ()
    any_bins: Names = Field((), alias="anyBins")
    env: Names = ()
    config: Names = ()


class Gating(BaseModel, frozen=True):
    """OpenClaw's, from `metadata.openclaw`."""

    os: Names = ()
    always: bool = False
    """Then `requires` is not checked."""
    requires: Requires = Requires()


class Manifest(BaseModel, frozen=True):
    name: str = ""
    description: str = ""
    is_unlisted: bool = False
    gating: Gating = Gating()
    tools: Names = ()
    """Those that its steps call, from `metadata.keepword.tools`."""
    fault: str = ""
    """Why the skill is invalid."""
    labels: dict[str, str] = {}
    """Its `emoji`, `primaryEnv` and `homepage`, where it has them. They are only reported."""


def text_of(data: bytes) -> str:
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return re.sub(r"\r\n?", "\n", data.decode("utf-16" if wide else "utf-8-sig", "replace"))


def read(data: bytes) -> Manifest:
    """A file that cannot be understood gives a manifest with a fault, and with its name if that was read."""
    name = ""
    try:
        entries = _entries(text_of(data))
        name = _words("name", entries)
        return _manifest(name, entries)
    except Refusal as refusal:
        return Manifest(name=name, fault=_printable(str(refusal)))


def _entries(text: str) -> dict[str, str]:
    """Each top-level key, with all that is written after its colon."""
    found = _FRONTMATTER.match(text.lstrip())
    if not found:
        raise Refusal("SKILL.md has no frontmatter. Start it with a name and description between --- lines.")
    if len(found[1]) > MAX_FRONTMATTER:
        raise Refusal(f"The frontmatter is over {MAX_FRONTMATTER:,} characters. Move text to the body.")
    block = re.sub(r"(?m)^#.*", "", found[1])
    _, *parts = _KEY.split(block)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _manifest(name: str, entries: dict[str, str]) -> Manifest:
    description = _words("description", entries)
    if not 0 < len(description) <= MAX_DESCRIPTION:
        raise Refusal(
            f"The frontmatter needs a description of 1 to {MAX_DESCRIPTION:,} characters, "
            "which says when to use the skill."
        )
    metadata = _metadata(entries.get("metadata", ""))
    own = metadata.get("keepword")
    openclaw = metadata.get("openclaw") or metadata.get("clawdbot") or {}
    fields = {
        "name": name,
        "description": description,
        "is_unlisted": _words("disable-model-invocation", entries).lower() in ("true", "yes"),
        "gating": openclaw,
        "labels": _labels(entries, openclaw),
        "tools": own.get("tools") if isinstance(own, dict) else (),
    }
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = (
            ".".join(map(str, first["loc"])).replace("gating", "openclaw").replace("tools", "keepword.tools")
        )
        raise Refusal(f"Correct metadata.{place} in the frontmatter. {first['msg']}.") from None


def _labels(entries: dict[str, str], openclaw: object) -> dict[str, str]:
    written = {key: entries.get(key, "").strip().strip("'\"") for key in ("emoji", "homepage")}
    written |= openclaw if isinstance(openclaw, dict) else {}
    labels = {key: written.get(key) for key in ("emoji", "primaryEnv", "homepage")}
    return {
        key: text for key, value in labels.items() if isinstance(value, str) and (text := _printable(value))
    }


def _words(key: str, entries: dict[str, str]) -> str:
    """Unquoted text is taken as written, colons and all. In a description, so is a #."""
    written = entries.get(key, "")
    if not written.lstrip().startswith(("'", '"', "|", ">", "[", "{")):
        return _printable(written if key == "description" else written.partition(" #")[0])
    value = _yaml(key, written)
    if not isinstance(value, str):
        raise Refusal(f"The {key} in the frontmatter is not text. Put it in quotes.")
    return _printable(value)


def _metadata(written: str) -> dict[str, Any]:
    value = _json5(written) or _yaml("metadata", written) or {}
    if isinstance(value, str):
        value = _json5(value)
    if not isinstance(value, dict):
        raise Refusal("The metadata in the frontmatter is not a mapping. Write it as YAML or JSON5.")
    return value


def _json5(written: str) -> object:
    with suppress(pyjson5.Json5DecoderException):
        return pyjson5.decode(written, maxdepth=64)
    return None


def _yaml(key: str, written: str) -> object:
    """The base loader makes only text, lists and mappings, whatever the tags say."""
    try:
        return yaml.load(f"{key}: {written}", yaml.BaseLoader)[key]
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        problem = getattr(error, "problem", None) or "it is not YAML"
        raise Refusal(
            f"The {key} in the frontmatter cannot be read ({problem:.100}). Check its quotes and brackets."
        ) from None


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))
