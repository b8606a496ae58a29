"""Declares and parses every KEEPWORD_* environment variable.

The manual's settings reference is generated from `Config`. Other code reads the values from Django's
settings, into which `console/settings.py` copies them.
"""

import re
from contextlib import suppress
from ipaddress import ip_network
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict, timeout_from_conninfo
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from console.errors import Refusal

# Unescaped, these characters push part of the password into the host or port, which connection errors quote.
ESCAPING_ADVICE = "In the password, write @ as %40, / as %2F, ? as %3F and # as %23."
NUMBER_RANGES = {
    "MODEL_TIMEOUT": (0, 600),
    "CONTAINER_CPUS": (0.1, 256),
    "CONTAINER_MEMORY_MB": (64, 2**20),
    "CONTAINER_PROCESSES": (16, 2**16),
    "CONTAINER_IDLE_SECONDS": (1, 365 * 24 * 3600),
}


def parse_public_url(value: str) -> str:
    """Return the URL without a trailing slash, and with its scheme in lower case."""
    with suppress(ValueError):
        url = urlsplit(value)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url.scheme + value[len(url.scheme) :].rstrip("/")
    raise Refusal("Write KEEPWORD_URL as https://HOST, or http://HOST:PORT.")


def parse_database_url(value: str) -> dict[str, str]:
    """Return libpq's connection parameters."""
    with suppress(ProgrammingError):  # Its message would quote the password.
        parsed = conninfo_to_dict(value)
        timeout_from_conninfo(parsed)
        parameters = {name: str(each) for name, each in parsed.items()}
        host, port = parameters.get("host", ""), parameters.get("port", "")
        if re.fullmatch(r"[0-9, ]*", port) and (host.startswith("/") or "@" not in host[1:]):
            return parameters
    raise Refusal(
        f"Write KEEPWORD_DATABASE_URL as postgresql://USER:PASSWORD@HOST/DATABASE. {ESCAPING_ADVICE}"
    )


def parse_broker_url(value: str) -> str:
    """Check the URL, and make a TLS one verify the server's certificate unless it says otherwise.

    Without `ssl_cert_reqs`, Celery checks no certificate for its queues, and refuses to start for results.
    """
    if value.startswith(("redis://", "rediss://")):
        try:
            _ = urlsplit(value).port
        except ValueError:
            raise Refusal(
                f"Write KEEPWORD_BROKER_URL as redis://:PASSWORD@HOST:PORT/0. {ESCAPING_ADVICE}"
            ) from None
    if not value.startswith("rediss://"):
        return value
    address, _, query = value.partition("?")
    options = dict(parse_qsl(query))
    # This spelling is the one that both Celery and the client underneath it know.
    options["ssl_cert_reqs"] = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if options["ssl_cert_reqs"] not in ("required", "optional", "none"):
        raise Refusal("In KEEPWORD_BROKER_URL, leave ssl_cert_reqs out, or make it required or none.")
    return f"{address}?{urlencode(options)}"


def parse_proxies(value: str) -> list[str]:
    try:
        entries = [] if value.lower() == "none" else _split_list(value)
        return [str(ip_network(entry, strict=False)) for entry in entries]
    except ValueError:
        raise Refusal(
            f'KEEPWORD_TRUSTED_PROXIES is "{value}". Give addresses or networks, '
            "such as 10.0.0.5,10.1.0.0/24, or none."
        ) from None


def parse_meta_version(value: str) -> str:
    if not re.fullmatch(r"v[0-9]{1,3}\.[0-9]", value):
        raise Refusal(f'KEEPWORD_META_VERSION is "{value}". Give a version such as v25.0.')
    return value


def parse_number(name: str, value: str, error: type[Exception]) -> float:
    """Return a numeric setting's value, or raise `error` with advice.

    Call it where the number is used: a wrong one disables only its own feature, and the console says why.
    """
    low, high = NUMBER_RANGES[name]
    if value.replace(".", "", 1).isdecimal() and 0 < float(value) <= high and float(value) >= low:
        return float(value)
    advice = f"Give a number from {low:,} to {high:,}." if low else f"Give seconds, up to {high}."
    raise error(f'KEEPWORD_{name} is "{value}". {advice}')


def _split_list(value: str) -> list[str]:
    return value.lower().replace(",", " ").split()


def _one_of(*choices: str) -> AfterValidator:
    def check(value: str, info: ValidationInfo) -> str:
        if (choice := value.lower()) not in choices:
            raise Refusal(f'KEEPWORD_{info.field_name} is "{choice}". Choose one of: {", ".join(choices)}.')
        return choice

    return AfterValidator(check)


def _setting(description: str, default: str = "", **options: Any) -> Any:
    """Declare a field. Its default is written as the variable would be, and is parsed in the same way."""
    return Field(default, description=description, **options)


BaseUrl = Annotated[str, AfterValidator(lambda url: url.rstrip("/"))]


class Config(BaseSettings):
    """The environment's settings: the field `NAME` is the variable `KEEPWORD_NAME`.

    A blank variable counts as unset. A malformed one raises `Refusal`, which never quotes a secret.
    """

    model_config = SettingsConfigDict(
        env_prefix="KEEPWORD_", case_sensitive=True, enable_decoding=False, hide_input_in_errors=True
    )

    HOME: str = _setting(
        "The folder that holds the data. By default it is `keepword` in `XDG_DATA_HOME`, "
        "which is usually `~/.local/share/keepword`."
    )
    URL: Annotated[str, AfterValidator(lambda url: url and parse_public_url(url))] = _setting(
        "The address used in links, and the host that is accepted besides loopback; by default "
        "`http://127.0.0.1:PORT`. An `https` address turns on secure cookies and HSTS."
    )
    TRUSTED_PROXIES: Annotated[list[str], BeforeValidator(parse_proxies)] = _setting(
        "The addresses or networks whose forwarded headers are believed, or `none`.", "127.0.0.1,::1"
    )
    DATABASE_URL: str = _setting(
        "Your own PostgreSQL with pgvector, as `postgresql://user:password@host/name`. "
        "Without it, the embedded one is used."
    )
    BROKER_URL: Annotated[str, AfterValidator(parse_broker_url)] = _setting(
        "Your own Valkey or Redis in place of the embedded one, as `redis://host:6379/0`, or `rediss://…` "
        "for TLS. It must allow `CLIENT SETNAME` and `CLIENT LIST`."
    )
    SECRET_KEY: str = _setting(
        "Signs sessions and encrypts stored credentials, so every machine needs the same one. "
        "Without it, one is made in the home's `keys/` folder."
    )
    CONDA_CHANNEL: str = _setting(
        "The conda channel, or the URL of a mirror, from which `keepword up` downloads its programs.",
        "conda-forge",
    )

    MODEL: str = _setting(
        "The default language model, as `PROVIDER:NAME`. Without it, the one chosen under System, Model "
        "is used."
    )
    MODEL_URL: str = _setting("The endpoint of `KEEPWORD_MODEL`, if it is not its provider's usual one.")
    MODEL_KEY: str = _setting("The API key for `KEEPWORD_MODEL`.")
    MODEL_TIMEOUT: str = _setting(
        "The seconds that one request to any model may take, up to 600. "
        "A turn's requests together get three times that.",
        "60",
    )

    EMBEDDER: str = _setting(
        "The embedding model for knowledge search, by its name on huggingface.co or at "
        "`KEEPWORD_EMBEDDER_URL`.",
        "ibm-granite/granite-embedding-97m-multilingual-r2",
    )
    EMBEDDER_URL: str = _setting(
        "An OpenAI-compatible API that serves the embedding model, such as `http://127.0.0.1:11434/v1`. "
        "Without it, the model runs locally."
    )
    EMBEDDER_KEY: str = _setting("The API key for `KEEPWORD_EMBEDDER_URL`.")
    GOOGLE_CREDENTIALS: str = _setting(
        "The path of a service account's JSON key, which is needed to read private Google Sheets."
    )
    GOOGLE_URL: BaseUrl = _setting(
        "A proxy for Google's hosts: `https://HOST/PATH` is then requested as `URL/HOST/PATH`."
    )

    WEB_SEARCH: Annotated[str, AfterValidator(lambda name: name.lower())] = _setting(
        "The web search provider: `brave` or `searxng`. Without it, agents cannot search the web."
    )
    WEB_SEARCH_URL: str = _setting("The search provider's address, which SearXNG needs.")
    WEB_SEARCH_KEY: str = _setting("The search provider's API key, which Brave needs.")
    WEB_PRIVATE_HOSTS: Annotated[list[str], BeforeValidator(_split_list)] = _setting(
        "The private hosts that agents may fetch from, such as `wiki.lan,10.0.0.5:8080`."
    )
    DISCORD_URL: BaseUrl = _setting("A server to use in place of Discord's own hosts, such as a stand-in.")
    TELEGRAM_URL: BaseUrl = _setting("A server to use in place of Telegram's Bot API, such as your own.")
    META_URL: BaseUrl = _setting("A server to use in place of Meta's Graph API, such as a stand-in.")
    META_VERSION: Annotated[str, AfterValidator(parse_meta_version)] = _setting(
        "The version of Meta's Graph API, for Messenger, Instagram and WhatsApp.", "v25.0"
    )
    ZALO_URL: BaseUrl = _setting("A server to use in place of Zalo's own hosts, such as a stand-in.")

    DOCKER_URL: str = _setting(
        "A Docker or Podman host for agents' containers: `unix:///PATH`, or `tcp://HOST:PORT`, which always "
        "uses TLS. Without it, `keepword up` runs them with bubblewrap."
    )
    DOCKER_CERTS: str = _setting("For a `tcp://` host, the folder with `ca.pem`, `cert.pem` and `key.pem`.")
    DOCKER_IMAGE: str = _setting(
        "The image of agents' containers. A container takes up a new one when it next starts.",
        "keepword-agent",
    )
    CONTAINER_CPUS: str = _setting("The CPUs that one container may use, from 0.1 to 256.", "1")
    CONTAINER_MEMORY_MB: str = _setting("The memory that one container may use, in MB, from 64.", "1536")
    CONTAINER_PROCESSES: str = _setting("The processes that one container may run, from 16.", "256")
    CONTAINER_IDLE_SECONDS: str = _setting("The seconds after which an unused container is stopped.", "900")
    SHELL: str = _setting(
        "The shell that runs agents' commands. Without it, `CLAWNEO_SHELL` is used if the container has it, "
        "or else zsh, bash or sh."
    )
    CLAWNEO_SHELL: str = _setting(
        "The shell to try first when `KEEPWORD_SHELL` is not set. It is the only variable without the "
        "prefix, for those who move from ClawNeo.",
        validation_alias="CLAWNEO_SHELL",
    )

    SIGNER_SOCKET: str = _setting(
        "The Unix socket of `keepword signer`, for the daemon and its clients alike. "
        "Without it, each process signs receipts itself."
    )
    CHECKPOINT_FILE: str = _setting(
        "A file that gets a line for each new seal of each shop's receipts. "
        "Put it where the database's owner cannot write."
    )

    EMAIL_URL: str = _setting(
        "The mail server that sends alerts and password links: `smtp://user:password@host:587` or "
        "`smtps://…`. Without it, no email is sent."
    )
    EMAIL_FROM: str = _setting(
        "The sender of email. By default it is `keepword@` and the host of `KEEPWORD_URL`."
    )

    METRICS_TOKEN: str = _setting("The bearer token for `/metrics`. Without it, metrics are off.")
    LOG_FORMAT: Annotated[str, _one_of("plain", "json")] = _setting(
        "The format of log lines: `plain` or `json`.", "plain"
    )
    LOG_LEVEL: Annotated[str, _one_of("debug", "info", "warning", "error")] = _setting(
        "The lowest level that is logged: `debug`, `info`, `warning` or `error`.", "warning"
    )
    HEARTBEAT_FILE: str = _setting(
        "A file that a background process keeps touching while it is healthy, for a container's health check."
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, values: dict[str, str]) -> dict[str, str]:
        """Strip each value but the home's, whose name may end in a space, and leave out the blank ones."""
        stripped = {name: value if name == "HOME" else value.strip() for name, value in values.items()}
        return {name: value for name, value in stripped.items() if value}
