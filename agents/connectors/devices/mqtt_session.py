"""One short MQTT 5 session, run on the caller's thread. It never reconnects, so nothing is sent twice."""

import secrets
import socket
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from agents.connectors.errors import Broken, Rejected, UnknownOutcomeError, Unreachable
from console.text import N_

MAX_PACKET = 8192
MAX_SESSION_BYTES = 1024 * 1024  # A broker may ignore the limit on packets.
NO_SUBSCRIBERS = 0x10
# Reason codes that need an operator. Others, such as "busy" or "over quota", may be temporary.
NOT_PERMITTED = (0x84, 0x85, 0x86, 0x87, 0x8A, 0x8C, 0x8F, 0x90)


class Session:
    """An MQTT session over a socket that is already connected. Everything it does ends within `seconds`."""

    def __init__(self, sock: socket.socket, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        self._acks: deque[ReasonCode] = deque()
        self._messages: deque[MQTTMessage] = deque()
        self._correlation = secrets.token_bytes(16)
        self._client = client = _Client(sock)
        client.on_connect = lambda _, __, ___, reason, ____: self._acks.append(reason)
        client.on_subscribe = lambda _, __, ___, reasons, ____: self._acks.extend(reasons[:1])
        client.on_publish = lambda _, __, ___, reason, ____: self._acks.append(reason)
        client.on_message = lambda _, __, message: self._messages.append(message)

    def sign_in(self, username: str, password: str) -> None:
        if username:
            self._client.username_pw_set(username, password or None)
        properties = _properties(PacketTypes.CONNECT, MaximumPacketSize=MAX_PACKET)
        self._client.connect("-", clean_start=True, properties=properties)
        self._wait_for_ack(
            N_("the sign-in"), Unreachable, N_("Check the username and password, and that it speaks MQTT 5")
        )

    def request(self, topic: str, payload: bytes, replies: str, expiry: int) -> bool:
        """Publish a request, and subscribe to its replies.

        Returns False if the broker says that nobody is subscribed. True does not prove that it was received.
        """
        reply_topic = f"{replies}/{secrets.token_hex(8)}"
        options = SubscribeOptions(qos=1, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND)
        self._client.subscribe(reply_topic, options=options)
        self._wait_for_ack(N_("the subscription"), Unreachable, N_(f"Let this user read {replies}/#"))
        properties = _properties(
            PacketTypes.PUBLISH,
            ResponseTopic=reply_topic,
            CorrelationData=self._correlation,
            MessageExpiryInterval=expiry,
        )
        self._client.publish(topic, payload, qos=1, retain=False, properties=properties)
        reason = self._wait_for_ack(
            N_("the message"), UnknownOutcomeError, N_(f"Let this user write to {topic}")
        )
        return reason != NO_SUBSCRIBERS

    def replies(self) -> Iterator[bytes]:
        """Yield the replies with the request's correlation data, until time is up or the broker hangs up."""
        while self._wait_for(self._messages):
            message = self._messages.popleft()
            if getattr(message.properties, "CorrelationData", None) == self._correlation:
                yield bytes(message.payload)

    def close(self) -> None:
        self._client.hang_up()

    def _wait_for_ack(self, what: str, timeout_error: Callable[[str], Exception], advice: str) -> int:
        """Wait for the broker's next acknowledgement, and return its reason code or raise."""
        if not self._wait_for(self._acks):
            raise timeout_error(
                N_(f"The broker did not acknowledge {what}. Check its port, and whether it uses TLS.")
            )
        reason = self._acks.popleft()
        if reason.value in NOT_PERMITTED:
            raise Broken(f"The broker refused {what} ({reason}). {advice}.")
        if reason.is_failure:
            raise Rejected(f"The broker refused {what} ({reason}). Try later.")
        return int(reason.value)

    def _wait_for(self, arrivals: deque[Any]) -> bool:
        while not arrivals and (left := self._deadline - time.monotonic()) > 0:
            try:
                if self._client.loop(min(left, 1)) != MQTTErrorCode.MQTT_ERR_SUCCESS:
                    break
            except Exception:  # Paho raises many kinds of error on bytes that are not MQTT.
                break
        return bool(arrivals)


class _Client(Client):
    """A Paho client on our own socket. Paho itself would resolve the host again, and obey proxy variables."""

    def __init__(self, sock: socket.socket) -> None:
        self._socket, self._received = sock, 0
        name = f"keepword{secrets.token_hex(7)}"
        super().__init__(CallbackAPIVersion.VERSION2, name, protocol=MQTTv5, reconnect_on_failure=False)

    def hang_up(self) -> None:
        self.disconnect()
        self._reset_sockets()  # Paho would leave its internal socket pair to the garbage collector.
        self._socket.close()

    def _create_socket(self) -> socket.socket:
        return self._socket

    def _sock_recv(self, bufsize: int) -> bytes:
        if self._received + bufsize > MAX_SESSION_BYTES:
            raise ConnectionError("The broker sent too much")
        data = super()._sock_recv(bufsize)
        self._received += len(data)
        return data


def _properties(packet: int, **values: object) -> Properties:
    properties = Properties(packet)  # type: ignore[no-untyped-call]
    for name, value in values.items():
        setattr(properties, name, value)
    return properties
