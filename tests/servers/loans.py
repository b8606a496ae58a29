"""A shop's own service, made up for the tests of HTTP actions. It stands for no vendor's."""

from urllib.parse import unquote

from tests.servers.provider import Provider, Reply

KEY = "loan-key+7/Q=="


class Loans(Provider):
    def __init__(self):
        super().__init__()
        self.extensions = {}  # By idempotency key.

    def sort(self, request):
        return "read" if request.method == "GET" else "write"

    def throttled(self):
        return Reply({"error": "slow down"}, 429, {"Retry-After": "0"})

    def error_in_200(self):
        return Reply({"error": "the loan is closed"})

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {KEY}":
            return Reply({"error": "wrong key"}, 401)
        match request.method, *map(unquote, request.path.split("/")[1:]):
            case "GET", "me":
                return Reply({"name": "Tea House"})
            case "GET", "loans", loan:
                return Reply({"loan": {"id": loan, "days_left": 3}})
            case "POST", "loans", loan, "extensions":
                made = {"status": "done", "loan": loan, "days": request.json["days"]}
                return Reply(self.extensions.setdefault(request.headers["Idempotency-Key"], made))
            case "GET", "extensions", key if key in self.extensions:
                return Reply(self.extensions[key])
        return Reply({"error": "not found"}, 404)
