"""Searches the web."""

from dataclasses import asdict

from django.conf import settings
from pydantic import BaseModel, Field, field_validator

from agents.base.results import Result
from agents.models import Agent
from agents.tools.base import Context, Tool
from agents.web import search

MAX_WORDS = 50
MAX_COUNT = 20


class Query(BaseModel, frozen=True, str_strip_whitespace=True):
    query: str = Field(min_length=1, max_length=400)
    count: int | None = Field(None, ge=1, description=f"How many results: 5 unless given, up to {MAX_COUNT}")

    @field_validator("query")
    @classmethod
    def _is_short(cls, query: str) -> str:
        if len(query.split()) > MAX_WORDS:
            raise ValueError(f"it may have {MAX_WORDS} words at most")
        return query


class WebSearch(Tool[Query]):
    name = "web_search"
    label = "Search the web"
    description = "Search the web. Gives each result's title, address and a snippet."
    arguments = Query
    changes = False
    action = "system.browser.navigate"

    def missing_setup(self, agent: Agent) -> str | None:
        return search.configuration_error(*_provider_settings())

    def run(self, context: Context, arguments: Query) -> Result:
        hits = search.search(*_provider_settings(), arguments.query, min(arguments.count or 5, MAX_COUNT))
        found = f"{len(hits)} result{'s' * (len(hits) != 1)}" if hits else "nothing"
        return Result.succeeded(
            f"Found {found} on the web for “{arguments.query}”.",
            data={"results": [asdict(hit) for hit in hits]},
        )


def _provider_settings() -> tuple[str, str, str]:
    return settings.WEB_SEARCH, settings.WEB_SEARCH_URL, settings.WEB_SEARCH_KEY


TOOL = WebSearch()
