"""Stand-ins for Slack's incoming webhooks, the part of Telegram that alerts use, and a push service.

Each keeps what a person would read in `shown`, and answers with each of `refusals` before it takes more.
"""

import json
import os
import re
import time
from html import unescape

import http_ece
import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

from tests.servers.loopback import Handler, Loopback


class Receiver(Loopback):
    def __init__(self):
        super().__init__(_Handler)
        self.shown, self.refusals = [], []


class _Handler(Handler):
    def do_POST(self):
        body, server = self.rfile.read(int(self.headers["Content-Length"])), self.server
        refused = server.refusals and server.refusals.pop(0)
        status, text = server.refuse(refused) if refused else server.take(self.path, self.headers, body)
        self.send_response(status)
        if status == 429 and not isinstance(server, AlertsBot):
            self.send_header("Retry-After", "90")
        self.end_headers()
        self.wfile.write(text.encode())


class Slack(Receiver):
    path = "/services/T1/B1/SECRET"

    def refuse(self, status):
        return status, "action_prohibited"

    def take(self, path, headers, body):
        if path != self.path:
            return 404, "no_service"
        if not (text := json.loads(body).get("text")):
            return 400, "no_text"
        linked = re.sub(r"<(http[^|<>]+)\|([^<>]*)>", r"\2 \1", text)
        self.shown.append(unescape(re.sub(r"<!\w+>", "(everyone is pinged)", linked)))
        return 200, "ok"


class AlertsBot(Receiver):
    token = "42:SECRET"

    def __init__(self):
        super().__init__()
        self.username, self.webhook, self.updates, self.chats = "shop_alerts_bot", "", [], set()

    def press_start(self, link, chat=7, kind="private"):
        code = re.fullmatch(rf"https://t\.me/{self.username}\?start=([\w-]{{1,64}})", link)[1]
        message = {"chat": {"id": chat, "type": kind, "first_name": "Lan"}, "text": f"/start {code}"}
        self.chats.add(chat)
        self.updates.append({"update_id": time.monotonic_ns(), "message": message})

    def refuse(self, status):
        more = {"parameters": {"retry_after": 90}} if status == 429 else {}
        return status, json.dumps({"ok": False, "error_code": status, "description": "Refused", **more})

    def take(self, path, headers, body):
        given = json.loads(body)
        match path.removeprefix(f"/bot{self.token}/"):
            case "getMe":
                result = {"id": 42, "is_bot": True, "username": self.username}
            case "getWebhookInfo":
                result = {"url": self.webhook}
            case "getUpdates" if self.webhook:
                return self.refuse(409)
            case "getUpdates":
                self.updates = [each for each in self.updates if each["update_id"] >= given.get("offset", 0)]
                result = self.updates[: given.get("limit", 100)]
            case "sendMessage":
                if given["chat_id"] not in self.chats or len(given["text"].encode("utf-16-le")) > 2 * 4096:
                    return self.refuse(400)
                self.shown.append(given["text"])
                result = {"message_id": len(self.shown)}
            case _:
                return self.refuse(401)
        return 200, json.dumps({"ok": True, "result": result})


class PushService(Receiver):
    """Is also the browser behind it, which decrypts what it is sent."""

    def subscribe(self, server_key):
        self.server_key, self.key, self.secret = (
            server_key,
            ec.generate_private_key(ec.SECP256R1()),
            os.urandom(16),
        )
        point = self.key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        keys = {"browser_key": urlsafe_base64_encode(point), "secret": urlsafe_base64_encode(self.secret)}
        return {"endpoint": f"{self.url}/push/SECRET", **keys}

    def refuse(self, status):
        return status, ""

    def take(self, path, headers, body):
        if len(body) > 4096:
            return 413, ""
        if not headers.get("TTL", "").isdigit() or headers["Content-Encoding"] != "aes128gcm":
            return 400, ""
        if not self._is_signed(headers.get("Authorization", "")):
            return 403, "BadJwtToken"
        shown = json.loads(http_ece.decrypt(body, private_key=self.key, auth_secret=self.secret))
        self.shown.append("{title}\n{body}\n{url}".format(**shown))
        return 201, ""

    def _is_signed(self, authorization):
        found = re.fullmatch(rf"vapid t=(\S+), ?k={self.server_key}", authorization)
        key = ec.EllipticCurvePublicKey.from_encoded_point(
            ec.SECP256R1(), urlsafe_base64_decode(self.server_key)
        )
        try:
            claims = jwt.decode(found[1] if found else "", key, ["ES256"], audience=self.url)
        except jwt.InvalidTokenError:
            return False
        return claims["exp"] <= time.time() + 24 * 3600 and claims["sub"].startswith(("mailto:", "https:"))
