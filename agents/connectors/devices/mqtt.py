"""Sends commands to devices through an MQTT 5 broker.

Its topics and payloads are a public format, which the manual defines.
"""

import json
import math
import ssl
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING
from uuid import UUID, uuid4

from django import forms
from django.core.validators import RegexValidator
from django.utils.translation import gettext_lazy as _
from pydantic import ValidationError

from agents.connectors import health
from agents.connectors.devices.base import CommandState, DeviceAnswer, DeviceConnector
from agents.connectors.devices.owners import DEVICE_ID, ID_RULE, OwnersField
from agents.connectors.errors import Broken, NotFound, Rejected, UnknownOutcomeError, Unreachable
from agents.connectors.fields import ONE_LINE, SecretField
from console import outbound
from console.text import N_

if TYPE_CHECKING:
    from agents.connectors.devices.mqtt_session import Session

ANSWER_SECONDS = 15.0  # A command that has not reached its device by then expires.
STATUS_SECONDS = 4.0
CONNECT_SECONDS = 5.0
STATUS = "status"
TEST_DEVICE = "_test"  # The connection test publishes here. No device's id begins with an underscore.


class MqttForm(forms.Form):
    host = forms.CharField(
        label=_("Broker's host"),
        max_length=253,
        help_text=_("When it, the port or TLS changes, enter the password and the list of owners again."),
        validators=[
            RegexValidator(
                r"\A(?:[A-Za-z0-9][A-Za-z0-9._-]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*)\Z",
                _("Write only its name or address, such as mqtt.example.com."),
            )
        ],
    )
    port = forms.IntegerField(
        label=_("Port"), min_value=1, max_value=65535, initial=8883, help_text=_("Usually 1883 without TLS.")
    )
    tls = forms.BooleanField(label=_("Use TLS"), required=False, initial=True)
    authority = forms.CharField(
        label=_("Certificate authority"),
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 3, "class": "mono"}),
        help_text=_("In PEM form, if no public authority signed the broker's certificate."),
    )
    username = forms.CharField(label=_("Username"), required=False, max_length=200, validators=[ONE_LINE])
    password = SecretField(label=_("Password"), required=False, validators=[ONE_LINE])
    topic = forms.CharField(
        label=_("Topic prefix"),
        max_length=200,
        initial="keepword/devices",
        validators=[
            RegexValidator(
                r"(?a)\A[\w.-]+(?:/[\w.-]+)*\Z", _("Use letters, digits, dots, - and _, with / between.")
            )
        ],
        help_text=_("A device listens on {prefix}/{its id}/commands."),
    )
    owners = OwnersField()
    customers_confirm = forms.BooleanField(
        label=_("Customers confirm each reset_device"),
        required=False,
        initial=True,
        help_text=_(
            "Whatever the policy says, as a reset may wipe its settings. For speakers, policy decides."
        ),
    )

    def clean_authority(self) -> str:
        pem: str = self.cleaned_data["authority"]
        if "PRIVATE KEY" in pem:
            raise forms.ValidationError(_("This holds a private key. Paste only the certificate."))
        try:
            _tls_context(pem)
        except (ssl.SSLError, TypeError, ValueError):
            raise forms.ValidationError(_("Paste it whole, from -----BEGIN CERTIFICATE----- on.")) from None
        return pem


class Mqtt(DeviceConnector):
    kind = "mqtt"
    label = "MQTT"
    icon = "speaker"
    about = N_("Resets speakers and devices through your MQTT 5 broker. Only a device's own answer counts.")
    form = MqttForm

    @property
    def address(self) -> str:
        scheme = "mqtts" if self.settings.get("tls") else "mqtt"
        return f"{scheme}://{self.settings.get('host', '')}:{self.settings.get('port', '')}"

    @property
    def account(self) -> str:
        return f"{self.address}/{self.settings.get('topic', '')}"

    def test(self) -> str:
        with self._session(STATUS_SECONDS) as session:
            self._send(session, TEST_DEVICE, STATUS, uuid4(), STATUS_SECONDS)
        count = len(self.owners)
        listed = N_(
            "1 device is listed for customers."
            if count == 1
            else f"{count:,} devices are listed for customers."
        )
        return N_(f"The broker let Keepword sign in, subscribe and publish. No device was asked. {listed}")

    def command(self, device: str, name: str, command_id: UUID) -> DeviceAnswer:
        return self._request(device, name, command_id, ANSWER_SECONDS)

    def command_status(self, device: str, command_id: UUID) -> DeviceAnswer:
        return self._request(device, STATUS, command_id, STATUS_SECONDS)

    def _request(self, device: str, name: str, command_id: UUID, seconds: float) -> DeviceAnswer:
        if not DEVICE_ID.fullmatch(device):
            raise Rejected(f"A device's id has {ID_RULE}.")
        answer = None
        with health.tracking(self), self._session(seconds) as session:
            if not self._send(session, device, name, command_id, seconds):
                raise NotFound(f"{device} is offline, so nothing was done. Check its power and its network.")
            for answer in answers_in(session.replies(), device, command_id):
                if answer.result is not CommandState.ACCEPTED or name == STATUS:
                    break
        # Raised outside `tracking`, since one silent device is not the connection's fault.
        if answer is None:
            raise UnknownOutcomeError(f"{device} did not answer within {seconds:g} seconds.")
        return answer.model_copy(update={"message": self.scrub(answer.message)})

    def _send(self, session: "Session", device: str, name: str, command_id: UUID, seconds: float) -> bool:
        payload = json.dumps({"id": str(command_id), "device": device, "command": name}).encode()
        base = f"{self.settings['topic']}/{device}"
        return session.request(f"{base}/commands", payload, f"{base}/replies", math.ceil(seconds))

    @contextmanager
    def _session(self, seconds: float) -> Iterator["Session"]:
        from agents.connectors.devices.mqtt_session import Session

        tls = _tls_context(self.settings["authority"]) if self.settings["tls"] else None
        try:
            sock = outbound.connect(self.settings["host"], self.settings["port"], CONNECT_SECONDS, tls=tls)
        except outbound.PrivateAddress as private:
            raise Broken(str(private)) from None
        except ssl.SSLCertVerificationError:
            raise Broken(
                "The broker's certificate could not be verified. Check the host and the authority."
            ) from None
        except OSError:
            raise Unreachable("The broker could not be reached. Check its host, its port and TLS.") from None
        with closing(Session(sock, seconds)) as session:
            session.sign_in(self.settings["username"], self.credentials.get("password", ""))
            yield session


def answers_in(payloads: Iterable[bytes], device: str, command_id: UUID) -> Iterator[DeviceAnswer]:
    """Yield this device's answers to this command, skipping any other payload."""
    for payload in payloads:
        with suppress(ValidationError):
            answer = DeviceAnswer.model_validate_json(payload)
            if (answer.device, answer.id) == (device, command_id):
                yield answer


def _tls_context(authority: str) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=authority) if authority else outbound.default_tls_context()


CONNECTOR = Mqtt
