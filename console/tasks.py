"""Emails password links. That is a task, because a request's timing would show who has an account."""

from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.core.mail import get_connection, send_mail
from django.utils import translation
from django.utils.translation import gettext as _

from console.celery import app
from console.members import reset_link
from console.models import User


@app.task(autoretry_for=(OSError,), retry_backoff=10)
def email_reset_link(email: str, browser_language: str = "en") -> None:
    user = User.objects.filter(email=email.lower()).first()
    if user is None:
        return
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
    with translation.override(user.language or browser_language):
        subject = _("Reset your Keepword password")
        text = _(
            "Choose a new Keepword password here, within a day:\n\n%(link)s\n\n"
            "If you did not ask for this, ignore it. Your password stays as it is."
        )
    send_mail(subject, text % {"link": reset_link(user)}, None, [user.email], connection=server)
