"""Django's settings, from the KEEPWORD_* variables in `console.config`. Importing this writes nothing."""

from pathlib import Path
from urllib.parse import quote, urlsplit

import django_stubs_ext
from django.utils.functional import SimpleLazyObject
from tzlocal import get_localzone_name

from console import logs
from console.config import Config, parse_database_url
from console.home import Home

django_stubs_ext.monkeypatch()


def _assets(name: str) -> Path:
    """Find templates or static files: at the top of a checkout, or inside this package in a wheel."""
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name


def _machine_time_zone() -> str:
    try:
        return get_localzone_name() or "UTC"
    except (LookupError, ValueError):
        return "UTC"


_config = Config()
HOME = Home.at(_config.HOME)
PUBLIC_URL = _config.URL or HOME.local_url()
DATABASE_URL = _config.DATABASE_URL
BROKER_URL = _config.BROKER_URL
CONDA_CHANNEL = _config.CONDA_CHANNEL
EMAIL_URL = _config.EMAIL_URL
DEFAULT_FROM_EMAIL = _config.EMAIL_FROM or f"keepword@{urlsplit(PUBLIC_URL).hostname}"
MODEL = _config.MODEL
MODEL_URL = _config.MODEL_URL
MODEL_KEY = _config.MODEL_KEY
MODEL_TIMEOUT = _config.MODEL_TIMEOUT
EMBEDDER = _config.EMBEDDER
EMBEDDER_URL = _config.EMBEDDER_URL
EMBEDDER_KEY = _config.EMBEDDER_KEY
GOOGLE_CREDENTIALS = _config.GOOGLE_CREDENTIALS
GOOGLE_URL = _config.GOOGLE_URL
DISCORD_URL = _config.DISCORD_URL
TELEGRAM_URL = _config.TELEGRAM_URL
META_URL = _config.META_URL
META_VERSION = _config.META_VERSION
ZALO_URL = _config.ZALO_URL
WEB_SEARCH = _config.WEB_SEARCH
WEB_SEARCH_URL = _config.WEB_SEARCH_URL
WEB_SEARCH_KEY = _config.WEB_SEARCH_KEY
WEB_PRIVATE_HOSTS = _config.WEB_PRIVATE_HOSTS
DOCKER_URL = _config.DOCKER_URL
DOCKER_CERTS = _config.DOCKER_CERTS
DOCKER_IMAGE = _config.DOCKER_IMAGE
CONTAINER_CPUS = _config.CONTAINER_CPUS
CONTAINER_MEMORY_MB = _config.CONTAINER_MEMORY_MB
CONTAINER_PROCESSES = _config.CONTAINER_PROCESSES
CONTAINER_IDLE_SECONDS = _config.CONTAINER_IDLE_SECONDS
SHELL = _config.SHELL
CLAWNEO_SHELL = _config.CLAWNEO_SHELL
SIGNER_SOCKET = _config.SIGNER_SOCKET
CHECKPOINT_FILE = _config.CHECKPOINT_FILE
TRUSTED_PROXIES = _config.TRUSTED_PROXIES
METRICS_TOKEN = _config.METRICS_TOKEN
HEARTBEAT_FILE = _config.HEARTBEAT_FILE

GIVEN_SECRET_KEY = _config.SECRET_KEY
# Other machines may share a database of your own, so only `console.shared_keys` makes a key for one.
SECRET_KEY = GIVEN_SECRET_KEY or SimpleLazyObject(
    HOME.existing_secret_key if DATABASE_URL else HOME.secret_key
)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", urlsplit(PUBLIC_URL).hostname]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60 if SESSION_COOKIE_SECURE else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
SILENCED_SYSTEM_CHECKS = [
    "security.W008",  # `middleware.behind_proxy` redirects to HTTPS. Django would redirect loopback too.
    "security.W021",  # Browsers' preload lists bind a whole domain for years, which is its owner's choice.
]

INSTALLED_APPS = [
    "console",
    "console.alerts",
    "audit",
    "knowledge",
    "agents",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
]

_connection = {"host": str(HOME.sockets), "port": "5432", "user": "keepword", "dbname": "keepword"}
if DATABASE_URL:
    _connection = parse_database_url(DATABASE_URL)
DATABASES = {
    "default": {
        "ENGINE": "console.postgresql",
        "NAME": _connection.pop("dbname", "keepword"),
        "OPTIONS": {
            "connect_timeout": 10,
            **_connection,
            "pool": {"min_size": 1, "max_size": 10, "timeout": 10, "reconnect_timeout": 10},
            "prepare_threshold": 0,  # Only `console.prepared` uses cursors that this affects.
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = BROKER_URL or f"redis+socket://{quote(str(HOME.broker_socket))}"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None  # Workers wait for a broker however long it is away.
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {"socket_connect_timeout": 5, "socket_keepalive": True} if BROKER_URL else {}
)
CELERY_RESULT_BACKEND = CELERY_BROKER_URL
CELERY_RESULT_BACKEND_TRANSPORT_OPTIONS = {"retry_policy": {"max_retries": 1}}  # Someone is waiting.
CELERY_RESULT_EXPIRES = 60
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

ROOT_URLCONF = "console.urls"
MIDDLEWARE = [
    "console.middleware.behind_proxy",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "console.middleware.add_security_headers",
    "console.submissions.deduplicate_submissions",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "console.translation.use_own_language",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "console.middleware.ExplainOutages",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets("templates")],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "console.navigation.context",
            ],
            "builtins": [
                "console.templatetags.ui",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.i18n",
            ],
        },
    }
]
FORM_RENDERER = "console.forms.Renderer"
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # A policy draft posts a field for each entry of each list.
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets("static")]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "console.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60
SESSION_COOKIE_NAME = "keepword_session"  # Cookies ignore ports, and loopback is shared with other programs.
CSRF_COOKIE_NAME = "keepword_csrf"

LOG_FORMAT = _config.LOG_FORMAT
LOGGING = logs.configuration(LOG_FORMAT, _config.LOG_LEVEL)

LANGUAGE_CODE = "en"
NUMBER_GROUPING = 3  # Django's formats for Vietnamese leave it out.
LANGUAGES = [("en", "English"), ("vi", "Tiếng Việt")]
LANGUAGE_COOKIE_NAME = "keepword_language"
MACHINE_TIME_ZONE = _machine_time_zone()  # Read now, since Django then overwrites TZ with TIME_ZONE.
TIME_ZONE = "UTC"
