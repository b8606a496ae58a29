"""Alerts as a browser's notifications, through its push service (RFC 8030)."""

import json
import re

from django.db import transaction
from django.utils.translation import gettext_lazy

from console.alerts import destinations
from console.alerts.models import Destination
from console.alerts.personal import PersonalWay, http_failure
from console.alerts.way import SendFailed, asked_wait, post
from console.alerts.wording import Alert
from console.errors import Refusal
from console.models import User
from console.text import N_

# Only browsers' own services, or any member could call the private hosts that are listed for operators.
ENDPOINT = re.compile(
    r"(https://(?:fcm\.googleapis|jmt17\.google|[a-z0-9.-]+\.(?:push\.services\.mozilla|push\.apple|notify\.windows))"
    r"\.com)/[!-~]+"
)
KEPT_SECONDS = 24 * 3600  # For a device that is off.
MAX_LINES = 4  # With the longest shop names, they fit one record.


class Push(PersonalWay):
    name = "push"
    label = gettext_lazy("Browser")

    def transmit(self, destination: Destination, alert: Alert) -> None:
        from console.alerts import web_push  # Every process loads this file, and few need the cryptography.

        endpoint, browser_key, secret = destination.address.split()
        others = "\n".join(line.text for line in alert.lines[1:MAX_LINES])
        shown = {"title": alert.lines[0].text, "body": others, "url": alert.lines[0].url}
        body = web_push.encrypt(json.dumps(shown, ensure_ascii=False).encode(), browser_key, secret)
        headers = {
            "Authorization": web_push.authorization(endpoint),
            "Content-Encoding": "aes128gcm",
            "Content-Type": "application/octet-stream",
            "TTL": str(KEPT_SECONDS),
            "Urgency": "high",
        }
        answer = post(endpoint, body, headers)
        if answer.status_code in (404, 410):
            Destination.objects.filter(pk=destination.pk).delete()
            raise SendFailed(
                N_("That browser no longer takes notifications, so it was removed."), is_final=True
            )
        if not answer.is_success:
            raise http_failure(endpoint.split("/")[2], answer.status_code, asked_wait(answer))


@transaction.atomic
def add(user: User, endpoint: str, browser_key: str, secret: str, name: str) -> Destination:
    """Store a browser's subscription. Whoever used that browser before gets no more alerts in it."""
    from console.alerts import web_push

    if not ENDPOINT.fullmatch(endpoint):
        raise Refusal(
            "Keepword does not know this browser’s push service. Use Chrome, Edge, Firefox or Safari."
        )
    try:
        web_push.encrypt(b"", browser_key, secret)
    except ValueError:
        raise Refusal("The browser’s keys are not valid. Reload the page and try again.") from None
    added = destinations.add(user, Push.name, f"{endpoint} {browser_key} {secret}", name)
    Destination.objects.filter(way=Push.name, digest=added.digest).exclude(user=user).delete()
    return added


WAY = Push()
