"""The chat's catalogues, which are model-translated, and how a voice words money, numbers and dates."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from agents.base.catalogues import language_codes
from agents.base.messages import STORED, Moment, Money, phrase
from agents.base.notices import Notice
from agents.base.voice import FORMS, PLACEHOLDER, Voice
from knowledge.money import money
from tests import translations

NOON = Moment(at=datetime(2027, 1, 4, 5, tzinfo=UTC), zone="Asia/Ho_Chi_Minh")


@pytest.fixture(scope="module")
def english():
    return {each.id for each in translations.chat_messages() if each.id}


@pytest.mark.parametrize("path", translations.CHAT_CATALOGUES, ids=lambda path: path.stem)
def test_every_message_is_translated_with_its_placeholders_and_lines(path, english):
    entries = [each for each in translations.read(path) if each.id and not each.context]
    translated = {each.id: each.string for each in entries if each.string and not each.fuzzy}

    assert translated.keys() == english, "Run `make messages`, and translate what it adds."
    for source, target in translated.items():
        given, used = (set(PLACEHOLDER.findall(each)) for each in (source, target))
        needed = {name for name in given if not name.endswith("_in_english")}
        assert needed <= used <= given | {*FORMS}, target
        assert not {"{", "}"} & {*PLACEHOLDER.sub("", target)}, target
        assert target.count("\n") == source.count("\n"), target


def test_updating_a_catalogue_keeps_its_word_lists(tmp_path, monkeypatch):
    def word_lists():
        return {each.id: each.string for each in translations.read(path) if each.context == "words"}

    path = tmp_path / "vi.po"
    path.write_bytes((translations.FOLDER / "vi.po").read_bytes())
    monkeypatch.setattr(translations, "CHECKOUT", tmp_path)
    before = word_lists()

    translations.update(path, translations.chat_messages())

    assert word_lists() == before != {}


@pytest.mark.parametrize(
    ("language", "amount", "currency", "written"),
    [
        ("vi", "1380000", "VND", "1.380.000 ₫"),
        ("en", "1380000", "VND", "1.380.000 ₫"),
        ("en", "1200.5", "USD", "$1,200.50"),
        ("es", "1200.5", "EUR", "1.200,50 €"),
        ("fr", "3.125", "USD", "3,125 $"),
        ("th", "1200", "THB", "฿1,200.00"),
        ("id", "15000", "IDR", "Rp15.000"),
        ("zh", "300", "¥", "¥300"),
        ("vi", "250000", "", "250.000"),
    ],
)
def test_money_is_written_as_the_language_writes_it(language, amount, currency, written):
    from_a_result = Money.of(money(Decimal(amount), currency))

    assert Voice(language).say(Money(amount=amount, currency=currency)) == written
    assert Voice(language).say(from_a_result) == written


@pytest.mark.parametrize(
    ("language", "written"),
    [
        ("en", "Monday 4 January 2027, 12:00"),
        ("vi", "12:00 Thứ Hai, 04/01/2027"),
        ("zh", "2027年1月4日星期一 12:00"),
        ("fr", "lundi 4 janvier 2027 à 12:00"),
    ],
)
def test_a_time_is_written_in_its_zone_and_the_local_form(language, written):
    assert Voice(language).say(NOON) == f"{written} (GMT+7)"


@pytest.mark.parametrize(
    ("zone", "ending"),
    [("Etc/UTC", "05:00 (GMT)"), ("America/St_Johns", "01:30 (GMT-3:30)"), ("Etc/GMT-10", "15:00 (GMT+10)")],
)
def test_a_zone_is_written_as_its_offset(zone, ending):
    assert Voice().say(NOON.model_copy(update={"zone": zone})).endswith(ending)


@pytest.mark.parametrize("language", language_codes())
def test_a_stored_message_says_the_same_and_its_values_stay_as_they_are(language):
    request = ("{you} {request}", 1200, Money(amount="12.50", currency="USD"), NOON, phrase("device"))
    message, voice = Notice.CONFIRM.message(request=request), Voice(language, "em", "quý khách")

    said = voice.say(STORED.validate_json(STORED.dump_json(message)))

    assert said == voice.say(message)
    assert "\n{you} {request}1" in said
    assert [each for each in Notice if each.is_in(said)] == [Notice.CONFIRM]
