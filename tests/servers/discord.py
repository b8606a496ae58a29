"""Discord's HTTP API and gateway, as far as a text bot uses them."""

import asyncio
import json
import threading
from datetime import UTC, datetime
from itertools import count

from aiohttp import web
from discord.utils import time_snowflake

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


class DiscordServer:
    """Serves within its `with` block. `refusals` are the (status, code) of the next attempts to send."""

    def __init__(self):
        self.has_intent, self.departed = True, set()  # Those who have left the bot's servers.
        self.refusals, self.sent, self.attempts, self.typing, self.identified = [], [], [], [], []
        self.nonces, self.sockets, self.resumed = {}, [], 0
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
        for socket in self.sockets.copy():
            self._run(self._dispatch(socket, "MESSAGE_CREATE", message))
        return message

    def drop(self, code=4000):
        for socket in self.sockets.copy():
            self._run(socket.close(code=code))

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(10)

    async def _start(self):
        app, channel = web.Application(middlewares=[self._signed_in]), "/api/v10/channels/{id}"
        app.router.add_get("/gateway", self._gateway)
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
        if request.path != "/gateway" and request.headers.get("Authorization") != f"Bot {TOKEN}":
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

    async def _send(self, request):
        body = await request.json()
        self.attempts.append(body)
        refusal = self.refusals.pop(0) if self.refusals else None
        if not 0 < len(body["content"].strip()) <= 2000 or len(body["nonce"]) > 25:
            refusal = (400, 50035)
        if request.match_info["id"] in map(direct, self.departed):
            refusal = (403, 50278)
        if refusal:
            return _json({"message": "Refused", "code": refusal[1]}, refusal[0])
        if not (body.get("enforce_nonce") and body["nonce"] in self.nonces):
            message = self._message(BOT, request.match_info["id"], body["content"].strip())
            if reference := body.get("message_reference"):
                message |= {"type": 19, "message_reference": reference}
            self.nonces[body["nonce"]] = message
            self.sent.append(message)
        return _json(self.nonces[body["nonce"]])

    async def _history(self, request):
        here = [each for each in self.sent if each["channel_id"] == request.match_info["id"]]
        return _json([each for each in reversed(here) if int(each["id"]) > int(request.query["after"])])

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
            await self._dispatch(socket, "GUILD_CREATE", _guild())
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


def _guild():
    counts = {"message_count": 0, "member_count": 1}
    archive = {"archived": False, "auto_archive_duration": 60, "archive_timestamp": NOW}
    thread = {"id": THREAD, "type": 11, "name": "help", "parent_id": ROOM, "owner_id": ANN}
    return {
        "id": SERVER,
        "name": "Tea House",
        "unavailable": False,
        "roles": [{"id": ROLE, "name": "Teabot", "tags": {"bot_id": BOT}, "colors": {}}],
        "channels": [{"id": ROOM, "type": 0, "name": "general", "position": 0}],
        "threads": [thread | counts | {"thread_metadata": archive}],
    }
