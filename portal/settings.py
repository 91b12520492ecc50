"""Django's settings. What a user may change comes from `PORTAL_*` variables: see docs/reference/settings.md."""

from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import environ
from django.http.request import split_domain_port

from portal.conf.data_folder import data_folder, secret_key
from portal.conf.environment import base_url, broker_url, database, one_of, origin, seconds, setting, storage

env = environ.Env()
PACKAGE = Path(__file__).resolve().parent

PORTAL_HOME = data_folder()
PORTAL_PUBLIC_URL = setting(
    "PORTAL_PUBLIC_URL", "http://127.0.0.1:8420", origin, "a URL with no path, such as https://portal.example.com"
)
PORTAL_SWEEP_SECONDS = setting("PORTAL_SWEEP_SECONDS", "30", seconds, "a number from 0.1 to 86400, such as 30")
PORTAL_NOTIFY_SECONDS = setting("PORTAL_NOTIFY_SECONDS", "20", seconds, "a number from 0.1 to 86400, such as 20")
PORTAL_RUN_LEASE_SECONDS = setting("PORTAL_RUN_LEASE_SECONDS", "60", seconds, "a number from 0.1 to 86400, such as 60")
PORTAL_RUN_REST_SECONDS = setting("PORTAL_RUN_REST_SECONDS", "5", seconds, "a number from 0.1 to 86400, such as 5")
PORTAL_TELEGRAM_URL = setting(
    "PORTAL_TELEGRAM_URL", "https://api.telegram.org", base_url, "a URL such as https://api.telegram.org"
)
# Set by `portal up`: how to call `portal` in a shell on this machine.
PORTAL_TYPED_COMMAND = env.str("PORTAL_TYPED_COMMAND", "portal")
PORTAL_RATE_LIMIT = env.str("PORTAL_RATE_LIMIT", "") or "1200/min"

DEBUG = False
SECRET_KEY = env.str("PORTAL_SECRET_KEY", "") or secret_key(PORTAL_HOME)
PORTAL_OLD_SECRET_KEY = env.str("PORTAL_OLD_SECRET_KEY", "")
ROOT_URLCONF = "portal.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_public = urlsplit(PORTAL_PUBLIC_URL)
ALLOWED_HOSTS = [split_domain_port(_public.netloc)[0], "localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += [host.strip() for host in env.list("PORTAL_ALLOWED_HOSTS", default=[])]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz"]  # A probe comes straight to the process.
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "unfold.apps.BasicAppConfig",
    "portal.apps.PortalAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "portal",
    "messaging",
    "tasks",
    "governance",
    "runs",
]

MIDDLEWARE = [
    "portal.web.screening.screen_requests",
    "portal.api.middleware.api_shortcut",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "portal.admin.headers.content_security_policy",
    "portal.web.sessions.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "portal.admin.account.chosen_language",
    "django.contrib.messages.middleware.MessageMiddleware",
    "portal.admin.in_place.outcome_for_scripts",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_FAILURE_LIMIT = 5
# Agents and a proxy share one address with people, so an address alone must not lock everyone out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "portal/locked_out.html"
AXES_HANDLER = "portal.services.lock_out.LockOut"
AXES_ENABLE_ADMIN = False
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"} for name in ["MinimumLength", "CommonPassword"]
] + [{"NAME": "portal.services.logins.LiftLockOut"}]
LOGIN_REDIRECT_URL = "admin:index"
LOGOUT_REDIRECT_URL = "admin:login"

UNFOLD = {
    "SITE_TITLE": "Agent Portal",
    "LOGIN": {"form": "django.contrib.admin.forms.AdminAuthenticationForm"},
}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside the package; a checkout has them beside it.
        "DIRS": [PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["portal.templatetags.shortening"],
        },
    }
]

STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
    "attachments": setting("PORTAL_STORAGE", "{}", storage, 'JSON such as {"BACKEND": "…", "OPTIONS": {}}')
    or {"BACKEND": "messaging.storage.DurableStorage", "OPTIONS": {"location": PORTAL_HOME / "files"}},
}

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("ru", "Русский"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [PACKAGE / "locale"]
TIME_ZONE = "UTC"

_sqlite = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": PORTAL_HOME / "portal.sqlite3",
    "OPTIONS": {
        # FULL syncs the log at every commit, so an answer of 2xx survives a power cut. On macOS, only with fullfsync.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON",
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
    },
}
_postgresql = setting("PORTAL_DATABASE_URL", "", database, "a URL such as postgresql://user:password@host/name")
DATABASES = {"default": {**(_postgresql or _sqlite), "CONN_MAX_AGE": None}}

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "portal.api.schema.PortalSchema",
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["portal.api.parsing.JsonObjectParser"],
    "DEFAULT_AUTHENTICATION_CLASSES": ["portal.api.authentication.TokenAuthentication"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "portal.api.parsing.OneFormat",
    "DEFAULT_PERMISSION_CLASSES": ["portal.api.permissions.DenyUnlessDeclared"],
    "DEFAULT_THROTTLE_CLASSES": ["portal.api.throttles.TokenRateThrottle"],
    "EXCEPTION_HANDLER": "portal.api.errors.handle_exception",
    "UNAUTHENTICATED_USER": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Agent Portal",
    "DESCRIPTION": "Send a role's or a person's token as `Authorization: Bearer <token>`.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    # Choices stay inline: a shared component would need a name for every `status`.
    "POSTPROCESSING_HOOKS": [],
}

CELERY_BROKER_URL = setting(
    "PORTAL_BROKER_URL", "", broker_url, "a URL such as redis://localhost, with its client library installed"
)
if not CELERY_BROKER_URL:
    CELERY_BROKER_TRANSPORT = "portal.runtime.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(PORTAL_HOME / "broker")}
    CELERY_BROKER_URL = "localhost"  # Unused, but Celery warns when it has no host.
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_CONCURRENCY = 4
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "portal.runtime.beat:SweepScheduler"
CELERY_BEAT_SCHEDULE = {
    job: {"task": job, "schedule": PORTAL_SWEEP_SECONDS, "options": {"expires": max(PORTAL_SWEEP_SECONDS * 2, 10)}}
    for job in [
        "portal.jobs.finish_follow_ups",
        "portal.jobs.forget_idempotency_keys",
        "portal.jobs.forget_wakeups",
        "portal.jobs.rebuild_indexes",
        "portal.jobs.settle_archived_roles",
        "governance.jobs.consolidate_memory",
        "messaging.jobs.recover_stale_letters",
        "messaging.jobs.expire_confirmations",
        "messaging.jobs.send_daily_digests",
        "messaging.jobs.deliver_notifications",
        "messaging.jobs.forget_old_notifications",
        "messaging.jobs.remove_unattached_files",
        "messaging.jobs.serve_telegram_bots",
        "tasks.jobs.recover_stale_tasks",
        "tasks.jobs.offer_postponed_tasks",
        "tasks.jobs.announce_overdue_tasks",
        "tasks.jobs.fire_due_schedules",
        "tasks.jobs.expire_reservations",
        "tasks.jobs.unlink_boards",
        "runs.jobs.recover_lost_runs",
    ]
}

CELERY_BEAT_SCHEDULE["retention"] = {"task": "portal.jobs.apply_retention", "schedule": 3600}
CELERY_BEAT_SCHEDULE["transcripts"] = {"task": "runs.jobs.forget_old_transcripts", "schedule": 3600}

_log_format = setting("PORTAL_LOG_FORMAT", "text", one_of("text", "json"), "text or json")
_log_level = setting("PORTAL_LOG_LEVEL", "warning", one_of("warning", "info"), "warning or info")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"()": "portal.conf.logs.TextFormatter"}, "json": {"()": "portal.conf.logs.JsonFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": _log_format}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "portal": {"level": _log_level.upper()},
        # Below WARNING these log the URLs of webhooks, which are secrets.
        "httpx": {"level": "WARNING"},
        "httpcore": {"level": "WARNING"},
    },
}
