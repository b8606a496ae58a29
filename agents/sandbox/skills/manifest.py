"""Parses a SKILL.md's frontmatter. Each key is parsed separately, since few files are wholly valid YAML."""

import codecs
import re
from contextlib import suppress
from typing import Annotated, Any

import pyjson5
import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from console.errors import Refusal
from console.text import N_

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
    """The conditions under which a skill can be used, from OpenClaw's `metadata.openclaw`."""

    os: Names = ()
    always: bool = False
    """Whether to skip the check of `requires`."""
    requires: Requires = Requires()


class Manifest(BaseModel, frozen=True):
    name: str = ""
    description: str = ""
    is_unlisted: bool = False
    gating: Gating = Gating()
    tools: Names = ()
    """The tools that the skill calls, from `metadata.keepword.tools`."""
    fault: str = ""
    """Why the skill is invalid. Empty for a valid one."""
    labels: dict[str, str] = {}
    """The skill's `emoji`, `primaryEnv` and `homepage`, if given. They are only reported."""


def text_of(data: bytes) -> str:
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return re.sub(r"\r\n?", "\n", data.decode("utf-16" if wide else "utf-8-sig", "replace"))


def read(data: bytes) -> Manifest:
    """Parse a SKILL.md. An invalid one gives a manifest with `fault` set, and its name if that was read."""
    name = ""
    try:
        entries = _split_frontmatter(text_of(data))
        name = _text_value("name", entries)
        return _build_manifest(name, entries)
    except Refusal as refusal:
        return Manifest(name=name, fault=_printable(str(refusal)))


def _split_frontmatter(text: str) -> dict[str, str]:
    """Return each top-level key of the frontmatter, with the raw text after its colon."""
    found = _FRONTMATTER.match(text.lstrip())
    if not found:
        raise Refusal("SKILL.md has no frontmatter. Start it with a name and description between --- lines.")
    if len(found[1]) > MAX_FRONTMATTER:
        raise Refusal(f"The frontmatter is over {MAX_FRONTMATTER:,} characters. Move text to the body.")
    block = re.sub(r"(?m)^#.*", "", found[1])
    _, *parts = _KEY.split(block)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _build_manifest(name: str, entries: dict[str, str]) -> Manifest:
    description = _text_value("description", entries)
    if not 0 < len(description) <= MAX_DESCRIPTION:
        raise Refusal(
            f"The frontmatter needs a description of 1 to {MAX_DESCRIPTION:,} characters, "
            "which says when to use the skill."
        )
    metadata = _metadata(entries.get("metadata", ""))
    keepword = metadata.get("keepword")
    openclaw = metadata.get("openclaw") or metadata.get("clawdbot") or {}
    fields = {
        "name": name,
        "description": description,
        "is_unlisted": _text_value("disable-model-invocation", entries).lower() in ("true", "yes"),
        "gating": openclaw,
        "labels": _labels(entries, openclaw),
        "tools": keepword.get("tools") if isinstance(keepword, dict) else (),
    }
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        place = place.replace("gating", "openclaw").replace("tools", "keepword.tools")
        raise Refusal(f"Correct metadata.{place} in the frontmatter. {first['msg']}.") from None


def _labels(entries: dict[str, str], openclaw: object) -> dict[str, str]:
    written = {key: entries.get(key, "").strip().strip("'\"") for key in ("emoji", "homepage")}
    written |= openclaw if isinstance(openclaw, dict) else {}
    labels = {key: written.get(key) for key in ("emoji", "primaryEnv", "homepage")}
    return {
        key: text for key, value in labels.items() if isinstance(value, str) and (text := _printable(value))
    }


def _text_value(key: str, entries: dict[str, str]) -> str:
    """Return a key's value as text. Unquoted text may hold colons, and a description may also hold #."""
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
    """Parse one key's value as YAML. The base loader builds only text, lists and mappings, ignoring tags."""
    try:
        return yaml.load(f"{key}: {written}", yaml.BaseLoader)[key]
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        problem = getattr(error, "problem", None) or N_("it is not YAML")
        raise Refusal(
            f"The {key} in the frontmatter cannot be read ({problem:.100}). Check its quotes and brackets."
        ) from None


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))
