"""Alerts by email, to the address with which a person signs in."""

from datetime import timedelta
from smtplib import SMTPAuthenticationError, SMTPDataError, SMTPRecipientsRefused, SMTPSenderRefused

from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from console.alerts.models import Destination
from console.alerts.personal import PersonalWay
from console.alerts.recipients import EMAIL
from console.alerts.way import SendFailed
from console.alerts.wording import Alert, choices_url
from console.database import release_connection
from console.mail import send_email
from console.text import N_


class Email(PersonalWay):
    name = EMAIL
    label = gettext_lazy("Email")
    gap = timedelta(minutes=5)

    def transmit(self, destination: Destination, alert: Alert) -> None:
        if not settings.EMAIL_URL:
            raise SendFailed(N_("Email is off until an admin sets KEEPWORD_EMAIL_URL."), is_final=True)
        to, footer = destination.user.email, _("Choose your alerts: %(link)s") % {"link": choices_url()}
        release_connection()
        try:
            send_email(to, alert.title, f"{alert.text}\n\n-- \n{footer}\n")
        except SMTPRecipientsRefused as error:
            raise _refused(next(iter(error.recipients.values()))[0]) from None
        except (SMTPAuthenticationError, SMTPDataError, SMTPSenderRefused) as error:
            raise _refused(error.smtp_code) from None
        except OSError:
            raise SendFailed(N_("The mail server could not be used. Check KEEPWORD_EMAIL_URL.")) from None


def _refused(code: int) -> SendFailed:
    return SendFailed(N_(f"The mail server refused the message with code {code}."), is_final=code >= 500)


WAY = Email()
