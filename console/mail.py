"""Sends email through the server in KEEPWORD_EMAIL_URL."""

from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.core.mail import EmailMessage, get_connection

DEMO_DOMAIN = "@demo.test"  # The demo's users have no mailbox.


def send_email(to: str, subject: str, text: str, *, message_id: str = "") -> None:
    """Send a plain message. Any failure, the server's refusal included, is an `OSError`."""
    url = urlsplit(settings.EMAIL_URL)
    server = get_connection(
        "django.core.mail.backends.smtp.EmailBackend",
        host=url.hostname,
        port=url.port or (465 if url.scheme == "smtps" else 587),
        username=unquote(url.username or ""),
        password=unquote(url.password or ""),
        use_ssl=url.scheme == "smtps",
        use_tls=url.scheme == "smtp" and bool(url.username),  # Never send a password in the clear.
        timeout=20,
    )
    headers = {"Auto-Submitted": "auto-generated"} | ({"Message-ID": message_id} if message_id else {})
    EmailMessage(subject, text, to=[to], headers=headers, connection=server).send()
