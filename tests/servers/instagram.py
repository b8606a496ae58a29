"""A stand-in for Instagram's messaging. Instagram Login's tokens begin with IG, unlike a Page's."""

from tests.servers.messenger import MessengerServer
from tests.servers.meta import APP_SECRET, refused, require

LOGIN_TOKEN = "IGAAteahousetoken"


class InstagramServer(MessengerServer):
    kind = object = "instagram"
    form = {"token": LOGIN_TOKEN, "app_secret": APP_SECRET, "route": "login"}

    def __init__(self):
        super().__init__()
        self.tokens[LOGIN_TOKEN], self.day_old, self.has_linked_account = self.account, set(), True

    def answer(self, request):
        if request.path == "/instagram/refresh_access_token":
            return self._refresh(request.query)
        is_login = request.headers.get("Authorization", "").startswith("Bearer IG")
        if is_login != request.path.startswith("/instagram/"):
            raise refused(190, "Cannot parse access token")
        request.path = request.path.removeprefix("/instagram")
        return super().answer(request)

    def _refresh(self, query):
        require(query["grant_type"] == "ig_refresh_token", "grant_type")
        if (token := query["access_token"]) not in self.day_old:
            raise refused(190, "The token cannot be refreshed")
        self.tokens[fresh := f"IGAAfresh{next(self.ids)}"] = self.tokens[token]
        self.day_old.add(fresh)
        return {"access_token": fresh, "token_type": "bearer", "expires_in": 5183944}

    def me(self, account, request):
        if self.token_in(request).startswith("IG"):
            return {"id": "9009", "user_id": account, "username": "teahouse"}
        linked = {"instagram_business_account": {"id": account, "username": "teahouse"}}
        return {"id": "8008"} | (linked if self.has_linked_account else {})

    def fits(self, text):
        return 0 < len(text.encode()) <= 1000

    def marks(self, app, message):
        return {}

    def press(self, customer, payload, at):
        message = {"mid": f"m_{next(self.ids)}", "text": "Yes", "quick_reply": {"payload": payload}}
        return self.item(customer, at, message=message)


SERVER = InstagramServer
