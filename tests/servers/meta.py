"""What the stand-ins for Meta's services share: the Graph API's tokens, versions, errors and signatures."""

import hmac
import json
import re
import time

from django.test import Client

from tests.servers.messaging import MessagingService, Refused

TOKEN, APP_SECRET = "EAAteahousetoken", "0a1b2c3d4e5f-tea-app"
DAY = 24 * 3600


def refused(code, message, subcode=None):
    error = {"message": message, "type": "OAuthException", "code": code, "fbtrace_id": "A1"}
    return Refused(400, {"error": error | ({"error_subcode": subcode} if subcode else {})})


def require(condition, what):
    if not condition:
        raise refused(100, f"(#100) Invalid parameter: {what}")


def signature(secret, data):
    return hmac.new(secret.encode(), data, "sha256").hexdigest()


class GraphServer(MessagingService):
    """One app. `tokens` gives each token's account, and `account` is the one that webhooks are about."""

    setting, has_own_app = "META_URL", True
    form = {"token": TOKEN, "app_secret": APP_SECRET}
    account = "5001"

    def __init__(self):
        super().__init__()
        self.tokens, self.secrets = {TOKEN: self.account}, {}  # `secrets` is for tokens of other apps.
        self.subscribed, self.typing, self.requests = {}, [], []

    @property
    def wrong_form(self):
        return self.form | {"token": "EAAwrong"}

    def answer(self, request):
        self.requests.append(request)
        token = self.token_in(request)
        proof = signature(self.secrets.get(token, APP_SECRET), token.encode())
        if request.query.get("appsecret_proof", proof) != proof:
            raise refused(100, "Invalid appsecret_proof provided in the API argument")
        if not (versioned := re.fullmatch(r"/v\d+\.0/(.+)", request.path)):
            raise refused(2500, "Unknown path components")
        return self.graph(self.tokens[token], versioned[1], request)

    def graph(self, account, path, request):
        raise NotImplementedError

    def token_in(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in self.tokens:
            raise refused(190, f"Malformed access token {token}")
        return token

    def silence_of(self, customer):
        return time.time() - self.wrote_at.get(customer, 0)

    def authorize(self, browser, page):
        """Checks the webhook's address with the verify token, as saving them in the dashboard does."""
        shown = browser.get(page).text
        address = re.search(r"https://keepword\.example(/channels/[\w-]+)", shown)[1]
        token = re.search(r"(?s)Verify token.*?([0-9a-f]{64})", shown)[1]
        query = {"hub.mode": "subscribe", "hub.verify_token": token, "hub.challenge": "1158201444"}
        assert Client().get(address, query).text == "1158201444"

    def signed(self, payload, secret=APP_SECRET):
        body = json.dumps(payload, separators=(",", ":")).replace("/", "\\/").encode()
        return body, {"X-Hub-Signature-256": f"sha256={signature(secret, body)}"}
