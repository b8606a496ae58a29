"""Emails password links. That is a task, because a request's timing would show who has an account."""

from django.utils import translation
from django.utils.translation import gettext as _

from console.celery import app
from console.mail import DEMO_DOMAIN, send_email
from console.members import reset_link
from console.models import User


@app.task(autoretry_for=(OSError,), retry_backoff=10)
def email_reset_link(email: str, browser_language: str = "en") -> None:
    user = User.objects.filter(email=email.lower()).first()
    if user is None or user.email.endswith(DEMO_DOMAIN):
        return
    with translation.override(user.language or browser_language):
        subject = _("Reset your Keepword password")
        text = _(
            "Choose a new Keepword password here, within a day:\n\n%(link)s\n\n"
            "If you did not ask for this, ignore it. Your password stays as it is."
        )
    send_email(user.email, subject, text % {"link": reset_link(user)})
