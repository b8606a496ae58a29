"""A stand-in for the Messenger Platform, with its limits on text, templates and the reply window."""

import time

from tests.servers.messaging import THROTTLE, Sent, photograph
from tests.servers.meta import DAY, GraphServer, refused, require

INBOX_APP = 263902037430900


class MessengerServer(GraphServer):
    kind, object = "messenger", "page"
    approves_human_agent = False

    def answer(self, request):
        if request.path == "/cdn/photo.jpg":
            require("Authorization" not in request.headers, "the token was sent for a public file")
            return photograph()
        return super().answer(request)

    def graph(self, account, path, request):
        fields = request.fields
        match request.method, path:
            case "GET", "me":
                return self.me(account, request)
            case "POST", "me/subscribed_apps":
                self.subscribed[account] = request.query["subscribed_fields"].split(",")
                return {"success": True}
            case "POST", "me/messages" if "sender_action" in fields:
                self.typing.append(fields["recipient"]["id"])
                return {"recipient_id": fields["recipient"]["id"]}
            case "POST", "me/messages":
                sent = self._read(fields)
                return {"recipient_id": sent.customer, "message_id": self.accept(sent, request)}
            case "GET", _ if path in self.wrote_at:
                person = {"first_name": "Ann", "last_name": "Lê", "name": "Ann Lê", "username": "ann"}
                return {name: person[name] for name in request.query["fields"].split(",")}
        raise refused(100, "Unsupported request", 33)

    def me(self, account, request):
        return {"id": account, "name": "Tea House", "category": "Shop"}

    def fits(self, text):
        return 0 < len(text.encode("utf-16-le")) // 2 <= 2000

    def _read(self, fields):
        sent, message = Sent(fields["recipient"]["id"], id=f"m_{next(self.ids)}"), fields["message"]
        if sent.customer not in self.wrote_at:
            raise refused(100, "No matching user found", 2018001)
        if is_tagged := fields["messaging_type"] == "MESSAGE_TAG":
            require(fields["tag"] == "HUMAN_AGENT" and self.approves_human_agent, "tag needs prior approval")
        if self.silence_of(sent.customer) > (7 * DAY if is_tagged else DAY):
            raise refused(10, "This message is sent outside of allowed window.", 2018278)
        require(("text" in message) != ("attachment" in message), "text or attachment")
        buttons, payload = message.get("quick_replies", []), message.get("attachment", {}).get("payload", {})
        if "text" in message:
            require(self.fits(text := message["text"]), "length of text")
            sent.text = text
        elif message["attachment"]["type"] == "image":
            sent.pictures = [payload["url"]]
        elif payload["template_type"] == "button":
            sent.text, buttons = payload["text"], payload["buttons"]
            require(len(sent.text) <= 640 and 1 <= len(buttons) <= 3, "button template")
        else:
            cards = payload["elements"]
            require(1 <= len(cards) <= 10 and all(len(each) > 1 for each in cards), "elements")
            require(
                all(len(each.get(line, "")) <= 80 for each in cards for line in ("title", "subtitle")), 80
            )
            sent.pictures = [each["image_url"] for each in cards if "image_url" in each]
            buttons = [button for each in cards for button in each.get("buttons", [])]
        require(all(0 < len(each["title"]) <= 20 for each in buttons), "title")
        sent.buttons = {each["title"]: each["payload"] for each in buttons if "payload" in each}
        sent.links = [each["url"] for each in buttons if "url" in each]
        return sent

    def refusal(self, fault):
        if fault == THROTTLE:
            return refused(613, "Calls to this api have exceeded the rate limit.")
        return refused(551, "This person isn't available right now.", 1545041)

    def reports_of(self, sent, request):
        message = request.fields["message"]
        content = {"text": sent.text} if "text" in message else {"attachments": [message["attachment"]]}
        return [self.echo(sent.customer, time.time(), mid=sent.id, **content, **self.marks(77, message))]

    def marks(self, app, message):
        return {"app_id": app} | {name: message[name] for name in message.keys() & {"metadata"}}

    def message(self, customer, text, at):
        return self.item(customer, at, message={"mid": f"m_{next(self.ids)}", "text": text})

    def attachment(self, customer, kind, at):
        kind = {"photo": "image", "voice": "audio"}.get(kind, kind)
        attached = {"type": kind, "payload": {"url": f"{self.url}/cdn/photo.jpg"}}
        return self.item(customer, at, message={"mid": f"m_{next(self.ids)}", "attachments": [attached]})

    def press(self, customer, payload, at):
        return self.item(customer, at, postback={"title": "Yes", "payload": payload})

    def owners_reply(self, customer, text, at):
        return self.echo(customer, at, mid=f"m_{next(self.ids)}", text=text, **self.marks(INBOX_APP, {}))

    def echo(self, customer, at, **message):
        ends = {"sender": {"id": self.account}, "recipient": {"id": customer}}
        return self.item(customer, at, message={"is_echo": True, **message}, **ends)

    def item(self, customer, at, **content):
        item = {"sender": {"id": customer}, "recipient": {"id": self.account}, "timestamp": int(at * 1000)}
        entry = {"id": self.account, "time": item["timestamp"], "messaging": [item | content]}
        return {"object": self.object, "entry": [entry]}


SERVER = MessengerServer
