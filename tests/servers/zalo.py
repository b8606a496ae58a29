"""A stand-in for Zalo's Official Account API and its OAuth, with refresh tokens that work once."""

import json
import re
import time
from base64 import urlsafe_b64encode
from hashlib import sha256
from secrets import token_urlsafe
from urllib.parse import parse_qsl, urlsplit

from tests.servers.messaging import THROTTLE, Hangup, MessagingService, Refused, Sent, photograph

APP, OA, APP_SECRET, OA_SECRET = "4100000000000000001", "579745863508352884", "zalo-app-secret", "zalo-oa-key"
HOUR, MAX_PICTURE = 3600, 2**20
PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8")


def refused(code, message="Refused"):
    return Refused(200, {"error": code, "message": message})


class ZaloServer(MessagingService):
    kind, setting = "zalo", "ZALO_URL"
    form = {"app_id": APP, "app_secret": APP_SECRET, "oa_secret": OA_SECRET}
    wrong_form = {**form, "app_id": "4100000000000000002", "app_secret": "not-the-app-secret"}
    has_own_app = True

    def __init__(self):
        super().__init__()
        self.codes, self.uploads, self.history = {}, {}, []
        self.files = {"/photo.jpg": photograph()}
        self.access = self.refresh = None
        self.refreshes, self.charged, self.lifetime = 0, 0, 25 * HOUR
        self.while_granting = lambda: None
        self.loses_tokens, self.echoes, self.error = False, True, 0

    def authorize(self, browser, page):
        browser.get(self.allow(browser.get(f"{page}authorize")["Location"]))

    def revoke(self):
        self.access = self.refresh = None

    def allow(self, url):
        """Plays the admin who allows access on the permission page, and returns where they are sent."""
        assert url.startswith(f"{self.url}/v4/oa/permission?")
        back = urlsplit(self._way_back(dict(parse_qsl(urlsplit(url).query))))
        return f"{back.path}?{back.query}"

    def _way_back(self, query):
        code = token_urlsafe()
        self.codes[code] = (query["app_id"], query["code_challenge"])
        return f"{query['redirect_uri']}?oa_id={OA}&code={code}&state={query['state']}"

    def answer(self, request):
        if request.path in self.files:
            return self.files[request.path]
        if request.path == "/v4/oa/permission":
            return f'<!DOCTYPE html><a href="{self._way_back(request.query)}">Allow</a>'.encode()
        if (request.method, request.path) == ("POST", "/v4/oa/access_token"):
            return self._tokens(request)
        if not self.access or request.headers["access_token"] != self.access:
            raise refused(-216, "Access token is invalid")
        return {"error": 0, "message": "Success", "data": self._data(request)}

    def _tokens(self, request):
        fields = request.fields
        if (fields["app_id"], request.headers["secret_key"]) != (APP, APP_SECRET):
            raise refused(-14004, "Invalid secret key")
        if fields["grant_type"] == "refresh_token":
            if fields["refresh_token"] != self.refresh:
                raise refused(-14014, "Invalid refresh token")
            self.refreshes += 1
        else:
            verifier = fields["code_verifier"]
            challenge = urlsafe_b64encode(sha256(verifier.encode()).digest()).decode().rstrip("=")
            is_right = self.codes.pop(fields["code"], None) == (APP, challenge)
            if not (is_right and re.fullmatch("[A-Za-z0-9]{43}", verifier)):
                raise refused(-14019, "Invalid code")
        access, refresh = self.access, self.refresh = token_urlsafe(), token_urlsafe()
        self.while_granting()
        if self.loses_tokens:
            raise Hangup
        return {"access_token": access, "refresh_token": refresh, "expires_in": str(self.lifetime)}

    def _data(self, request):
        asked = json.loads(request.query.get("data", "{}"))
        match request.method, request.path:
            case "GET", "/v2.0/oa/getoa":
                return {"oa_id": OA, "name": "Tea House OA"}
            case "GET", "/v3.0/oa/user/detail":
                return {"user_id": asked["user_id"], "display_name": "Ann"}
            case "GET", "/v2.0/oa/conversation" if asked["count"] <= 10:
                theirs = [each for customer, each in self.history if customer == str(asked["user_id"])]
                return theirs[::-1][asked["offset"] :][: asked["count"]]
            case "POST", "/v2.0/oa/upload/image":
                self.uploads[id := token_urlsafe()] = self._checked(request.fields["file"])
                return {"attachment_id": id}
            case "POST", "/v3.0/oa/message/cs":
                return {"message_id": self.accept(self._read(request.fields), request)}
        raise refused(-201, "Invalid parameters")

    def _read(self, fields):
        customer, message = fields["recipient"]["user_id"], fields["message"]
        template = message.get("attachment", {}).get("payload", {})
        buttons, elements = template.get("buttons", []), template.get("elements", [])
        if self.error or customer not in self.wrote_at:
            raise refused(self.error or -213)
        if (silence := time.time() - self.wrote_at[customer]) > 7 * 24 * HOUR:
            raise refused(-230, "User has not interacted with the OA in the past 7 days")
        if not 0 < len(message["text"]) <= 2000 or len(buttons) > 4 or len(elements) > 1:
            raise refused(-210, "Parameter exceeds the limit")
        pictures = [each.get("url") or self.uploads[each["attachment_id"]] for each in elements]
        for url in (each.get("url", "") for each in elements):
            if url.startswith(self.url):  # No other host is asked.
                self._checked(self.files.get(urlsplit(url).path, b""))
        self.charged += silence > 48 * HOUR
        return Sent(customer, message["text"], {each["title"]: each["payload"] for each in buttons}, pictures)

    def _checked(self, picture):
        if len(picture) > MAX_PICTURE or not picture.startswith(PICTURE_STARTS):
            raise refused(-201, "The image is invalid")
        return picture

    def refusal(self, fault):
        return refused(-32 if fault == THROTTLE else -213)

    def reports_of(self, sent, request):
        name = "oa_send_image" if sent.pictures else "oa_send_text"
        echo = self._event(name, sent.customer, time.time(), text=sent.text, msg_id=sent.id)
        return [echo] * self.echoes

    def message(self, customer, text, at):
        return self._event("user_send_text", customer, at, text=text)

    def press(self, customer, payload, at):
        return self.message(customer, payload, at)

    def attachment(self, customer, kind, at):
        kind = {"photo": "image", "voice": "audio"}.get(kind, kind)
        attached = [{"type": kind, "payload": {"url": f"{self.url}/photo.jpg"}}]
        return self._event(f"user_send_{kind}", customer, at, attachments=attached)

    def owners_reply(self, customer, text, at):
        event = self._event("oa_send_text", customer, at, text=text)
        event["sender"]["admin_id"] = "77"
        return event

    def withdrawal(self, customer):
        stamp = str(int(time.time() * 1000))
        return {
            "app_id": APP,
            "event_name": "user_withdraw",
            "oa_id": OA,
            "user_id": customer,
            "timestamp": stamp,
        }

    def _event(self, name, customer, at, **content):
        message, is_ours = {"msg_id": str(next(self.ids)), **content}, name.startswith("oa_")
        entry = {"message_id": message["msg_id"], "src": int(not is_ours), "time": int(at * 1000)}
        self.history.append((customer, {**entry, "message": content.get("text")}))
        sender, recipient = (OA, customer) if is_ours else (customer, OA)
        return {
            "app_id": APP,
            "event_name": name,
            "timestamp": str(entry["time"]),
            "user_id_by_app": f"9{customer}",
            "sender": {"id": sender},
            "recipient": {"id": recipient},
            "message": message,
        }

    def signed(self, payload):
        payload = {"timestamp": "1700000000000", **payload}
        body = json.dumps(payload, ensure_ascii=False)
        mac = sha256(f"{APP}{body}{payload['timestamp']}{OA_SECRET}".encode()).hexdigest()
        return body.encode(), {"X-ZEvent-Signature": f"mac={mac}"}


SERVER = ZaloServer
