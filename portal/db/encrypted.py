"""A column for a secret that the portal must read again, such as a webhook's URL. The database never sees its text."""

from base64 import urlsafe_b64encode
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import models
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from portal.errors import Unavailable

_PREFIX = "fernet:"


class Undecrypted(str):
    """Stands for a value that none of this portal's keys opens. Saving it stores the same ciphertext again."""

    __slots__ = ()


class WrongSecretKey(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            _(
                "This secret was encrypted with another secret key than the portal has now. "
                "Set PORTAL_OLD_SECRET_KEY to that key and restart, or enter the secret again."
            )
        )


def plain_text(value: str) -> str:
    """Call it where a secret is used. Loading a row never fails, so a wrong key breaks nothing else."""
    if isinstance(value, Undecrypted):
        raise WrongSecretKey
    return value


def derive_key(secret_key: str) -> str:
    """One way: whoever has the result cannot sign a session."""
    digest = salted_hmac("portal.db.encrypted", "key", secret=secret_key.strip(), algorithm="sha256").digest()
    return urlsafe_b64encode(digest).decode()


def known_keys() -> list[str]:
    """The first encrypts, and any may decrypt."""
    secret_keys = [settings.SECRET_KEY, settings.PORTAL_OLD_SECRET_KEY]
    with suppress(OSError):  # It was the key until PORTAL_SECRET_KEY was set.
        secret_keys.append((settings.PORTAL_HOME / "secret_key").read_text())
    return [derive_key(key) for key in dict.fromkeys(secret_keys) if key.strip()]


def encrypt(text: str, key: str | None = None) -> str:
    from cryptography.fernet import Fernet  # Several megabytes, which a portal with no secrets need not load.

    if not text or isinstance(text, Undecrypted):
        return str(text)
    return _PREFIX + Fernet(key or derive_key(settings.SECRET_KEY)).encrypt(text.encode()).decode()


def decrypt(stored: str, keys: Sequence[str] | None = None) -> str:
    """Text that was stored before its column was encrypted comes back as it is."""
    if not stored.startswith(_PREFIX):
        return stored
    from cryptography.fernet import Fernet, InvalidToken

    for key in known_keys() if keys is None else keys:
        with suppress(InvalidToken, ValueError):
            return Fernet(key).decrypt(stored.removeprefix(_PREFIX)).decode()
    return Undecrypted(stored)


class EncryptedTextField(models.TextField):
    """Reads and writes as text. Equal texts are stored differently, so a query can only ask whether it is empty."""

    def get_prep_value(self, value: Any) -> Any:
        text = super().get_prep_value(value)
        return text and encrypt(text)

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> str | None:
        return value and decrypt(value)

    def get_lookup(self, lookup_name: str) -> Any:
        return super().get_lookup(lookup_name) if lookup_name in ("exact", "isnull") else None
