"""What people and models type: schedules, addresses, conditions, and messages to the router."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import httpx2
from django.forms import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from agents.base.catalogues import language_codes
from agents.channels.webchat import clean_origin
from agents.connectors.client import retry_after
from agents.connectors.http import conditions
from agents.llm.router.intents import parse_message
from agents.tools.reminders import times
from console import outbound
from console.errors import Refusal
from console.forms import PrivateHostsForm
from tests.agents.conftest import agent, teas  # noqa: F401
from tests.agents.shopper import Shopper
from tests.parsers.damage import ODD_TEXT, fewer_examples, phrases, spliced

NOW = datetime(2026, 3, 3, tzinfo=UTC)
ZONES = st.sampled_from(["UTC", "Asia/Ho_Chi_Minh", "America/New_York", "Australia/Lord_Howe"]).map(ZoneInfo)
FIELDS = "* * * 0 1 2 5 30 31 1-5 5-1 */2 */0 1,15 L LW 5L 1#2 1#9 MON JAN ? ² ٣ 1/ " + "9" * 5000
FIELD = st.sampled_from(FIELDS.split())
ADDRESSES = phrases("a.test * . : :80 :0 :65536 / ? # @ [ ] [::1] % xn-- ß 。 \\ - 1", "")
MESSAGES = phrases(
    "I'd_like order cancel Lotus_Tea Clay_Teapot two 2 0 x3 1,5 #1001 and , ? the_first the_last how_much_is "
    "yes no instead my_name_is phone 0901234567 address note: mua đặt hủy_đơn hai mười chục cái giá giao_đến"
).map(lambda text: text.replace("_", " ").encode(errors="ignore").decode().replace("\0", ""))


@given(
    phrases("in sau + pt a an 2 1.5 999999999 h m days tuần giờ and , later 9:30 24:00")
    | spliced(b"2026-03-08T02:30", b"9999-12-31T23:59:59-07:00", b"0001-01-01 00:00Z").map(
        lambda data: data.decode("latin-1")
    ),
    ZONES,
)
def test_a_time_is_refused_or_lies_ahead(text, zone):
    with suppress(Refusal):
        assert NOW < times.moment(text, zone, NOW) < NOW + timedelta(days=367 * times.MAX_YEARS)


@given(
    st.tuples(st.sampled_from(["0", "30", "0,30"]) | FIELD, *[st.just("*") | FIELD] * 4).map(" ".join), ZONES
)
def test_a_schedule_is_refused_or_can_be_told_and_moves_forward(text, zone):
    with suppress(Refusal):
        cron = times.checked_cron(text, NOW)
        due = [*islice(times.due_times(cron, zone, NOW), 2)]
        assert times.in_words(cron)
        assert due
        assert all(earlier < later for earlier, later in pairwise([NOW, *due]))


@given(st.sampled_from(["http://", "https://"]), ADDRESSES)
def test_an_address_without_a_fault_makes_a_request_without_credentials(scheme, rest):
    if not outbound.url_error(scheme + rest):
        url = httpx2.Request("GET", scheme + rest).url
        assert (bool(url.host), url.userinfo, url.query) == (True, b"", b"")
        assert url.port != 0


@given(st.sampled_from(["", "https://"]), ADDRESSES)
def test_a_site_is_refused_or_is_one_word_of_a_header(scheme, rest):
    with suppress(ValidationError):
        found = clean_origin(scheme + rest)
        assert found.isascii()
        assert not {*found} & {*" \n;,'"}
        assert clean_origin(found) == found


@given(ADDRESSES)
def test_a_list_of_private_hosts_is_refused_or_reads_back(text):
    if (form := PrivateHostsForm({"hosts": text})).is_valid():
        again = PrivateHostsForm({"hosts": "\n".join(form.cleaned_data["hosts"])})
        assert again.is_valid()
        assert again.cleaned_data == form.cleaned_data


@given(phrases("data . id [0] [ ] $ = != | \" ' done", ""))
def test_a_condition_is_refused_or_never_holds_in_nothing(text):
    with suppress(Refusal):
        condition = conditions.parse(text)
        assert not (condition.path and condition.holds_in({}))


@given(spliced(b"120", b"Tue, 03 Mar 2026 10:00:00 +0700") | st.sampled_from(ODD_TEXT[4:]).map(str.encode))
def test_retry_after_is_ignored_or_within_a_day(header):
    assert 0 <= (retry_after(httpx2.Response(429, headers={b"Retry-After": header})) or 0) <= 86_400


@given(MESSAGES, st.sampled_from(language_codes()))
def test_the_router_reads_any_message(text, language):
    assert parse_message(text, language).intent


@fewer_examples(0.15)
@given(st.lists(MESSAGES.filter(str.strip), min_size=1, max_size=3))
def test_the_router_answers_any_conversation(agent, teas, texts):  # noqa: F811
    shopper = Shopper(agent)
    assert all(shopper.say(text).reply for text in texts)
