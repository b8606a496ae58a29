"""Reads the settings that name other machines, and refuses those that cannot work."""

import re
from contextlib import suppress
from ipaddress import ip_network
from urllib.parse import parse_qsl, urlencode, urlsplit

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict, timeout_from_conninfo

from console.errors import Refusal

# Left as they are, these spill the password into the host or port, which connection errors quote.
ESCAPING = "In the password, write @ as %40, / as %2F, ? as %3F and # as %23."


def public_url(typed: str) -> str:
    try:
        url = urlsplit(typed)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url.scheme + typed[len(url.scheme) :].rstrip("/")  # Cookies go by a lower-case "https".
    except ValueError:
        pass
    raise Refusal("Write KEEPWORD_URL as https://HOST, or http://HOST:PORT.")


def database(typed: str) -> dict[str, str]:
    """The connection's parameters."""
    with suppress(ProgrammingError):  # Its message would quote the password.
        given = conninfo_to_dict(typed)
        timeout_from_conninfo(given)
        found = {name: str(value) for name, value in given.items()}
        host, port = found.get("host", ""), found.get("port", "")
        if re.fullmatch(r"[0-9, ]*", port) and (host.startswith("/") or "@" not in host[1:]):
            return found
    raise Refusal(f"Write KEEPWORD_DATABASE_URL as postgresql://USER:PASSWORD@HOST/DATABASE. {ESCAPING}")


def broker_url(typed: str) -> str:
    """Unless it is told to, Celery checks no certificate for its queues, and refuses to start for results."""
    if typed.startswith(("redis://", "rediss://")):
        try:
            _ = urlsplit(typed).port
        except ValueError:
            raise Refusal(f"Write KEEPWORD_BROKER_URL as redis://:PASSWORD@HOST:PORT/0. {ESCAPING}") from None
    if not typed.startswith("rediss://"):
        return typed
    address, _, query = typed.partition("?")
    options = dict(parse_qsl(query))
    # This spelling is the one that both Celery and the client underneath it know.
    options["ssl_cert_reqs"] = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if options["ssl_cert_reqs"] not in ("required", "optional", "none"):
        raise Refusal("In KEEPWORD_BROKER_URL, leave ssl_cert_reqs out, or make it required or none.")
    return f"{address}?{urlencode(options)}"


def proxies(typed: str) -> list[str]:
    entries = [] if typed.lower() == "none" else typed.replace(",", " ").split()
    try:
        return [str(ip_network(entry, strict=False)) for entry in entries]
    except ValueError:
        raise Refusal(
            f'KEEPWORD_TRUSTED_PROXIES is "{typed}". Give addresses or networks, '
            "such as 10.0.0.5,10.1.0.0/24, or none."
        ) from None
