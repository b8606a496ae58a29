"""Alerts to a Slack channel, through an incoming webhook."""

import json
import re
from html import escape

from console.alerts import destinations
from console.alerts.models import Destination
from console.alerts.personal import PersonalWay, http_failure
from console.alerts.way import asked_wait, post
from console.alerts.wording import Alert
from console.errors import Refusal
from console.models import User

# Only Slack's own host, or any member could call the private hosts that are listed for operators.
ADDRESS = re.compile(r"https://hooks\.slack\.com/services/[A-Za-z0-9/]+")


class Slack(PersonalWay):
    name = "slack"
    label = "Slack"

    def transmit(self, destination: Destination, alert: Alert) -> None:
        text = "\n".join(f"<{line.url}|{escape(line.text, quote=False)}>" for line in alert.lines)
        body = json.dumps({"text": text, "unfurl_links": False}).encode()
        answer = post(destination.address, body, {"Content-Type": "application/json"})
        if answer.status_code != 200:
            raise http_failure("Slack", answer.status_code, asked_wait(answer))


def add(user: User, url: str, name: str) -> Destination:
    if not ADDRESS.fullmatch(url):
        raise Refusal("Copy the whole address from Slack. It begins with https://hooks.slack.com/services/.")
    return destinations.add(user, Slack.name, url, name)


WAY = Slack()
