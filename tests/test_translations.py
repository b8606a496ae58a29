"""The console in other languages. A new message, template or URL is checked as soon as it exists."""

import re
import zipfile
from collections import Counter
from html.parser import HTMLParser
from io import BytesIO
from zoneinfo import available_timezones

import pytest
from django.contrib.humanize.templatetags.humanize import intcomma
from django.template.base import Lexer, TokenType
from django.test import Client
from django.urls import reverse
from django.utils import translation
from hypothesis import given
from hypothesis import strategies as st

from agents.models import Approval, PolicyVersion, Reply, Turn
from agents.runtime.prompts import PLATFORM_RULES
from agents.sandbox.skills.catalogue import bundled_skills
from audit import actions, ledger
from audit.models import Receipt
from audit.protocol import bundle
from console import apikeys
from console.changes import SYSTEM
from console.models import Role
from console.translation import FOR_OTHERS, MAX_LENGTH, PLACEHOLDER, localize
from tests import translations
from tests.paths import CHECKOUT
from tests.test_access import populate_shop, routes

VIETNAMESE = {"Accept-Language": "vi"}
NOT_TRANSLATED = {
    "agents/webchat/page.html",  # Customers read these two, in the chat's language.
    "agents/webchat/transcript.html",
    "audit/report.html",  # It is signed.
}
# Names and examples that are the same in every language.
NAMES = re.compile(
    r"Keepword|OpenClaw|Discord|Slack|Telegram|MCP|CPU|JSON|Sandbox|Shell|Commit|safeBins|pass\^|"
    r"\w+\.(json|md)|/workspace|^git .*|https?://\S*"
)
SHOWN_ATTRIBUTES = {"alt", "aria-label", "data-confirm", "data-label", "hx-confirm", "placeholder", "title"}
VERBATIM_ELEMENTS = {"code", "kbd", "pre", "script", "style", "textarea"}
# A capitalised string in a tag or a filter, such as a badge's word. Date styles have single letters.
BARE_STRING = re.compile(r"""(?<!_\()(?<=[\s:=])(["'])([A-Z][a-z]+\b.*?)\1""")
ENGLISH = re.compile(
    r"(?<![\w./-])(the|is|are|was|and|of|for|with|not|no|has|you|your|this|from|by|hours?|minutes?)(?![\w/-])",
    re.I,
)

each_catalogue = pytest.mark.parametrize(
    "path", translations.CONSOLE_CATALOGUES, ids=lambda path: path.parts[-3]
)


class VisibleText(HTMLParser):
    """Collects what a person reads in some HTML, apart from code."""

    def __init__(self, html):
        super().__init__()
        self.texts, self.verbatim = [], 0
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.verbatim += tag in VERBATIM_ELEMENTS
        self.texts += [value for name, value in attrs if value and name in SHOWN_ATTRIBUTES]

    def handle_endtag(self, tag):
        self.verbatim -= tag in VERBATIM_ELEMENTS

    def handle_data(self, data):
        if data.strip() and not self.verbatim:
            self.texts.append(" ".join(data.split()))


def unmarked_words(template):
    """Returns the texts of a template that no translation tag holds."""
    html, strings, in_block = "", [], False
    for token in Lexer(template).tokenize():
        tag = token.contents.split()[0] if token.token_type == TokenType.BLOCK else ""
        in_block = tag == "blocktranslate" or (in_block and tag != "endblocktranslate")
        html += token.contents if token.token_type == TokenType.TEXT and not in_block else " "
        if token.token_type == TokenType.VAR or tag not in ("", "translate", "if", "elif"):
            strings += [text for _, text in BARE_STRING.findall(token.contents)]
    return [
        each for each in VisibleText(html).texts + strings if re.search("[A-Za-z]{2}", NAMES.sub("", each))
    ]


def pairs(path):
    """Yields each message of a catalogue, with its last English form and each translated one."""
    for message in translations.read(path):
        if message.id and translations.is_translated(message):
            english = message.id[-1] if message.pluralizable else message.id
            for translated in message.string if message.pluralizable else [message.string]:
                yield message, english, translated


def in_vietnamese(text):
    with translation.override("vi"):
        return localize(text)


@each_catalogue
def test_the_catalogue_translates_every_message_and_no_other(path):
    wanted = {(each.context or "", str(each.id)) for each in translations.console_messages() if each.id}
    found = {(each.context or "", str(each.id)): each for each in translations.read(path) if each.id}

    assert sorted(wanted ^ found.keys()) == [], "Run `make messages`."
    assert [key for key, each in found.items() if each.fuzzy or not translations.is_translated(each)] == []


@each_catalogue
def test_the_compiled_catalogue_is_current(path):
    is_current = path.with_suffix(".mo").read_bytes() == translations.compiled(translations.read(path))

    assert is_current, "Run `make messages`."


@each_catalogue
def test_each_translation_has_its_messages_placeholders_and_tags(path):
    def fits(message, english, translated):
        if message.context == "message":  # It may drop a value, such as the "s" of a plural.
            values = {*re.findall(r"\{\d+\}", english)}
            return {*re.findall(r"\{[^{}]*\}?|\}", re.sub(r"\{\{|\}\}|:words", "", translated))} <= values
        names, tags = r"%\(\w+\)s|\{\w+\}|%%?", r"</?[a-z][^>]*>"
        return (
            {*re.findall(names, english)} == {*re.findall(names, translated)}
            and Counter(re.findall(tags, english)) == Counter(re.findall(tags, translated))
            and translated.count('"') <= english.count('"')  # It may stand in an attribute.
        )

    assert [
        translated for message, english, translated in pairs(path) if not fits(message, english, translated)
    ] == []


def test_no_template_has_words_outside_a_translation_tag():
    folder = CHECKOUT / "templates"
    found = {
        str(path.relative_to(folder)): unmarked_words(path.read_text()) for path in folder.rglob("*.html")
    }

    assert {name: words for name, words in found.items() if words and name not in NOT_TRANSLATED} == {}


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("<p>Hello {{ name }}</p>", ["Hello"]),
        ('<input placeholder="Your name" name="who">', ["Your name"]),
        ('{% badge "good" "Ready" %}{{ label|default:"No label" }}', ["Ready", "No label"]),
        ('{% badge "good" _("Ready") %}{% translate "Hello" %}<code>keepword up</code>{# A note #}', []),
        ("{% blocktranslate %}Hello <b>you</b>{% endblocktranslate %} again", ["again"]),
    ],
)
def test_the_scan_finds_unmarked_words(template, words):
    assert unmarked_words(template) == words


def test_every_page_is_in_vietnamese(shop, signed_in):
    parts, admin = populate_shop(shop, "ours", orders=1), signed_in("admin")
    # What people and the agent wrote stays as it is.
    data = ["Do you deliver?", "Do you sell coffee?", "For a test", "Yes.", "Support", "Question", "Answer"]
    data += [each.manifest.description for each in bundled_skills().values()]  # They are for the model.
    data += [text for name, rule in PLATFORM_RULES.items() for text in (f"{name}.", rule)]
    data += [zone.replace("_", " ") for zone in available_timezones()]
    written = [*Turn.objects.exclude(kind=Turn.Kind.DECISION), *Reply.objects.all()]
    data += [" ".join(each.text.split()) for each in written]
    # The audit pages show what was asked, and why a policy changed, in the words that were signed.
    signed = [" ".join(str(each.wording).split()) for each in Approval.objects.all()]
    signed += [each.text for each in Turn.objects.all()]
    signed += [each.reason for each in PolicyVersion.objects.all()]
    labels = {
        english
        for _, english, translated in pairs(translations.CONSOLE_CATALOGUES[0])
        if english != translated
    }
    pages, english = 0, {}
    for route, pattern, names in routes():
        url = reverse(pattern.name, kwargs={name: parts[name] for name in names})
        if url.startswith((*FOR_OTHERS, "/pay/")) or pattern.name in ("events", "channel-webhook"):
            continue
        response = admin.get(url, headers=VIETNAMESE)
        if response.status_code in (302, 405) or "text/html" not in response["Content-Type"]:
            continue
        assert response.status_code == 200, route
        pages += 1
        quoted = ["For a test", "Do you deliver?", *(signed if "/audit/" in url else ())]
        for whole in VisibleText(response.text).texts:
            text = re.sub("|".join(map(re.escape, quoted)), "", whole)
            is_english = text in labels or ENGLISH.search(text)
            if is_english and not any(whole.removesuffix("…") in each for each in data):
                english.setdefault(whole, url)

    assert pages > 40
    assert not english, "\n".join(f"{url}: {text}" for text, url in english.items())


def test_a_number_is_grouped_as_each_language_does():
    for language, written in (("en", "1,234,567"), ("vi", "1.234.567")):
        with translation.override(language):
            assert intcomma(1234567) == written


def test_a_person_chooses_a_language_or_follows_their_browser(signed_in):
    client = signed_in("merchant")

    def language(**options):
        return re.search('<html lang="(.*?)"', client.get("/account/", **options).text)[1]

    assert (language(), language(headers=VIETNAMESE), language(headers={"Accept-Language": "fr"})) == (
        "en",
        "vi",
        "en",
    )
    assert "Đã lưu." in client.post("/account/language", {"language": "vi"}, follow=True).text
    client.post("/account/language", {"language": "xx"})
    assert language(headers={"Accept-Language": "en"}) == "vi"
    client.post("/account/language", {"language": "en"})
    assert language(headers=VIETNAMESE) == "en"
    client.post("/account/language", {"language": ""})
    assert language(headers=VIETNAMESE) == "vi"


def test_a_refusal_is_shown_in_vietnamese_and_what_was_typed_stays_text(signed_in):
    operator, admin = signed_in("operator"), signed_in("admin")
    again = {"email": operator.user.email, "role": "merchant"}

    invited = operator.post("/shops/tea-house/settings/members/", again, headers=VIETNAMESE)
    listed = admin.post("/system/", {"hosts": "<b>"}, headers=VIETNAMESE)

    assert "operator@tea-house.test đã là thành viên." in invited.text
    assert "“&lt;b&gt;” không phải là máy chủ." in listed.text


def test_a_change_made_in_vietnamese_signs_the_same_english_receipt(shop, signed_in):
    operator = signed_in("operator")
    for language in ("en", "vi"):
        form = {"name": "Site", "role": "merchant"}
        operator.post("/shops/tea-house/settings/keys/", form, headers={"Accept-Language": language})

    signed = Receipt.objects.filter(target="apikey.create")
    summary = "operator@tea-house.test created the merchant API key “Site”"
    assert [each.parameters.value for each in signed] == [{"summary": summary}] * 2
    page = operator.get("/shops/tea-house/audit/", headers=VIETNAMESE).text
    assert "operator@tea-house.test đã tạo khóa API “Site” với vai trò người bán" in page


def test_a_bundle_made_in_vietnamese_has_an_english_report(shop, signed_in):
    address = reverse("chain-evidence", args=[shop.slug, ledger.shop_chain(shop, actions.CONFIGURATION).name])

    made = signed_in("auditor").post(address, headers=VIETNAMESE)

    report = zipfile.ZipFile(BytesIO(made.getvalue())).read(bundle.REPORT).decode()
    assert "Keepword created the shop" in report
    assert "biên nhận" not in report.lower()


def test_the_api_answers_in_english_whatever_the_header(shop):
    key = {"Authorization": f"Bearer {apikeys.create(SYSTEM, shop, Role.MERCHANT, 'Site')}"}

    for headers in ({}, key):
        english, asked = (
            Client().post(
                "/api/v1/agents/tea-house-support/messages", {}, "application/json", headers=headers | each
            )
            for each in ({}, VIETNAMESE)
        )
        assert english.status_code in (401, 404, 422)
        assert asked.json() == english.json()
        assert asked.content.isascii()


@pytest.mark.parametrize(
    ("english", "vietnamese"),
    [
        ("List at most 200 hosts.", "Chỉ liệt kê tối đa 200 máy chủ."),
        ("Too many attempts. Try again in 2 minutes.", "Bạn đã thử quá nhiều lần. Hãy thử lại sau 2 phút."),
        ("Saved. Nobody wrote this. The chain is gone.", "Đã lưu. Nobody wrote this. Chuỗi đã bị mất."),
        ("chain_1: The chain is gone.", "chain_1: Chuỗi đã bị mất."),
        ("gave merchant the merchant role", "đã cấp cho merchant vai trò người bán"),
        (
            "Broken at receipt 3: invalid signature, wrong sequence number.",
            "Hỏng tại biên nhận 3: chữ ký không hợp lệ, sai số thứ tự.",
        ),
        (
            'The shop "{0}" cannot be created. The chain is gone.',
            'Không tạo được cửa hàng "{0}". Chuỗi đã bị mất.',
        ),
        ("Nobody wrote this.", "Nobody wrote this."),
        ("", ""),
    ],
)
def test_localize_finds_each_sentences_template(english, vietnamese):
    assert in_vietnamese(english) == vietnamese


@pytest.mark.parametrize("piece", [". ", "removed ", "A: ", "Saved. "])
def test_localize_survives_a_long_repetitive_text(piece):
    text = piece * (MAX_LENGTH // len(piece) - 2) + "the end."

    assert in_vietnamese(text).endswith("the end.")
    assert in_vietnamese(text * 2) == text * 2


def test_localize_finds_every_marked_message_by_its_own_template():
    wrong = []
    for message, english, translated in pairs(translations.CONSOLE_CATALOGUES[0]):
        if message.context == "message":
            values = [f"#{number}#" for number in range(len(PLACEHOLDER.findall(english)))]
            for number in re.findall(r"\{(\d+)\}(?=\{)", english):  # Of two that touch, it is taken as empty.
                values[int(number)] = ""
            wanted = translated.replace(":words", "").format(*values)
            parts = zip(PLACEHOLDER.split(english), [*values, ""], strict=False)
            wrong += [english] * (in_vietnamese("".join(map("".join, parts))) != wanted)

    assert wrong == []


@given(st.text())
def test_localize_leaves_english_as_it_is(text):
    with translation.override("en"):
        assert localize(text) == text


@given(st.text(st.sampled_from('0123456789{}%<>&đơ .?:“”"\n')))
def test_localize_keeps_a_text_that_holds_no_message(text):
    assert in_vietnamese(text) == text


@given(st.text(max_size=100).filter(lambda name: not name.endswith(".")))
def test_localize_keeps_a_value_whatever_it_holds(name):
    assert in_vietnamese(f"revoked the API key “{name}”") == f"đã thu hồi khóa API “{name}”"
