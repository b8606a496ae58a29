"""A stand-in for WhatsApp's Cloud API. Ann withholds her phone number, and Bob has no user id."""

import re
import time

from tests.servers.messaging import THROTTLE, Sent, photograph
from tests.servers.meta import DAY, GraphServer, refused, require

BUSINESS, MEDIA = "7001", "6001"


class WhatsAppServer(GraphServer):
    kind = "whatsapp"
    form = GraphServer.form | {"number_id": GraphServer.account, "business_id": BUSINESS}
    ANN, BOB = "VN.13491208655302741918", "84901234567"

    def __init__(self):
        super().__init__()
        self.media_url, self.received, self.failures = f"{self.url}/attachments", set(), []

    def answer(self, request):
        if request.path == "/attachments":
            return self.token_in(request) and photograph()
        return super().answer(request)

    def graph(self, account, path, request):
        fields = request.fields
        if (request.method, path) == ("GET", account):
            return {"id": account, "display_phone_number": "+84 28 3822 0000"}
        if (request.method, path) == ("GET", MEDIA):
            return {"url": self.media_url, "mime_type": "image/jpeg"}
        if (request.method, path) == ("POST", f"{BUSINESS}/subscribed_apps"):
            self.subscribed[account] = ["messages"]
            return {"success": True}
        if (request.method, path) != ("POST", f"{account}/messages"):
            raise refused(100, "Object does not exist, or cannot be loaded due to missing permissions", 33)
        require(fields["messaging_product"] == "whatsapp", "messaging_product")
        if "typing_indicator" in fields:
            require(fields["status"] == "read" and fields["message_id"] in self.received, "message_id")
            self.typing.append(fields["message_id"])
            return {"success": True}
        sent = self._read(fields)
        if self.failures or self.silence_of(sent.customer) > DAY:  # It is accepted, and fails later.
            errors = [{"code": self.failures.pop(0) if self.failures else 131047, "title": "Failed"}]
            self.reports += [self.status(sent, request, "failed", errors=errors), self.status(sent, request)]
            return {"messages": [{"id": sent.id}]}
        return {"messages": [{"id": self.accept(sent, request)}]}

    def _read(self, fields):
        customer, content = fields.get("to") or fields["recipient"], fields[fields["type"]]
        require(customer.isdecimal() == ("to" in fields), "to is a phone number, and recipient a user id")
        require(len(fields.get("biz_opaque_callback_data", "")) <= 512, "biz_opaque_callback_data")
        sent = Sent(customer, id=f"wamid.{customer}.{next(self.ids)}")
        if fields["type"] == "text":
            sent.text = content["body"]
        elif fields["type"] == "image":
            require(not content["link"].endswith(".webp"), "JPEG or PNG")
            sent.text, sent.pictures = content["caption"], [content["link"]]
        else:
            replies = [each["reply"] for each in content["action"]["buttons"]]
            sent.text, sent.buttons = content["body"]["text"], {each["title"]: each["id"] for each in replies}
            require(len(sent.buttons) == len(replies) <= 3 and max(map(len, sent.buttons)) <= 20, "buttons")
        require(0 < len(sent.text) <= (4096 if fields["type"] == "text" else 1024), "length of text")
        sent.text = re.sub(r"(?<!\*)\*([^*\n]+)\*(?!\*)", r"\1", sent.text)
        return sent

    def refusal(self, fault):
        return refused(130429, "Rate limit hit") if fault == THROTTLE else refused(131026, "Undeliverable")

    def reports_of(self, sent, request):
        return [self.status(sent, request, each) for each in ("sent", "read")]

    def status(self, sent, request, status="sent", **more):
        who = {"recipient_id" if sent.customer.isdecimal() else "recipient_user_id": sent.customer}
        more |= {name: request.fields[name] for name in request.fields.keys() & {"biz_opaque_callback_data"}}
        item = {"id": sent.id, "status": status, "timestamp": str(int(time.time())), **who, **more}
        return self.change(statuses=[item])

    def message(self, customer, text, at):
        return self.item(customer, at, "text", {"body": text})

    def attachment(self, customer, kind, at):
        return self.item(customer, at, {"photo": "image", "voice": "audio"}.get(kind, kind), {"id": MEDIA})

    def press(self, customer, payload, at):
        reply = {"type": "button_reply", "button_reply": {"id": payload, "title": "Yes"}}
        return self.item(customer, at, "interactive", reply)

    def owners_reply(self, customer, text, at):
        echo = {"to" if customer.isdecimal() else "to_user_id": customer, "text": {"body": text}}
        echo |= {"id": f"wamid.{next(self.ids)}", "timestamp": str(int(at)), "type": "text"}
        return self.change("smb_message_echoes", message_echoes=[echo])

    def item(self, customer, at, kind, content):
        sender, contact = ("from", "wa_id") if customer.isdecimal() else ("from_user_id", "user_id")
        self.received.add(id := f"wamid.{customer}.{next(self.ids)}")
        message = {"id": id, sender: customer, "timestamp": str(int(at)), "type": kind, kind: content}
        return self.change(contacts=[{"profile": {"name": "Ann Lê"}, contact: customer}], messages=[message])

    def change(self, field="messages", **value):
        value |= {"messaging_product": "whatsapp", "metadata": {"phone_number_id": self.account}}
        entry = {"id": BUSINESS, "changes": [{"field": field, "value": value}]}
        return {"object": "whatsapp_business_account", "entry": [entry]}


SERVER = WhatsAppServer
