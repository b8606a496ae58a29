"""Google Sheets on loopback, for KEEPWORD_GOOGLE_URL: downloads, the token endpoint and API v4."""

import base64
import csv
import io
import json
import re
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qs, quote, urlsplit

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from openpyxl.utils import get_column_letter, range_boundaries

from tests.knowledge.spreadsheets import xlsx
from tests.servers.loopback import Handler, Loopback

EMAIL = "reader@keepword-test.iam.gserviceaccount.com"
PAGE = b"<!DOCTYPE html><html><body>Sign in to continue</body></html>"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@dataclass
class Tab:
    title: str
    gid: int
    rows: list = field(default_factory=list)
    hidden: bool = False
    hidden_columns: tuple = ()
    merges: tuple = ()
    chart: bool = False
    filtered_rows: tuple = ()
    details: dict = field(default_factory=dict)
    """What the API knows of a cell besides its text, by row and column from 0."""


@dataclass
class Sheet:
    title: str
    tabs: list
    by_link: bool = True
    published: bool = False
    with_account: bool = False
    id: str = field(default_factory=lambda: "1" + secrets.token_urlsafe(32))
    token: str = field(default_factory=lambda: "2PACX-" + secrets.token_urlsafe(60))

    @property
    def link(self):
        return f"https://docs.google.com/spreadsheets/d/{self.id}/edit?usp=sharing"

    @property
    def published_link(self):
        return f"https://docs.google.com/spreadsheets/d/e/{self.token}/pubhtml"


@dataclass
class Raw:
    status: int
    body: bytes = PAGE
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/html"})


HANG = Raw(0)


def redirect(address, status=302):
    return Raw(status, headers={"Location": address})


def as_json(value, status=200):
    return Raw(status, json.dumps(value).encode(), {"Content-Type": "application/json"})


def api_error(status, name, reason=""):
    return as_json({"error": {"code": status, "status": name, "details": [{"reason": reason}]}}, status)


class Google(Loopback):
    """The stand-in server. `faults` replaces the answer to any request whose address holds the key."""

    def __init__(self):
        super().__init__(_Handler)
        self.sheets, self.faults, self.requests, self.tokens = [], {}, [], []
        self.token_seconds, self.public_key = 3599, None
        self._downloads = {}

    def add(self, *arguments, **options):
        self.sheets.append(Sheet(*arguments, **options))
        return self.sheets[-1]

    def issue_key(self, path):
        """Writes a service account's key file. Any earlier key stops working."""
        key = rsa.generate_private_key(65537, 2048)
        self.public_key = key.public_key()
        pem = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        path.write_text(
            json.dumps({"type": "service_account", "client_email": EMAIL, "private_key": pem.decode()})
        )
        return str(path)

    def answer(self, address, authorization, form):
        self.requests.append(address)
        if fault := next((raw for part, raw in self.faults.items() if part in address), None):
            return fault
        path, query = urlsplit(address).path, parse_qs(urlsplit(address).query)
        if path == "/oauth2.googleapis.com/token":
            return self._grant(form)
        if found := re.fullmatch(r"/sheets.googleapis.com/v4/spreadsheets/([\w-]+)(/values:batchGet)?", path):
            return self._api(found[1], found[2], query, authorization)
        if authorization:
            return Raw(400)
        if found := re.fullmatch(r"/docs.google.com/spreadsheets/d/(?:([\w-]+)/export|e/([\w-]+)/pub)", path):
            return self._export(found[1], found[2], query)
        return self._downloads.pop(path, Raw(404))

    def _export(self, sheet_id, token, query):
        sheet = next((each for each in self.sheets if sheet_id == each.id or token == each.token), None)
        if not sheet:
            return Raw(404)
        if not (sheet.published if token else sheet.by_link):
            return Raw(401)
        tabs = [tab for tab in sheet.tabs if query.get("gid") in (None, [str(tab.gid)])]
        (form,) = query["output" if token else "format"]
        if form == "xlsx":  # Google is reported to send every tab, whatever the gid.
            title, kind, body = sheet.title, XLSX, _workbook(sheet.tabs)
        elif form == "csv" and tabs:
            title, kind, body = f"{sheet.title} - {tabs[0].title}", "text/csv", _csv(tabs[0])
        else:
            return Raw(400)
        plain = re.sub("[^A-Za-z0-9]", "", title)
        name = f"attachment; filename=\"{plain}.{form}\"; filename*=UTF-8''{quote(title)}.{form}"
        place = f"doc-{secrets.token_hex(1)}-4c-sheets.googleusercontent.com/export/{secrets.token_hex(8)}"
        headers = {"Content-Type": kind, "Content-Disposition": name}
        self._downloads[f"/{place}"] = Raw(200, body, headers)
        return redirect(f"https://{place}", 307)

    def _grant(self, form):
        header, claims, signature = form["assertion"][0].split(".")
        try:
            signed = f"{header}.{claims}".encode()
            self.public_key.verify(_decoded(signature), signed, padding.PKCS1v15(), hashes.SHA256())
        except InvalidSignature:
            return as_json({"error": "invalid_grant", "error_description": "Invalid JWT Signature."}, 400)
        claims = json.loads(_decoded(claims))
        if not (
            form["grant_type"] == ["urn:ietf:params:oauth:grant-type:jwt-bearer"]
            and (claims["iss"], claims["aud"]) == (EMAIL, "https://oauth2.googleapis.com/token")
            and claims["scope"] == "https://www.googleapis.com/auth/spreadsheets.readonly"
            and claims["iat"] <= time.time() < claims["exp"] <= claims["iat"] + 3600
        ):
            return as_json({"error": "invalid_grant"}, 400)
        self.tokens.append("ya29." + secrets.token_urlsafe())
        return as_json({"access_token": self.tokens[-1], "expires_in": self.token_seconds})

    def _api(self, sheet_id, values, query, authorization):
        if authorization.removeprefix("Bearer ") not in self.tokens:
            return api_error(401, "UNAUTHENTICATED")
        if not (sheet := next((each for each in self.sheets if each.id == sheet_id), None)):
            return api_error(404, "NOT_FOUND")
        if not (sheet.with_account or sheet.by_link):
            return api_error(403, "PERMISSION_DENIED")
        if not values:
            return as_json({"properties": {"title": sheet.title}, "sheets": list(map(_outline, sheet.tabs))})
        quoted = {"'" + tab.title.replace("'", "''") + "'": tab for tab in sheet.tabs if not tab.chart}
        if not set(query["ranges"]) <= set(quoted) or query["valueRenderOption"] != ["FORMATTED_VALUE"]:
            return api_error(400, "INVALID_ARGUMENT")
        return as_json({"valueRanges": [_values(name, quoted[name]) for name in query["ranges"]]})


class _Handler(Handler):
    def do_GET(self):
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        raw = self.server.answer(self.path, self.headers.get("Authorization", ""), form)
        if raw is HANG:
            self.server.closing.wait(120)
            return
        self.send_response(raw.status)
        for name, value in {"Content-Length": len(raw.body), **raw.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(raw.body)

    do_POST = do_GET


def _decoded(part):
    return base64.urlsafe_b64decode(part + "==")


def _csv(tab):
    csv.writer(text := io.StringIO()).writerows(tab.rows)
    return text.getvalue().encode()


def _workbook(tabs):
    tabs = [tab for tab in tabs if not tab.chart]

    def dress(book):
        book.properties.identifier = secrets.token_hex()  # No two downloads are the same bytes.
        for tab, sheet in zip(tabs, book.worksheets, strict=True):
            sheet.sheet_state = "hidden" if tab.hidden else "visible"
            for column in tab.hidden_columns:
                sheet.column_dimensions[get_column_letter(column + 1)].hidden = True
            for number in tab.filtered_rows:
                sheet.row_dimensions[number + 1].hidden = True
            for merge in tab.merges:
                sheet.merge_cells(merge)

    return xlsx({tab.title.replace("/", "")[:31]: tab.rows for tab in tabs}, dress)


def _sparse(**fields):
    return {name: value for name, value in fields.items() if value}


def _outline(tab):
    kind = "OBJECT" if tab.chart else "GRID"
    merges = [
        _sparse(startColumnIndex=left - 1, startRowIndex=top - 1, endColumnIndex=right, endRowIndex=bottom)
        for left, top, right, bottom in map(range_boundaries, tab.merges)
    ]
    columns = [_sparse(hiddenByUser=column in tab.hidden_columns) for column in range(26)]
    lines = [_sparse(hiddenByFilter=number in tab.filtered_rows) for number in range(len(tab.rows))]
    rows = [
        {"values": [tab.details.get((r, c), {}) for c in range(len(row))]} for r, row in enumerate(tab.rows)
    ]
    return _sparse(
        properties=_sparse(title=tab.title, sheetId=tab.gid, sheetType=kind, hidden=tab.hidden),
        merges=merges,
        data=not tab.chart and [{"columnMetadata": columns, "rowMetadata": lines, "rowData": rows}],
    )


def _values(name, tab):
    return _sparse(range=name, values=_trimmed([_trimmed(row) for row in tab.rows]))


def _trimmed(items):
    return items[: max((index + 1 for index, item in enumerate(items) if item), default=0)]
