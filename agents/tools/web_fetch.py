"""Reads a web page."""

from django.conf import settings
from pydantic import BaseModel, Field, JsonValue

from agents.base.results import Result
from agents.tools.base import Context, Tool
from agents.web.downloads import MAX_URL, Forbidden
from agents.web.pages import Page, read_page
from console.errors import Refusal

MAX_CHARACTERS = 20_000


class Address(BaseModel, frozen=True, str_strip_whitespace=True):
    url: str = Field(min_length=1, max_length=MAX_URL, description="Starts with http:// or https://")
    offset: int | None = Field(None, ge=0, description="Where to go on: an earlier result's next_offset")


class WebFetch(Tool[Address]):
    name = "web_fetch"
    label = "Read web pages"
    description = f"Read a public web page, text or JSON, up to {MAX_CHARACTERS:,} characters at a time."
    arguments = Address
    changes = False
    action = "system.browser.navigate"

    def run(self, context: Context, arguments: Address) -> Result:
        try:
            return _passage(read_page(arguments.url, settings.WEB_PRIVATE_HOSTS), arguments.offset or 0)
        except Forbidden as error:
            return Result.denied(f"web_fetch was refused. {error}")
        except Refusal as error:
            return Result.failed(f"web_fetch failed. {error}")


def _passage(page: Page, start: int) -> Result:
    if start and start >= len(page.text):
        raise Refusal(f"The page has only {len(page.text):,} characters. Use a smaller offset.")
    end = start + MAX_CHARACTERS
    sentences = [f"Read {page.url}." if page.text else f"{page.url} has no text. It may need scripts to run."]
    data: dict[str, JsonValue] = {"url": page.url, "title": page.title}
    if end < len(page.text):
        end = page.text.rfind("\n", end - MAX_CHARACTERS // 10, end) + 1 or end  # Keeps lines whole.
        data["next_offset"] = end
        sentences.append(f"It has {len(page.text):,} characters: use offset={end} to go on.")
    if page.is_cut:
        sentences.append("It is too large to read to its end.")
    data["text"] = page.text[start:end]
    return Result.succeeded(" ".join(sentences), data=data)


TOOL = WebFetch()
