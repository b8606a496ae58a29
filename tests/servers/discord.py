"""Discord's HTTP API and gateway, as far as a shop's bot uses them."""

import asyncio
import json
import threading
from datetime import UTC, datetime
from itertools import count

from aiohttp import web
from discord.utils import time_snowflake

from tests.servers.messaging import photograph

TOKEN = "a.stand-in.token"
BOT, ROLE, SERVER, ROOM, THREAD, OTHER_SERVER = (str(10**17 + number) for number in range(6))
ANN, BEN, OWNER = (str(2 * 10**17 + number) for number in range(3))
NAMES = {BOT: "Teabot", ANN: "ann", BEN: "ben", OWNER: "owner"}
MESSAGE_CONTENT, CONTENT_FLAG = 1 << 15, 1 << 19
NOW = "2026-01-01T00:00:00+00:00"


def direct(user):
    """The id of the channel of direct messages with a user."""
    return str(int(user) + 10**17)


def _user(id):
    return {"id": id, "username": NAMES[id], "discriminator": "0", "avatar": None, "bot": id == BOT}


def _json(body, status=200):
    """Makes a JSON response. discord.py reads JSON only under exactly this type, without a charset."""
    return web.Response(body=json.dumps(body).encode(), status=status, content_type="application/json")


def _read(file):
    with file:
        return file.read()


def _is_valid(body, uploads):
    text, embeds = (body.get("content") or "").strip(), body.get("embeds", [])
    buttons = [each for row in body.get("components", []) for each in row["components"]]
    pictures = [each[name]["url"] for each in embeds for name in ("image", "thumbnail") if name in each]
    return (
        (text or embeds)
        and len(text) <= 2000
        and len(body["nonce"]) <= 25
        and len(embeds) <= 10
        and all(len(each["title"]) <= 256 and each.get("url", "http").startswith("http") for each in embeds)
        and all(each in uploads or each.startswith("http") for each in pictures)
        and all(len(each["custom_id"]) <= 100 and len(each["label"]) <= 80 for each in buttons)
    )


class DiscordServer:
    """Serves within its `with` block. `refusals` are the (status, code) of the next attempts to send."""

    def __init__(self):
        self.has_intent, self.departed = True, set()  # Those who have left the bot's servers.
        self.refusals, self.sent, self.attempts, self.typing, self.identified = [], [], [], [], []
        self.nonces, self.sockets, self.resumed, self.uploads = {}, [], 0, {}
        self.history, self.hidden, self.acknowledged = [], set(), []  # It may not read hidden channels.
        self._numbers, self._loop = count(1), asyncio.new_event_loop()

    def __enter__(self):
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *_):
        self.drop()
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def texts(self, place):
        return [each["content"] for each in self.sent if each["channel_id"] == place]

    def write(self, author, text, place=None, server=SERVER, **more):
        """Posts a user's message and returns it. It is a direct message unless it has a `place`."""
        mentions = [_user(id) for id in NAMES if f"<@{id}>" in text]
        where = {"guild_id": server} if place else {}
        message = self._message(author, place or direct(author), text) | {"mentions": mentions} | where | more
        self.history.append({name: value for name, value in message.items() if name != "guild_id"})
        self._broadcast("MESSAGE_CREATE", message)
        return message

    def file(self, content_type):
        url = f"{self.url}/attachments/1"
        about = {"id": "1", "size": 1, "filename": "file", "content_type": content_type}
        return about | {"url": url, "proxy_url": url}

    def press(self, user, message, label):
        """Presses a message's button, and returns the interaction's id."""
        (button,) = [each for each in message["components"][0]["components"] if each["label"] == label]
        id, place = str(next(self._numbers)), message["channel_id"]
        if place in (ROOM, THREAD):
            member = {"user": _user(user), "roles": [], "flags": 0}
            where = {"guild_id": SERVER, "member": member, "channel": {"id": place, "type": 0}}
        else:
            where = {"user": _user(user), "channel": {"id": place, "type": 1, "recipients": [_user(user)]}}
        about = {"id": id, "type": 3, "token": "once", "version": 1, "application_id": BOT}
        data = {"custom_id": button["custom_id"], "component_type": 2}
        pressed = {"data": data, "message": message, "attachment_size_limit": 10**7}
        self._broadcast("INTERACTION_CREATE", about | where | pressed)
        return id

    def end_session(self):
        """Makes the bot start a new session, in which nothing that it missed is sent again."""
        sockets, self.sockets = self.sockets, []
        for socket in sockets:
            self._run(socket.send_json({"op": 9, "d": False}))

    def _broadcast(self, event, data):
        for socket in self.sockets.copy():
            self._run(self._dispatch(socket, event, data))

    def drop(self, code=4000):
        for socket in self.sockets.copy():
            self._run(socket.close(code=code))

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(10)

    async def _start(self):
        app, channel = web.Application(middlewares=[self._signed_in]), "/api/v10/channels/{id}"
        app.router.add_get("/gateway", self._gateway)
        app.router.add_get("/attachments/1", self._attachment)
        app.router.add_post("/api/v10/interactions/{id}/once/callback", self._acknowledge)
        app.router.add_get("/api/v10/users/@me", self._me)
        app.router.add_get("/api/v10/oauth2/applications/@me", self._application)
        app.router.add_post(f"{channel}/typing", self._type)
        app.router.add_post(f"{channel}/messages", self._send)
        app.router.add_get(f"{channel}/messages", self._history)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.host = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"http://{self.host}"

    @web.middleware
    async def _signed_in(self, request, handler):
        is_open = request.path.startswith(("/gateway", "/attachments/", "/api/v10/interactions/"))
        if not is_open and request.headers.get("Authorization") != f"Bot {TOKEN}":
            return _json({"message": "401: Unauthorized", "code": 0}, 401)
        return await handler(request)

    async def _me(self, _):
        return _json(_user(BOT))

    async def _application(self, _):
        about = {"id": BOT, "name": "Teabot", "description": "", "icon": None, "verify_key": ""}
        access = {"bot_public": True, "bot_require_code_grant": False, "owner": _user(OWNER)}
        return _json(about | access | {"flags": CONTENT_FLAG * self.has_intent})

    async def _type(self, request):
        self.typing.append(request.match_info["id"])
        return web.Response(status=204)

    async def _attachment(self, _):
        return web.Response(body=photograph())

    async def _acknowledge(self, request):
        self.acknowledged.append(id := request.match_info["id"])
        return _json({"interaction": {"id": id, "type": 3}})

    async def _send(self, request):
        if request.content_type == "multipart/form-data":
            form = dict(await request.post())
            body = json.loads(form.pop("payload_json"))
            uploads = {f"attachment://{each.filename}": _read(each.file) for each in form.values()}
        else:
            body, uploads = await request.json(), {}
        self.attempts.append(body)
        refusal = self.refusals.pop(0) if self.refusals else None
        if not _is_valid(body, uploads):
            refusal = (400, 50035)
        if request.match_info["id"] in map(direct, self.departed):
            refusal = (403, 50278)
        if refusal:
            return _json({"message": "Refused", "code": refusal[1]}, refusal[0])
        if not (body.get("enforce_nonce") and body["nonce"] in self.nonces):
            message = self._message(BOT, request.match_info["id"], (body.get("content") or "").strip())
            message |= {name: body.get(name, []) for name in ("embeds", "components")}
            self.uploads |= uploads
            if reference := body.get("message_reference"):
                message |= {"type": 19, "message_reference": reference}
            self.nonces[body["nonce"]] = message
            self.sent.append(message)
        return _json(self.nonces[body["nonce"]])

    async def _history(self, request):
        """Lists the latest first: those just after `after`, or else just before `before`."""
        place, query = request.match_info["id"], {name: int(each) for name, each in request.query.items()}
        if place in self.hidden:
            return _json({"message": "Missing Access", "code": 50001}, 403)
        if query["limit"] > 100:
            return _json({"message": "Invalid Form Body", "code": 50035}, 400)
        ids = range(query.get("after", 0) + 1, query.get("before", 2**63))
        here = [e for e in self.history + self.sent if e["channel_id"] == place and int(e["id"]) in ids]
        here.sort(key=lambda each: int(each["id"]), reverse=True)
        return _json(here[-query["limit"] :] if "after" in query else here[: query["limit"]])

    async def _gateway(self, request):
        socket = web.WebSocketResponse(timeout=0.1)
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        try:
            async for frame in socket:
                await self._answer(socket, **frame.json())
        finally:
            self.sockets = [each for each in self.sockets if each is not socket]
        return socket

    async def _answer(self, socket, op, d):
        if op == 1:
            await socket.send_json({"op": 11})
        elif op == 2 and d["intents"] & MESSAGE_CONTENT and not self.has_intent:
            await socket.close(code=4014)
        elif op == 2:
            self.identified.append(d["intents"])
            session = {"session_id": "1", "resume_gateway_url": f"ws://{self.host}/gateway"}
            guilds = [{"id": SERVER, "unavailable": True}]
            await self._dispatch(socket, "READY", {"user": _user(BOT), "guilds": guilds, **session})
            await self._dispatch(socket, "GUILD_CREATE", _guild(self.history))
            self.sockets.append(socket)
        elif op == 6:
            await self._dispatch(socket, "RESUMED", {})
            self.sockets.append(socket)
            self.resumed += 1

    async def _dispatch(self, socket, event, data):
        await socket.send_json({"op": 0, "t": event, "s": next(self._numbers), "d": data})

    def _message(self, author, place, text):
        id = str(time_snowflake(datetime.now(UTC)) + next(self._numbers))
        lists = {name: [] for name in ("attachments", "embeds", "mentions", "mention_roles")}
        flags = dict.fromkeys(("pinned", "tts", "mention_everyone"), False)
        said = {"id": id, "type": 0, "channel_id": place, "author": _user(author), "content": text}
        return said | lists | flags | {"timestamp": NOW, "edited_timestamp": None}


def _guild(history):
    latest = {each["channel_id"]: each["id"] for each in history}
    counts = {"message_count": 0, "member_count": 1}
    archive = {"archived": False, "auto_archive_duration": 60, "archive_timestamp": NOW}
    thread = {"id": THREAD, "type": 11, "name": "help", "parent_id": ROOM, "owner_id": ANN}
    return {
        "id": SERVER,
        "name": "Tea House",
        "unavailable": False,
        "roles": [{"id": ROLE, "name": "Teabot", "tags": {"bot_id": BOT}, "colors": {}}],
        "channels": [
            {"id": ROOM, "type": 0, "name": "general", "position": 0, "last_message_id": latest.get(ROOM)}
        ],
        "threads": [thread | counts | {"thread_metadata": archive, "last_message_id": latest.get(THREAD)}],
    }
