"""The web chat channel: a page to share, and a widget for the shop's own site.

This module holds the operator's settings and test. The rest of the package serves visitors.
"""

import re
from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.templatetags.static import static
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel

from agents.channels.base import ChatChannel, Condition, LinkState, ListField
from agents.models import Channel, Link
from console.errors import Refusal
from console.text import N_

MAX_ORIGINS = 20
MAX_GREETING = 300
DEFAULT_MESSAGES, MAX_MESSAGES = 600, 5000

# An origin goes into the Content-Security-Policy header, so it may hold nothing with a meaning there.
_ORIGIN = re.compile(r"https?://(?:\*\.(?=[^.]+\.))?[a-z0-9-]+(?:\.[a-z0-9-]+)*(?::\d{1,5})?")
_LOCAL = ("127.0.0.1", "localhost", "::1")


class WebSettings(BaseModel, frozen=True):
    origins: tuple[str, ...] = ()
    greeting: str = ""
    messages: int = DEFAULT_MESSAGES

    @classmethod
    def of(cls, link: Link) -> "WebSettings":
        return cls.model_validate({name: value for name, value in link.settings.items() if value})


def clean_origin(typed: str) -> str:
    """Return the origin of a site's name or of one of its pages, or raise `ValidationError`."""
    try:
        parts = urlsplit(typed if "://" in typed else f"https://{typed}")
        port = f":{parts.port}" if parts.port else ""
        found = f"{parts.scheme}://{(parts.hostname or '').encode('idna').decode()}{port}"
    except ValueError:
        found = ""
    if not _ORIGIN.fullmatch(found):
        raise forms.ValidationError(
            N_(f"“{typed[:80]}” is not a site. Write it as https://shop.example or https://*.shop.example.")
        )
    return found


class WebForm(forms.Form):
    origins = ListField(
        clean_origin,
        most=MAX_ORIGINS,
        placeholder="https://shop.example",
        label=_("Sites that may show the chat"),
        help_text=_("One a line. A site with and without www is two. The shareable page works without any."),
    )
    greeting = forms.CharField(
        label=_("Greeting"),
        required=False,
        max_length=MAX_GREETING,
        help_text=_("Left empty, visitors get a greeting in English or Vietnamese."),
    )
    messages = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_MESSAGES,
        initial=DEFAULT_MESSAGES,
        label=_("Messages in 15 minutes"),
        help_text=_("From all visitors together. Beyond it, they are asked to wait."),
    )


class WebChat(ChatChannel):
    kind = Channel.WEB
    label = Channel.WEB.label
    icon = "message-square"
    about = N_("A chat page to share, and a widget that one line adds to the shop’s site.")
    form = WebForm
    extras = "agents/webchat/sharing.html"

    def test(self, link: Link) -> str:
        """Check that visitors of the listed sites can load the chat from this installation's address."""
        ours, sites = urlsplit(settings.PUBLIC_URL), [*map(urlsplit, WebSettings.of(link).origins)]
        for site in sites:
            if ours.hostname in _LOCAL and site.hostname not in _LOCAL:
                raise Refusal(
                    f"Visitors of {site.geturl()} cannot reach {settings.PUBLIC_URL}. "
                    "Set KEEPWORD_URL to this installation's public address."
                )
            if (site.scheme, ours.scheme) == ("https", "http") and ours.hostname not in _LOCAL:
                raise Refusal(f"Browsers will not load an http chat in {site.geturl()}. Serve it over https.")
        return N_(f"The page is at {page_url(link)}.") + f" {self.state(link).detail}"

    def state(self, link: Link) -> LinkState:
        count = len(WebSettings.of(link).origins)
        detail = N_(f"{count} site{'s' * (count > 1)} may embed it." if count else "No site may embed it.")
        return LinkState(Condition.CONNECTED, detail)

    def extras_context(self, link: Link) -> dict[str, object]:
        script = f"{settings.PUBLIC_URL}{static('webchat/embed.js')}"
        return {
            "page_url": page_url(link),
            "embed": f'<script async src="{script}" data-chat="{link.uid}"></script>',
        }


def page_url(link: Link) -> str:
    return f"{settings.PUBLIC_URL}{reverse('webchat', args=[link.uid])}"


CHANNEL = WebChat()
