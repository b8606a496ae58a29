"""An MkDocs hook that writes the references for settings, commands and tools from the code.

It needs no database. The pages are committed, so that they can be read in the repository too.
"""

import argparse
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import django
from django.core.management import get_commands, load_command_class
from mkdocs.config.defaults import MkDocsConfig

from agents.cli import GROUPS
from console.config import Config

NOTICE = "<!-- Written by `make docs`. To change this page, change the code that it describes. -->"
SCHEMA_LIMITS = {
    "maxLength": "Up to {:,} characters",
    "maxItems": "Up to {:,} items",
    "maximum": "At most {:,}",
}


def on_pre_build(config: MkDocsConfig) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    django.setup()
    folder = Path(config.docs_dir, "reference")
    pages = {"settings": settings_page(), "commands": commands_page(), "tools": tools_page()}
    texts = {name: "\n\n".join([NOTICE, *filter(None, blocks)]) + "\n" for name, blocks in pages.items()}
    texts["limits"] = with_source_limits((folder / "limits.md").read_text())
    for name, text in texts.items():
        path = folder / f"{name}.md"
        if not path.exists() or path.read_text() != text:  # Or `mkdocs serve` would rebuild for ever.
            path.write_text(text)


def with_source_limits(page: str) -> str:
    """Rewrite the rows on sources and their versions in the page of limits, whose other rows are by hand."""
    from knowledge.pipeline import drafts, pruning, source_jobs

    rows = (
        f"| Sources in a shop | {drafts.MAX_SOURCES}. The keyword index takes about 7 KB a record. |\n"
        f"| A source's versions | The latest {pruning.KEPT_VERSIONS}, and any in use in the last "
        f"{pruning.KEPT_DAYS} days. Records that receipts or orders refer to are never deleted. |\n"
        f"| A source's changes | One publication, restore or removal at a time, tried "
        f"{source_jobs.MAX_ATTEMPTS} times. Above {source_jobs.MAX_AT_ONCE:,} records, "
        "it waits for an ingest worker. |\n"
    )
    return re.sub(r"(?m)^\| Sources in a shop .*\n(\| A source's (versions|changes) .*\n)*", rows, page)


def settings_page() -> Iterator[str]:
    yield "# Settings"
    yield (
        "Keepword reads its settings from these environment variables, and treats a blank one as unset. "
        "Give every `keepword` command the same ones."
    )
    yield table(
        ["Variable", "Meaning"],
        (
            [
                code(field.validation_alias or f"KEEPWORD_{name}"),
                sentences(field.description, field.default and f"Default: {code(field.default)}"),
            ]
            for name, field in Config.model_fields.items()
        ),
    )


def commands_page() -> Iterator[str]:
    yield "# Commands"
    yield (
        "`keepword COMMAND --help` prints the same text. In a checkout, the command is `.venv/bin/keepword`. "
        "A command finds the running installation through `KEEPWORD_HOME`, and exits with 2 if it refuses "
        "its input. `knowledge preview`, `policy check`, `guard check` and `receipts verify` need nothing "
        "running."
    )
    for title, commands in GROUPS.items():
        yield f"## {title}"
        for name, summary in commands.items():
            app = get_commands()[name]
            if app.startswith("django."):
                yield f"### keepword {name}"
                yield sentences(summary, "This is Django's own command")
            else:
                yield from describe_command(load_command_class(app, name).create_parser("keepword", name))


def describe_command(parser: argparse.ArgumentParser) -> Iterator[str]:
    """Describe a command, or each of its subcommands. argparse has no public way to list them."""
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for subcommand in action.choices.values():
                yield from describe_command(subcommand)
            return
    arguments = [each for each in parser._actions if each.dest != "help" and each.help != argparse.SUPPRESS]
    if unexplained := [each.dest for each in arguments if not each.help]:
        raise ValueError(f"Add help to these arguments of `{parser.prog}`: {', '.join(unexplained)}")
    formatter = argparse.HelpFormatter(parser.prog, width=100)
    formatter.add_usage(None, arguments, parser._mutually_exclusive_groups, prefix="")
    yield f"### {parser.prog}"
    yield parser.description
    if arguments:
        yield f"```text\n{formatter.format_help()}```"
    yield table(
        ["Argument", "Meaning"],
        (
            [code(", ".join(each.option_strings) or each.metavar or each.dest), each.help % vars(each)]
            for each in arguments
        ),
    )


def tools_page() -> Iterator[str]:
    # These import models, so they have to wait for django.setup().
    from agents.policy.tool_names import ALIASES
    from agents.tools import all_tools

    tools = sorted(all_tools().items())
    yield "# Tools"
    yield (
        "These are the built-in tools that a model can call, if [policy](../operators/policy.md) allows it. "
        "Staff can use any of them, and customers only those marked so. "
        "[Your own services](../developers/services.md) add more."
    )
    yield table(
        ["Tool", "Purpose", "Changes things", "For customers"],
        (
            [f"[{code(name)}](#{name})", tool.label, yes_or_no(tool.changes), yes_or_no(tool.for_customers)]
            for name, tool in tools
        ),
    )
    yield (
        "Each description below is the one that the model is given. With a connected store, an order's "
        "`number` is text, and `get_order` and `cancel_order` also take a `detail` that "
        "[proves whose order it is](../operators/connections.md#whose-record-it-is)."
    )
    for name, tool in tools:
        aliases = ", ".join(code(alias) for alias, target in ALIASES.items() if target == name)
        schema = tool.arguments.model_json_schema()
        yield f"## {name}"
        yield f"> {tool.description}"
        yield sentences(
            f"Its receipts have the action type {code(tool.action)} and {tool.risk} risk",
            tool.is_personal and "It is not available in group chats",
            aliases and f"It can also be called {aliases}",
        )
        yield table(["Argument", "Type", "Notes"], argument_rows(schema, schema.get("$defs", {})))


def argument_rows(
    schema: dict[str, Any], definitions: dict[str, Any], prefix: str = ""
) -> Iterator[list[str]]:
    """Yield a row for each property of a JSON Schema, and for those of the objects in its arrays."""

    def resolve(node: dict[str, Any]) -> dict[str, Any]:
        node = node.get("anyOf", [{}])[0] | node  # An optional value is `anyOf` its type and null.
        return definitions[node["$ref"].rpartition("/")[2]] | node if "$ref" in node else node

    for name, declared in schema.get("properties", {}).items():
        field = resolve(declared)
        notes = sentences(
            name in schema.get("required", ()) and "Required",
            declared.get("description"),
            "enum" in field and f"One of {', '.join(map(code, field['enum']))}",
            *(words.format(field[key]) for key, words in SCHEMA_LIMITS.items() if key in field),
            field.get("default") and f"Default: {code(field['default'])}",
        )
        yield [code(prefix + name), field.get("type", "any"), notes]
        yield from argument_rows(resolve(field.get("items", {})), definitions, f"{prefix}{name}[].")


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    """Format a Markdown table, or nothing if it has no rows."""
    lines = [f"| {' | '.join(row)} |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if lines[1:] else ""


def sentences(*parts: str | bool | None) -> str:
    """Join the parts that are not empty, each with a full stop."""
    return " ".join(f"{part.removesuffix('.')}." for part in parts if part)


def code(value: object) -> str:
    return f"`{value}`"


def yes_or_no(value: bool) -> str:
    return "Yes" if value else "No"
