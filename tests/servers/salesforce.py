"""A stand-in for Salesforce. It parses the SOQL that it is sent, and gives two records a page."""

import re
from base64 import b64encode
from datetime import UTC, datetime

from tests.servers.provider import Provider, Reply

CLIENT, SECRET, FIELD = "3MVG9-consumer-key", "sf-consumer-secret", "Keepword_Id__c"
API = "/services/data/v64.0/"
FIELDS = {
    "Contact": {"Id", "Name", "FirstName", "LastName", "Email", "Phone", "MobilePhone", "CreatedDate"},
    "Case": {"Id", "CaseNumber", "Subject", "Description", "ContactId", "Origin", "CreatedDate", FIELD},
}
LITERAL = r"""'(?:[^'\\\x00-\x1f]|\\[nrtbf"'\\%_])*'"""
CONDITION = rf"(\w+) (=|!=|LIKE) (null|{LITERAL})"
QUERY = (
    rf"SELECT ([\w, ]+) FROM (\w+) WHERE ((?:{CONDITION}(?: OR )?)+) ORDER BY CreatedDate DESC LIMIT (\d+)"
)


def error(status, code, message):
    return Reply([{"errorCode": code, "message": message}], status)


def holds(value, operator, literal):
    if literal == "null":
        return (value is None) == (operator == "=")
    wild = {"%": ".*", "_": "."} if operator == "LIKE" else {}
    escapes = dict(zip("nrtbf", "\n\r\t\b\f", strict=True))
    parts = (
        re.escape(escapes.get(each[1], each[1])) if len(each) == 2 else wild.get(each) or re.escape(each)
        for each in re.findall(r"\\.|.", literal[1:-1])
    )
    return bool(re.fullmatch("".join(parts), value or "", re.IGNORECASE | re.DOTALL))


class Salesforce(Provider):
    def __init__(self):
        super().__init__()
        self.contacts, self.tickets, self.tokens, self.cursors = [], [], set(), []
        self.tables, self.instance = {"Contact": self.contacts, "Case": self.tickets}, self.url

    def add(self, first, last, email, phone=None):
        self._insert("Contact", {"FirstName": first, "LastName": last, "Email": email, "Phone": phone})
        self.contacts[-1]["CreatedDate"] = "2024-05-01T08:00:00.000+0000"
        return self.contacts[-1]["Id"]

    def cases(self):
        return [(each["Description"], each.get("ContactId")) for each in self.tickets]

    def sort(self, request):
        return "token" if "/oauth2/" in request.path else "read" if request.method == "GET" else "write"

    def throttled(self):
        return error(403, "REQUEST_LIMIT_EXCEEDED", "ConcurrentPerOrgLongTxn Limit exceeded.")

    def out_of_quota(self):
        return error(403, "REQUEST_LIMIT_EXCEEDED", "TotalRequests Limit exceeded.")

    def error_in_200(self):
        return Reply(
            {"success": False, "errors": [{"statusCode": "UNABLE_TO_LOCK_ROW", "message": "Locked"}]}
        )

    def duplicate(self):
        return error(400, "DUPLICATES_DETECTED", f"Use one of these records? {self.contacts[0]['Id']}")

    def ambiguous(self):
        return Reply(
            [f"{API}sobjects/Case/500000000000001AAA", f"{API}sobjects/Case/500000000000002AAA"], 300
        )

    def expire_tokens(self):
        self.tokens.clear()

    def answer(self, request):
        if request.path == "/services/oauth2/token":
            return self._grant(request)
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            return error(401, "INVALID_SESSION_ID", "Session expired or invalid")
        match request.method, request.path.removeprefix(API).split("/"):
            case "GET", ["query"]:
                return self._query(request.query["q"])
            case "GET", ["query", cursor]:
                return self._page(self.cursors[int(cursor.removeprefix("01g-"))])
            case "GET", ["sobjects", "Case", key]:
                return Reply(next(each for each in self.tickets if each["Id"] == key))
            case "POST", ["sobjects", table]:
                return self._insert(table, request.json)
            case "PATCH", ["sobjects", "Case", field, value] if field == FIELD:
                if any(each.get(FIELD) == value for each in self.tickets):
                    return Reply(b"", 204)
                return self._insert("Case", {**request.json, FIELD: value})
        return error(404, "NOT_FOUND", "The requested resource does not exist")

    def _grant(self, request):
        basic = f"Basic {b64encode(f'{CLIENT}:{SECRET}'.encode()).decode()}"
        if (request.headers.get("Authorization"), request.form) != (
            basic,
            {"grant_type": "client_credentials"},
        ):
            return Reply({"error": "invalid_client", "error_description": "invalid client credentials"}, 400)
        self.tokens.add(token := f"00D!sf-access-{len(self.requests)}")
        return Reply({"access_token": token, "instance_url": self.instance})

    def _query(self, soql):
        if not (parsed := re.fullmatch(QUERY, soql)):
            return error(400, "MALFORMED_QUERY", "unexpected token")
        fields, table, conditions = parsed[1].split(", "), parsed[2], re.findall(CONDITION, parsed[3])
        filtered = {field for field, *_ in conditions}
        if (unknown := {*fields, *filtered} - FIELDS[table]) or "Description" in filtered:
            return error(400, "INVALID_FIELD", f"No such column {unknown}")
        rows = [
            {field: row.get(field) for field in fields}
            for row in reversed(self.tables[table])
            if any(holds(row.get(field), *rest) for field, *rest in conditions)
        ]
        return self._page(rows[: int(parsed.groups()[-1])])

    def _page(self, rows):
        self.cursors.append(rows[2:])
        more = {"nextRecordsUrl": f"{API}query/01g-{len(self.cursors) - 1}"} if rows[2:] else {}
        return Reply({"totalSize": len(rows), "done": not more, "records": rows[:2], **more})

    def _insert(self, table, given):
        rows = self.tables[table]
        if set(given) - FIELDS[table] or len(given.get("Subject", "")) > 255:
            return error(400, "INVALID_FIELD", "No such column, or too long a value")
        if table == "Contact" and not given.get("LastName"):
            return error(400, "REQUIRED_FIELD_MISSING", "Required fields are missing: [LastName]")
        if given.get("ContactId") not in (None, *(each["Id"] for each in self.contacts)):
            return error(400, "INVALID_CROSS_REFERENCE_KEY", "invalid cross reference id")
        key = f"{'003' if table == 'Contact' else '500'}{len(rows) + 1:012}AAA"
        name = f"{given.get('FirstName', '')} {given.get('LastName', '')}".strip()
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.000+0000")
        rows.append(
            {**given, "Id": key, "Name": name, "CaseNumber": f"{1026 + len(rows):08}", "CreatedDate": now}
        )
        return Reply({"id": key, "success": True, "errors": [], "created": True}, 201)
