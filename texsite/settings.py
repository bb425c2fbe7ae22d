"""Settings. All that a site may change comes from the environment: see `docs/running.md`."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from django.utils.csp import CSP
from platformdirs import user_data_path

from texsite import data_folder

env = environ.Env()

DATA_DIR = data_folder.prepare(Path(env.str("TEXSITE_DATA_DIR", "") or user_data_path("texsite")))
SECRET_KEY = env.str("TEXSITE_SECRET_KEY", "") or data_folder.secret_key(DATA_DIR)
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("TEXSITE_ALLOWED_HOSTS", default=[])]
# The token of a shared page or an invitation must never leave in a Referer header.
SECURE_REFERRER_POLICY = "same-origin"
# No inline script or style, and nothing from another host.
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:", "blob:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
    # The hash is of the one rule that OpenSeadragon adds to a page.
    "style-src": [CSP.SELF, "'sha256-9xTiqzfwFaL2SGb1rmr8gysEwVVjIvqWAgmZgqFqpEE='"],
}
SITE_URL: str = env.str("TEXSITE_URL", "").rstrip("/")
if SITE_URL:
    _address = urlsplit(SITE_URL)
    if _address.scheme not in ("http", "https") or not _address.hostname or _address.path:
        raise ImproperlyConfigured("TEXSITE_URL must look like https://texsite.example.org.")
    ALLOWED_HOSTS.append(_address.hostname)
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
IS_HTTPS = SITE_URL.startswith("https://")
if IS_HTTPS:  # TLS ends at a proxy, which `serve` then believes about the scheme and the caller.
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS for subdomains and preloading affect other sites, so they are left to the proxy's owner.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# The one address whose X-Forwarded-For is believed. With HTTPS, only a proxy can be calling.
PROXY: str = env.str("TEXSITE_PROXY", "") or ("*" if IS_HTTPS else "")

LEASE_SECONDS: float = max(env.float("TEXSITE_LEASE_SECONDS", 30), 1)
WORKERS: int = env.int("TEXSITE_WORKERS", min(os.process_cpu_count() or 1, 8))
if WORKERS < 1:
    raise ImproperlyConfigured("TEXSITE_WORKERS must be 1 or more.")

WEB_PROCESSES: int = env.int("TEXSITE_WEB_PROCESSES", min(os.process_cpu_count() or 1, 4))
LINK_ROOTS = [Path(root) for root in env.list("TEXSITE_LINK_ROOTS", default=[])]
RESCAN_MINUTES: float = max(env.float("TEXSITE_RESCAN_MINUTES", 60), 0.1)

# A wheel carries the templates and static files inside this package; a checkout, beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
if not os.access(_PACKAGE, os.W_OK):  # Numba keeps compiled kernels beside their source.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(DATA_DIR / "compiled"))

INSTALLED_APPS = [
    "retrieval",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "retrieval.views.middleware.log_requests",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "retrieval.views.middleware.SignInMiddleware",
    "retrieval.views.middleware.DomainErrorMiddleware",
]
ROOT_URLCONF = "texsite.urls"
WSGI_APPLICATION = "texsite.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "retrieval.templatetags.figures",
                "retrieval.templatetags.texsite",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
TIME_ZONE = env.str("TEXSITE_TIME_ZONE", "UTC")
USE_I18N = False

DATABASES: dict[str, dict[str, Any]] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "texsite.sqlite3",
        "CONN_MAX_AGE": None,
        # Several processes write. It takes all three of these for none to meet a locked database.
        "OPTIONS": {
            "init_command": "PRAGMA journal_mode=WAL",
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }
}

if _DATABASE_URL := env.str("TEXSITE_DATABASE_URL", ""):
    if not _DATABASE_URL.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured("TEXSITE_DATABASE_URL must look like postgres://user@host/name.")
    DATABASES["default"] = env.db_url_config(_DATABASE_URL) | {
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
    }

STORAGES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "texsite.storage.AtomicStorage",
        "OPTIONS": {"location": DATA_DIR / "originals", "durable": True},
    },
    "derived": {
        "BACKEND": "texsite.storage.AtomicStorage",
        "OPTIONS": {"location": DATA_DIR / "derived"},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
S3_BUCKET = env.str("TEXSITE_S3_BUCKET", "")
if S3_BUCKET:
    for _name, _location in (("default", "originals"), ("derived", "derived")):
        STORAGES[_name] = {
            "BACKEND": "texsite.s3.S3Storage",
            "OPTIONS": {
                "bucket_name": S3_BUCKET,
                "endpoint_url": env.str("TEXSITE_S3_ENDPOINT", "") or None,
                "location": _location,
            },
        }
if (S3_BUCKET or _DATABASE_URL) and not (find_spec("psycopg") and find_spec("storages")):
    raise ImproperlyConfigured(
        'PostgreSQL and S3 need an extra: pip install "./texsite[production]"'
    )
INDEX_DIR = DATA_DIR / "indexes"
SCENE_DIR = DATA_DIR / "scenes"
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "incoming"
DATA_UPLOAD_MAX_NUMBER_FILES = 500
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
STATIC_URL = "static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
# Cookies ignore the port, so Django's usual names would clash with other apps on localhost.
SESSION_COOKIE_NAME = "texsite_session"
CSRF_COOKIE_NAME = "texsite_csrf"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["retrieval.api.authentication.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": "12000/minute"},
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "retrieval.api.base.error_response",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Texsite",
    "DESCRIPTION": "Find images, and places inside images, by texture.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "POSTPROCESSING_HOOKS": ["retrieval.api.schema.add_errors"],
}

_REDIS_URL = env.str("TEXSITE_REDIS_URL", "")
if _REDIS_URL and not _REDIS_URL.startswith(("redis://", "rediss://", "redis+socket://")):
    raise ImproperlyConfigured("TEXSITE_REDIS_URL must look like redis://localhost:6379/0.")
if _REDIS_URL.startswith("rediss://"):  # Left to itself, Kombu accepts any certificate.
    _address = urlsplit(_REDIS_URL)
    _tls = {"ssl_cert_reqs": "required"} | dict(parse_qsl(_address.query))
    _tls.setdefault("ssl_check_hostname", str(_tls["ssl_cert_reqs"].lower().endswith("required")))
    _REDIS_URL = _address._replace(query=urlencode(_tls)).geturl()
CELERY_BROKER_URL = _REDIS_URL or "filesystem://"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = (
    # A request must not hang on a dead broker: the message is only a hint.
    {"max_retries": 0, "socket_timeout": 2, "socket_connect_timeout": 2}
    if _REDIS_URL
    else {
        "data_folder_in": str(DATA_DIR / "queue"),
        "data_folder_out": str(DATA_DIR / "queue-outbox"),
        "control_folder": str(DATA_DIR / "queue-control"),
        "polling_interval": 0.05,
    }
)
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_ROUTES = {"retrieval.tasks.run_indexing": {"queue": "bulk"}}
CELERY_TASK_TIME_LIMIT = 3 * 3600
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "retrieval": {"level": env.str("TEXSITE_LOG_LEVEL", "WARNING").upper()},
        "kombu.connection": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
