"""Brings the catalogues up to date with the code, and compiles the console's: `make messages`."""

import ast
import io
import re
from itertools import count

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from django.utils.translation import templatize

from agents.base.catalogues import ENGLISH, FOLDER
from tests.paths import CHECKOUT

CONSOLE_CATALOGUES = sorted(CHECKOUT.glob("console/locale/*/LC_MESSAGES/django.po"))
CHAT_CATALOGUES = sorted(path for path in FOLDER.glob("*.po") if path.stem != ENGLISH)
KEYWORDS = {name: DEFAULT_KEYWORDS[name] for name in ("_", "gettext", "ngettext", "pgettext", "npgettext")}
KEYWORDS |= {f"{name}_lazy": KEYWORDS[name] for name in ("gettext", "ngettext", "pgettext")}
MARKERS = ("N_", "Refusal", "Outage", "SendError", "BadCredentials")
MARKERS += ("Broken", "Rejected", "Throttled", "TokenRejected", "UnknownOutcomeError", "Unreachable")
MARKERS += ("Unavailable", "NotRunning", "NoAnswer", "RequestFailed", "Concern")
MARKERS += ("PageError", "PageGone", "LimitReached")
# Their refusals reach a terminal, a program or a model, and never a page.
NOT_SHOWN = re.compile(
    r"/(management|embedded|backup|protocol|api|tools|demo)/|/(cli|config|startup|commands)\.py"
)
TOOL_LABEL = re.compile(r'(?m)^    label = [\w(]*"(.+)"')


def sources():
    found = (
        path for app in ("agents", "audit", "console", "knowledge") for path in (CHECKOUT / app).rglob("*.py")
    )
    return sorted(path for path in found if "migrations" not in path.parts)


def console_messages():
    """Returns every message of the console as a catalogue without translations."""
    catalogue = Catalog()
    for path in sorted(CHECKOUT.glob("templates/**/*.*")):
        _add_gettext_calls(catalogue, re.sub(r"(?m)^\s+", "", templatize(path.read_text())))
    for path in sources():
        code = path.read_text()
        if "django.utils.translation" in code:
            _add_gettext_calls(catalogue, code)
        markers = MARKERS[:1] if NOT_SHOWN.search(f"/{path.relative_to(CHECKOUT)}") else MARKERS
        if path.match("guest/*.py"):  # It runs in a container, and cannot import the mark.
            markers = ("ValueError",)
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Call) and node.args and getattr(node.func, "id", "") in markers:
                for template in _templates_of(node.args[0]):
                    catalogue.add(template, context="message")
    for path in sorted(CHECKOUT.glob("agents/tools/*.py")):
        for label in TOOL_LABEL.findall(path.read_text()):
            catalogue.add(label, context="message")
    return catalogue


def chat_messages():
    """Returns everything that Keepword says to customers as a catalogue without translations."""
    catalogue = Catalog()
    for path in sorted(CHECKOUT.glob("agents/**/*.py")):
        code = path.read_text()
        # A customer confirms such a tool's call by its label.
        shows_label = "for_customers = True" in code and "def propose" not in code
        for node in ast.walk(ast.parse(code)):
            for literal in _chat_literals(node, shows_label):
                catalogue.add(literal.value)
    return catalogue


def _chat_literals(node, shows_label):
    match node:
        case ast.Call(ast.Name("phrase"), [ast.Constant() as literal]):
            yield literal
        case ast.ClassDef(bases=[ast.Name("Phrases")]):
            yield from (each.value for each in node.body if isinstance(each, ast.Assign))
        case ast.Assign([ast.Name("label")]) if shows_label:
            yield from (each for each in ast.walk(node.value) if isinstance(each, ast.Constant))


def _add_gettext_calls(catalogue, code):
    for _, message, _, context in extract("python", io.BytesIO(code.encode()), KEYWORDS):
        catalogue.add(message, context=context)


def _templates_of(node):
    """Yields the templates of a string, an f-string or a choice between them. Values become {0}, {1}…"""
    if isinstance(node, ast.IfExp):
        yield from (*_templates_of(node.body), *_templates_of(node.orelse))
    elif isinstance(node, ast.Constant | ast.JoinedStr):
        numbers, parts = count(), getattr(node, "values", [node])
        template = "".join(p.value if isinstance(p, ast.Constant) else f"{{{next(numbers)}}}" for p in parts)
        if re.search("[A-Za-z]{2}|“", template):
            yield template


def read(path):
    with path.open("rb") as file:
        return read_po(file)


def write(path, catalogue):
    with path.open("wb") as file:
        write_po(file, catalogue, width=None, no_location=True, sort_output=True, ignore_obsolete=True)


def compiled(catalogue):
    write_mo(file := io.BytesIO(), catalogue)
    return file.getvalue()


def update(path, messages):
    catalogue = read(path)
    word_lists = [each for each in catalogue if each.context == "words"]  # They are in no source file.
    catalogue.update(messages, no_fuzzy_matching=True, update_creation_date=False)
    for each in word_lists:
        catalogue[each.id] = each
    write(path, catalogue)
    missing = [each for each in catalogue if each.id and each.context != "words" and not is_translated(each)]
    print(f"{path.relative_to(CHECKOUT)}: {len(catalogue)} messages, {len(missing)} to translate")


def is_translated(message):
    return all(message.string) if message.pluralizable else bool(message.string)


if __name__ == "__main__":
    for path in CHAT_CATALOGUES:
        update(path, chat_messages())
    for path in CONSOLE_CATALOGUES:
        update(path, console_messages())
        path.with_suffix(".mo").write_bytes(compiled(read(path)))
