"""Reads the settings that name other machines, and refuses those that cannot work."""

from ipaddress import ip_network
from urllib.parse import parse_qsl, urlencode, urlsplit

from console.errors import Refusal


def public_url(typed: str) -> str:
    try:
        url = urlsplit(typed)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return typed.rstrip("/")
    except ValueError:
        pass
    raise Refusal("Write KEEPWORD_URL as https://HOST, or http://HOST:PORT.")


def broker_url(typed: str) -> str:
    """Unless it is told to, Celery checks no certificate for its queues, and refuses to start for results."""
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
