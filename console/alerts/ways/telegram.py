"""Alerts to a person's chat with the installation's Telegram bot."""

from console.alerts import telegram_bot
from console.alerts.models import Destination
from console.alerts.personal import PersonalWay
from console.alerts.wording import Alert


class Telegram(PersonalWay):
    name = telegram_bot.WAY
    label = "Telegram"

    def transmit(self, destination: Destination, alert: Alert) -> None:
        chat, no_preview = int(destination.address), {"is_disabled": True}
        telegram_bot.call("sendMessage", chat_id=chat, text=alert.text, link_preview_options=no_preview)


WAY = Telegram()
