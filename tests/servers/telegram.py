"""A stand-in for Telegram's Bot API, with its limits on text, markup and buttons."""

import json
import time
from xml.etree import ElementTree

from tests.servers.messaging import THROTTLE, MessagingService, Refused, Sent, photograph

TOKEN = "7000001:tea-bot-secret"
TAGS = {"message", "b", "i", "s", "a", "code", "pre"}


def refused(code, description, **parameters):
    return Refused(
        code, {"ok": False, "error_code": code, "description": description, "parameters": parameters}
    )


class TelegramServer(MessagingService):
    kind, setting = "telegram", "TELEGRAM_URL"
    form, wrong_form = {"token": TOKEN, "webhook": "on"}, {"token": "7000001:wrong", "webhook": "on"}

    def __init__(self):
        super().__init__()
        self.webhook, self.updates, self.answered = {}, [], []

    def answer(self, request):
        if request.path == f"/file/bot{TOKEN}/photos/large.jpg":
            return photograph()
        if not request.path.startswith(f"/bot{TOKEN}/"):
            raise refused(401, "Unauthorized")
        return {"ok": True, "result": self._result(request.path.rpartition("/")[2], request)}

    def _result(self, method, request):
        fields = request.fields
        match method:
            case "getMe":
                return {"id": 7000001, "is_bot": True, "username": "tea_bot"}
            case "setWebhook" | "deleteWebhook":
                self.webhook = fields
            case "getUpdates":
                return self._updates(fields)
            case "getFile":
                return {"file_path": f"photos/{fields['file_id']}.jpg"}
            case "answerCallbackQuery":
                self.answered.append(fields["callback_query_id"])
            case "sendMessage" | "sendPhoto":
                return {"message_id": int(self.accept(self._read(fields), request))}
            case _ if method != "sendChatAction":
                raise refused(404, "Not Found")
        return True

    def _updates(self, fields):
        if self.webhook:
            raise refused(409, "Conflict: can't use getUpdates method while webhook is active")
        while self.updates and self.updates[0]["update_id"] < fields.get("offset", 0):
            self.updates.pop(0)
        time.sleep(0 if self.updates else 0.05)
        return self.updates[:100]

    def _read(self, fields):
        if fields["chat_id"] not in self.wrote_at:
            raise refused(400, "Bad Request: chat not found")
        try:
            tree = ElementTree.fromstring(f"<message>{fields.get('text', fields.get('caption'))}</message>")
        except ElementTree.ParseError:
            tree = None
        if tree is None or {each.tag for each in tree.iter()} - TAGS:
            raise refused(400, "Bad Request: can't parse entities")
        text, keyboard = "".join(tree.itertext()), fields.get("reply_markup", {})
        if not 0 < len(text.encode("utf-16-le")) // 2 <= (1024 if "photo" in fields else 4096):
            raise refused(400, "Bad Request: message is too long")
        keyboard = json.loads(keyboard) if isinstance(keyboard, str) else keyboard
        keys = [key for row in keyboard.get("inline_keyboard", []) for key in row]
        if any(
            len(key.get("callback_data", "").encode()) > 64 or "//localhost" in key.get("url", "")
            for key in keys
        ):
            raise refused(400, "Bad Request: BUTTON_DATA_INVALID")
        return Sent(
            fields["chat_id"],
            text,
            {key["text"]: key["callback_data"] for key in keys if "callback_data" in key},
            [fields["photo"]] if "photo" in fields else [],
            [key["url"] for key in keys if "url" in key],
        )

    def refusal(self, fault):
        if fault == THROTTLE:
            return refused(429, "Too Many Requests: retry after 1", retry_after=1)
        return refused(403, "Forbidden: bot was blocked by the user")

    def message(self, customer, text, at):
        return self._update(customer, at, text=text)

    def attachment(self, customer, kind, at):
        sizes = [
            {"file_id": "small", "width": 90, "height": 67},
            {"file_id": "large", "width": 800, "height": 600},
        ]
        return self._update(customer, at, **{kind: sizes if kind == "photo" else {"file_id": kind}})

    def press(self, customer, payload, at):
        query = {"id": str(next(self.ids)), "from": {"id": int(customer)}, "data": payload}
        return {"update_id": next(self.ids), "callback_query": query}

    def _update(self, customer, at, **content):
        who = {
            "from": {"id": int(customer), "first_name": "Ann"},
            "chat": {"id": int(customer), "type": "private"},
        }
        return {
            "update_id": next(self.ids),
            "message": {"message_id": next(self.ids), "date": int(at), **who, **content},
        }

    def signed(self, payload):
        return json.dumps(payload).encode(), {"X-Telegram-Bot-Api-Secret-Token": self.webhook["secret_token"]}

    def post(self, payload):
        if self.webhook:
            return super().post(payload)
        self.updates.append(payload)
        return 200


SERVER = TelegramServer
