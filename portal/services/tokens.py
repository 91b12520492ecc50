"""Issuing, checking and revoking tokens."""

import hashlib
import secrets
from datetime import datetime, timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from portal.actors import Actor
from portal.db import deferred, wakeups
from portal.db.prepared import Select, Slot
from portal.db.transactions import write_transaction
from portal.errors import Forbidden, Invalid, NotFound, Unauthenticated
from portal.extensions import ExtensionPoint
from portal.models import Role, Token
from portal.selectors.addresses import resolve_role
from portal.selectors.book import tokens_visible_to
from portal.services import audit
from portal.text.checks import require_line

ROLE_PREFIX = "portal_role_"
PERSON_PREFIX = "portal_person_"
_SEEN_EVERY = timedelta(minutes=1)


class Issued(NamedTuple):
    token: Token
    secret: str


@ExtensionPoint
def token_revoked(*, actor: Actor, token: Token) -> None:
    """Whatever was started with this token must end."""


@write_transaction
def issue_role_token(*, actor: Actor, role: str, label: str = "", expires_in: int | None = None) -> Issued:
    actor.require_person()
    return _issue(actor, Token(role=resolve_role(actor, role), label=label), ROLE_PREFIX, expires_in)


@write_transaction
def issue_person_token(*, actor: Actor, user: User, label: str = "", expires_in: int | None = None) -> Issued:
    """People get their own tokens. The portal issues one for whoever can run commands on its data folder."""
    if actor.role or actor.user not in (None, user):
        raise Forbidden(_("A person's token is issued only to that person."))
    if not (user.is_active and user.is_staff):
        raise Invalid.field("username", _("Only an active staff user can have a token."))
    return _issue(actor, Token(user=user, label=label), PERSON_PREFIX, expires_in)


@write_transaction
def revoke_token(*, actor: Actor, token_id: int) -> Token:
    token = tokens_visible_to(actor).select_for_update(of=["self"]).filter(pk=token_id).first()
    if token is None:
        raise NotFound(_("There is no such token that you can see."))
    if token.revoked_at is None:
        token.revoked_at = timezone.now()
        token.save(update_fields=["revoked_at"])
        audit.record(actor=actor, verb="revoked", subject=token)
        wakeups.publish(token.topic)
        token_revoked(actor=actor, token=token)
    return token


def issue_child_token(*, actor: Actor) -> Issued:
    """A token for one run, with the same role. The run's own audit rows stand for it, and no list shows it."""
    assert actor.token
    now = timezone.now()
    token = Token(role=actor.require_role(), parent=actor.token, expires_at=actor.token.expires_at, last_used_at=now)
    return Issued(token, _save_with_secret(token, ROLE_PREFIX))


def revoke_child_token(token: Token) -> None:
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        wakeups.publish(token.topic)


def authenticate(secret: str) -> Actor:
    look_up = _persons_token if secret.startswith(PERSON_PREFIX) else _roles_token
    token = next(iter(look_up(digest=_digest(secret))), None)
    if token is None:
        raise _useless("is not one of this portal's")
    now = timezone.now()
    if token.revoked_at and token.parent_id:
        raise Unauthenticated("This token belonged to a run that has ended. Do no more work.")
    if token.revoked_at:
        raise _useless("has been revoked")
    if token.expires_at and token.expires_at <= now:
        raise _useless("has expired")
    if token.role:
        require_not_archived(token.role)
    if token.user and not (token.user.is_active and token.user.is_staff):
        raise _useless("belongs to someone who is no longer active staff")
    if token.last_used_at is None or now - token.last_used_at >= _SEEN_EVERY:
        _note_use(token, now)
    return Actor(role=token.role, user=token.user, token=token)


def require_not_archived(role: Role) -> None:
    if not role.is_active:
        raise _useless(f"belongs to {role.address}, which is archived")


@Select
def _roles_token() -> QuerySet[Token]:
    return Token.objects.select_related("role__project").filter(digest=Slot("digest"))


@Select
def _persons_token() -> QuerySet[Token]:
    return Token.objects.select_related("user").filter(digest=Slot("digest"))


def _issue(actor: Actor, token: Token, prefix: str, expires_in: int | None) -> Issued:
    require_line("label", token.label, blank=True)
    token.expires_at = timezone.now() + timedelta(seconds=expires_in) if expires_in else None
    token.made_by = actor.user
    secret = _save_with_secret(token, prefix)
    audit.record(actor=actor, verb="issued", subject=token, to=Actor(role=token.role, user=token.user).name)
    return Issued(token, secret)


def _save_with_secret(token: Token, prefix: str) -> str:
    secret = prefix + secrets.token_hex(24)
    token.digest, token.hint = _digest(secret), secret[: len(prefix) + 4]
    token.save()
    return secret


def _digest(secret: str) -> str:
    # 192 random bits cannot be guessed, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def _useless(reason: str) -> Unauthenticated:
    return Unauthenticated(f"This token {reason}. A person can issue a new one under “Connect an agent” in the admin.")


def _note_use(token: Token, now: datetime) -> None:
    token.last_used_at = now
    if token.role:
        token.role.last_seen_at = now

    def store() -> None:
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
        if token.role_id:
            Role.objects.filter(pk=token.role_id).update(last_seen_at=now)

    deferred.write(("token", token.pk), store)
