"""The Instagram channel: a professional account's messages, by Instagram Login or through a linked Page."""

import time
from contextlib import suppress
from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from agents.base.outgoing import Part, SendError
from agents.channels import meta
from agents.channels.base import SecretPrompt
from agents.channels.messenger import Messenger, MessengerForm, content_of
from agents.channels.parts import Capabilities
from agents.channels.persistent import Account
from agents.models import Link
from console.text import N_

REFRESH_SECONDS = 24 * 3600  # A token lasts 60 days, and can be refreshed once it is a day old.


class InstagramForm(MessengerForm):
    route = forms.ChoiceField(
        label=_("The token comes from"),
        choices=[("login", _("Instagram Login")), ("page", _("A linked Facebook Page"))],
    )
    field_order = ["route"]


class Instagram(Messenger):
    kind = "instagram"
    label = "Instagram"
    icon = "image"
    about = N_("The agent answers direct messages to your professional Instagram account.")
    steps = (
        N_("At developers.facebook.com, create a business app with Instagram, and add your account to it."),
        N_(
            "With Instagram Login, generate a token with instagram_business_basic and "
            "instagram_business_manage_messages. Enter it below with the Instagram app secret."
        ),
        N_(
            "Or use a linked Page’s token, with instagram_basic, instagram_manage_messages and "
            "pages_manage_metadata, and the Facebook app secret."
        ),
        meta.WEBHOOK_STEP,
        N_("There, subscribe to messages and messaging_postbacks."),
        N_("In Instagram’s message settings, allow connected tools access to messages."),
        N_("Write to the account. Until the app passes App Review, only people with a role in it can."),
    )
    form = InstagramForm
    secrets = {
        "token": SecretPrompt(N_("Access token"), N_("Keepword renews a token from Instagram Login daily.")),
        "app_secret": SecretPrompt(N_("App secret"), N_("Instagram’s or Facebook’s, as the steps say.")),
        "other_app_secret": SecretPrompt(
            N_("Second app secret"),
            N_("Optional. An app has a secret for each of the two, and Meta may sign with either."),
            is_optional=True,
        ),
        "refreshed_at": None,
    }
    capabilities = Capabilities(
        1000,
        counts_bytes=True,
        longest_with_buttons=1000,
        cards_per_message=10,
        window=meta.WINDOW,
        has_echoes=True,
        is_free=True,
    )
    webhook_object = "instagram"

    def host(self, link: Link) -> str:
        if _is_through_page(link):
            return self.address
        return f"{settings.META_URL}/instagram" if settings.META_URL else "https://graph.instagram.com"

    def identify(self, link: Link) -> Account:
        if not _is_through_page(link):
            me = self.call(link, "me", fields="user_id,username")  # Its `id` is not the one in webhooks.
            return Account(str(me["user_id"]), f"@{me['username']}")
        page = self.call(link, "me", fields="instagram_business_account{id,username}")
        if not (linked := page.get("instagram_business_account")):
            raise SendError(
                "This Page has no professional Instagram account. Link one in the Page’s settings.",
                is_final=True,
            )
        return Account(str(linked["id"]), f"@{linked['username']}")

    def subscribe(self, link: Link) -> None:
        if _is_through_page(link):
            super().subscribe(link)  # With Messenger's fields, since a shorter list would replace them.
            return
        with suppress(SendError):  # A token that is too new is refused. A dead one fails the next call.
            self._refresh_token(link)
        self.call(link, "me/subscribed_apps", {}, subscribed_fields="messages,messaging_postbacks")

    def message(self, part: Part) -> dict[str, Any]:
        """Return a message whose buttons are quick replies, so that its echo has the text to know it by."""
        replies = [
            {"content_type": "text", "title": each.label, "payload": each.payload} for each in part.buttons
        ]
        return content_of(part) | ({"quick_replies": replies} if replies else {})

    def name_of(self, link: Link, customer: str) -> str:
        person = self.call(link, customer, fields="name,username") if customer.isdecimal() else {}
        return str(person.get("name") or person.get("username") or "")

    def _refresh_token(self, link: Link) -> None:
        """Swap the token for one with 60 days to go, unless an operator has entered another meanwhile."""
        secrets, now = self.secrets_of(link), int(time.time())
        if now - int(secrets["refreshed_at"] or 0) <= REFRESH_SECONDS:
            return
        query = {"grant_type": "ig_refresh_token", "access_token": secrets["token"]}
        answer = self.request("GET", f"{self.host(link)}/refresh_access_token", params=query)
        if token := answer.get("access_token"):
            unchanged = Link.objects.filter(pk=link.pk, secret=link.secret)
            self.set_secrets(link, token=token, refreshed_at=str(now))
            unchanged.update(secret=link.secret)


def _is_through_page(link: Link) -> bool:
    return bool(link.settings.get("route") == "page")


CHANNEL = Instagram()
