"""Reads `PORTAL_*` variables. An empty one counts as unset, and a bad one is an error that names it."""

import json
import os
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port

T = TypeVar("T")
_S3_BACKENDS = ("storages.backends.s3.S3Storage", "storages.backends.s3boto3.S3Boto3Storage")


def setting(name: str, default: str, parse: Callable[[str], T], expected: str) -> T:
    try:
        return parse(os.environ.get(name, "").strip() or default)
    except ValueError:
        # The value is left out, since a URL may hold a password.
        raise ImproperlyConfigured(f"{name} must be {expected}.") from None


def seconds(text: str) -> float:
    if not 0.1 <= float(text) <= 86_400:
        raise ValueError
    return float(text)


def origin(text: str) -> str:
    url = urlsplit(text.lower().rstrip("/"))
    host, _ = split_domain_port(url.netloc)
    if url.scheme not in ("http", "https") or not host or url.port == 0 or url.path or url.query or url.fragment:
        raise ValueError
    return url.geturl()


def base_url(text: str) -> str:
    """An origin, perhaps with a path."""
    url = urlsplit(text.rstrip("/"))
    return origin(url._replace(path="").geturl()) + url.path


def broker_url(text: str) -> str:
    if text:
        from kombu import Connection

        if "://" not in text:
            raise ValueError
        try:
            Connection(text).create_transport()
        except (KeyError, ImportError, AttributeError):  # An unknown scheme, or no library for it.
            raise ValueError from None
    return text


def database(text: str) -> dict[str, Any] | None:
    """Django's settings for a PostgreSQL URL."""
    if not text:
        return None
    if (
        urlsplit(text).scheme not in ("postgres", "postgresql")
        or not (named := environ.Env.db_url_config(text))["NAME"]
    ):
        raise ValueError
    # Without these a server that has vanished would hang requests.
    patience = {
        "connect_timeout": 3,
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "tcp_user_timeout": 20_000,
    }
    prepared = {"prepare_threshold": 2}  # It applies only to the statements of portal/db/prepared.py.
    return {**named, "CONN_HEALTH_CHECKS": True, "OPTIONS": patience | prepared | named.get("OPTIONS", {})}


def one_of(*choices: str) -> Callable[[str], str]:
    return lambda text: choices[choices.index(text.lower())]


def storage(text: str) -> dict[str, Any]:
    if not isinstance(parsed := json.loads(text), dict):
        raise ValueError
    return parsed | {"BACKEND": "messaging.s3.S3Storage"} if parsed.get("BACKEND") in _S3_BACKENDS else parsed
