import pytest

from agents.tools import find_tool
from audit.models import Content
from tests.servers.web import Page, brave, searxng

KEY = "BSA-search-key"
PATHS = {"brave": "/res/v1/web/search", "searxng": "/search"}
HITS = [
    ("Not a page", "magnet:?x", ""),
    ("Tr&agrave; sen", "https://tea.example/sen", "It&#x27;s <strong>lotus</strong>\n tea, a <5g bag"),
    ("Pots", "https://tea.example/pots", None),
    ("Cups", "https://tea.example/cups", "Cups"),
]


@pytest.fixture
def search(settings, site, use):
    def search(provider, reply, query="trà sen", **arguments):
        settings.WEB_SEARCH, settings.WEB_SEARCH_URL, settings.WEB_SEARCH_KEY = provider, site.url, KEY
        settings.WEB_PRIVATE_HOSTS = []
        site.serve(reply, PATHS[provider])
        return use("web_search", query=query, **arguments)

    return search


@pytest.mark.parametrize(
    ("model", "provider", "reply", "asked"),
    [("openai", "brave", brave, {"count": "2"}), ("anthropic", "searxng", searxng, {"format": "json"})],
    indirect=["model"],
)
def test_results_reach_the_model_as_plain_text(search, site, model, provider, reply, asked):
    result = search(provider, reply(*HITS), count=2)

    assert result.data["results"] == [
        {"title": "Trà sen", "url": "https://tea.example/sen", "snippet": "It's lotus tea, a <5g bag"},
        {"title": "Pots", "url": "https://tea.example/pots", "snippet": ""},
    ]
    assert "tea.example/pots" in model.requests[-1].text
    (visit,) = site.visits
    assert visit.query.items() >= {"q": "trà sen", **asked}.items()
    assert visit.headers.get("X-Subscription-Token") == (KEY if provider == "brave" else None)
    assert "Found nothing" in search(provider, reply()).summary


def test_each_trouble_is_told_plainly_and_the_key_never_is(search, model, caplog):
    for provider, reply, words in [
        ("brave", Page(KEY, status=401), "refused the key"),
        ("brave", Page(KEY, status=403), "refused the key"),
        ("brave", Page('{"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}', status=422), "refused the key"),
        ("brave", Page(KEY, status=429), "rate limit"),
        ("brave", Page(f"<html>{KEY}"), "a web page"),
        ("brave", Page("{}"), "something else"),
        ("searxng", Page("<h1>Forbidden</h1>", status=403), "search.formats"),
        ("searxng", searxng(unresponsive=[["google", "timeout"]]), "did not answer"),
    ]:
        result = search(provider, reply)
        assert (result.status, words in result.summary) == ("failed", True), result.summary
    assert search("brave", brave((KEY, f"https://tea.example/{KEY}", KEY))).status == "succeeded"
    assert "50 words" in search("brave", brave(), query="a " * 51).summary

    stored = [bytes(content.data).decode() for content in Content.objects.all()]
    assert KEY not in "".join([*stored, caplog.text, *(request.text for request in model.requests)])


def test_without_a_provider_it_is_not_offered_and_says_what_to_set(use, model, settings, agent):
    assert "Set KEEPWORD_WEB_SEARCH to brave" in use("web_search", query="tea").summary
    offered = [tool["function"]["name"] for tool in model.requests[0].body["tools"]]
    assert "web_fetch" in offered
    assert "web_search" not in offered

    for settings.WEB_SEARCH, missing in [("brave", "KEY"), ("searxng", "URL")]:
        assert find_tool("web_search").missing_setup(agent).startswith(f"Set KEEPWORD_WEB_SEARCH_{missing}")
