"""A stand-in for HubSpot. Its search index lags until `index` is called, and gives two records a page."""

from datetime import UTC, datetime
from urllib.parse import unquote

from tests.servers.provider import Provider, Reply

KEY, CLIENT, SECRET, REFRESH = "pat-na1-service-key", "hub-client", "hub-client-secret", "hub-refresh-token"
OBJECTS = "/crm/objects/2026-03/"
PIPELINES = [
    {"id": "77", "label": "Returns", "displayOrder": 1, "stages": [{"id": "701", "label": "Received"}]},
    {
        "id": "0",
        "label": "Support",
        "displayOrder": 0,
        "stages": [{"id": "4", "label": "Closed", "displayOrder": 3}, {"id": "1", "label": "New"}],
    },
]


def error(status, category, message, **more):
    return Reply({"status": "error", "category": category, "message": message, **more}, status)


class HubSpot(Provider):
    def __init__(self):
        super().__init__()
        self.contacts, self.tickets, self.indexed = [], [], set()
        self.tokens, self.refresh = {KEY}, REFRESH

    def add(self, first, last, email, phone=None):
        properties = {"firstname": first, "lastname": last, "email": email, "phone": phone}
        self._store(self.contacts, properties, "2024-05-01T08:00:00.000Z")
        self.index()
        return self.contacts[-1]["id"]

    def index(self):
        self.indexed = {each["id"] for each in self.contacts + self.tickets}

    def cases(self):
        return [(each["properties"]["content"], each["contact"]) for each in self.tickets]

    def sort(self, request):
        if request.path.startswith("/oauth/"):
            return "token"
        return "read" if request.method == "GET" or request.path.endswith("/search") else "write"

    def throttled(self):
        return error(429, "RATE_LIMITS", "You have reached your limit.", policyName="TEN_SECONDLY_ROLLING")

    def out_of_quota(self):
        return error(429, "RATE_LIMITS", "You have reached your daily limit.", policyName="DAILY")

    def error_in_200(self):
        return Reply({"status": "COMPLETE", "results": [], "errors": [{"category": "VALIDATION_ERROR"}]}, 207)

    def duplicate(self):
        return error(409, "CONFLICT", f"Contact already exists. Existing ID: {self.contacts[0]['id']}")

    def expire_tokens(self):
        self.tokens = {KEY}

    def answer(self, request):
        if request.path == "/oauth/2026-03/token":
            return self._grant(request.form)
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            return error(401, "INVALID_AUTHENTICATION", "Authentication credentials not found.")
        match request.method, request.path.removeprefix(OBJECTS).split("/"):
            case "GET", ["", "crm", "pipelines", "2026-03", "tickets"]:
                return Reply({"results": PIPELINES})
            case "POST", [("contacts" | "tickets") as objects, "search"]:
                return self._search(getattr(self, objects), request.json)
            case "GET", ["contacts", key]:
                for each in self.contacts:
                    by_email = request.query.get("idProperty") == "email"
                    if unquote(key) == (each["properties"]["email"] if by_email else each["id"]):
                        return Reply(_only(each, request.query["properties"].split(",")))
            case "POST", ["contacts"]:
                properties = request.json["properties"]
                if any(each["properties"]["email"] == properties["email"] for each in self.contacts):
                    return self.duplicate()
                return self._store(self.contacts, properties)
            case "POST", ["tickets"]:
                return self._open(request.json["properties"], request.json["associations"])
        return error(404, "OBJECT_NOT_FOUND", "Not found.")

    def _grant(self, form):
        wanted = {"client_id": CLIENT, "client_secret": SECRET, "refresh_token": self.refresh}
        if form != {"grant_type": "refresh_token", **wanted}:
            return error(400, "BAD_REFRESH_TOKEN", "missing or unknown refresh token")
        token, self.refresh = f"hub-access-{len(self.requests)}", f"{REFRESH}-{len(self.requests)}"
        self.tokens.add(token)
        return Reply({"access_token": token, "refresh_token": self.refresh, "expires_in": 1800})

    def _search(self, records, body):
        if not 0 < body["limit"] <= 200:
            return error(400, "VALIDATION_ERROR", "limit")
        words = [each["value"] for group in body.get("filterGroups", []) for each in group["filters"]]
        words += body.get("query", "").lower().split()
        found = [
            _only(each, body.get("properties", []))
            for each in records
            if each["id"] in self.indexed and all(word in str(each["properties"]).lower() for word in words)
        ]
        start = int(body.get("after", 0))
        end = start + min(2, body["limit"])
        paging = {"paging": {"next": {"after": str(end)}}} if end < len(found) else {}
        return Reply({"total": len(found), "results": found[start:end], **paging})

    def _open(self, properties, associations):
        places = {(each["id"], stage["id"]) for each in PIPELINES for stage in each["stages"]}
        place = (properties.get("hs_pipeline", "0"), properties.get("hs_pipeline_stage"))
        if not properties.get("subject") or place not in places:
            return error(400, "VALIDATION_ERROR", "Property values were not valid")
        types = [{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": 16}]
        known = [{"to": {"id": each["id"]}, "types": types} for each in self.contacts]
        if any(each not in known for each in associations):
            return error(400, "VALIDATION_ERROR", "Invalid association")
        reply = self._store(self.tickets, properties)
        self.tickets[-1]["contact"] = associations[0]["to"]["id"] if associations else None
        return reply

    def _store(self, records, properties, at=None):
        number = 5001 + len(self.contacts) + len(self.tickets)
        at = at or datetime.now(UTC).isoformat(timespec="milliseconds")
        records.append({"id": str(number), "properties": properties, "createdAt": at, "archived": False})
        return Reply(dict(records[-1]), 201)


def _only(record, names):
    return {**record, "properties": {name: record["properties"].get(name) for name in names}}
