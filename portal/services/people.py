"""The people who log in. They are deactivated, never deleted, so that their decisions keep a name."""

from typing import NamedTuple, TypedDict, Unpack

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from portal.actors import Actor
from portal.db import wakeups
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.errors import Forbidden, Invalid, NotFound
from portal.extensions import ExtensionPoint
from portal.models import Preference
from portal.services import audit
from portal.services.changes import apply_changes
from portal.services.logins import end_logins, lift_lock_out
from portal.services.tokens import revoke_token
from portal.text.names import looks_reserved
from portal.text.spelling import fold


class Changes(TypedDict, total=False):
    is_active: bool
    is_superuser: bool


class _Subject(NamedTuple):
    ref: str
    project_id: None = None


@ExtensionPoint
def access_ended(*, actor: Actor, person: User) -> None:
    """An app ends, for good, every other way in that this person has."""


def subject_of(person: User) -> audit.Subject:
    return _Subject(f"@{person.username}")


def create_person(*, actor: Actor, username: str, password: str, is_superuser: bool = False) -> User:
    person = User(username=User.normalize_username(username), is_staff=True, is_superuser=is_superuser)
    _set_password(person, password)
    return _create(actor, person)


def update_person(*, actor: Actor, person_id: int, password: str = "", **changes: Unpack[Changes]) -> User:
    holder = User()
    if password:
        _set_password(holder, password)
    return _update(actor, person_id, holder.password, changes)


@write_transaction
def choose_language(*, actor: Actor, language: str) -> None:
    Preference.objects.update_or_create(user=actor.require_person(), defaults={"language": language})


@write_transaction
def _create(actor: Actor, person: User) -> User:
    _require_superuser(actor)
    try:
        person.full_clean()
    except ValidationError as error:
        raise Invalid.fields(error.message_dict) from None
    _require_distinct(person.username)
    person.save()
    audit.record(actor=actor, verb="created", subject=subject_of(person), is_superuser=person.is_superuser)
    return person


@write_transaction
def _update(actor: Actor, person_id: int, password_hash: str, changes: Changes) -> User:
    _require_superuser(actor)
    person = User.objects.filter(pk=person_id).first()
    if person is None:
        raise NotFound(_("There is no such person."))
    changed = apply_changes(person, changes)
    if person == actor.user and changed:
        raise Forbidden(_("You cannot take away your own access. Ask another superuser."))
    if password_hash:
        person.password, changed["password"] = password_hash, "changed"
    if changed:
        person.save(update_fields=changed)
        audit.record(actor=actor, verb="changed", subject=subject_of(person), **changed)
        for token in person.tokens.filter(revoked_at=None):
            wakeups.publish(token.topic)
    if password_hash:
        lift_lock_out(person)
    # On activating too: someone who was deactivated by other means still has theirs.
    if "is_active" in changed:
        end_logins(person)
        access_ended(actor=actor, person=person)
        for token in person.tokens.filter(revoked_at=None):
            revoke_token(actor=actor, token_id=token.pk)
    return person


def _require_distinct(username: str) -> None:
    """A decision bears only this name, so it must not pass for another person's or the portal's."""
    if looks_reserved(username):
        raise Invalid.field("username", _("“human” and “system” are reserved. Choose another name."))
    for other in User.objects.values_list("username", flat=True):
        if fold(other) == fold(username):
            raise Invalid.field(
                "username", _("“%(name)s” already exists. Letter case does not count.") % {"name": other}
            )


def _set_password(person: User, password: str) -> None:
    """Hashing is slow on purpose, so it happens before the transaction that every other writer waits for."""
    try:
        validate_password(password)
    except ValidationError as error:
        raise Invalid.fields({"password": error.messages}) from None
    person.set_password(password)


def _require_superuser(actor: Actor) -> None:
    # Read afresh and in turn, or two superusers could demote each other and leave none.
    take_advisory_lock("people")
    if not User.objects.filter(pk=actor.require_person().pk, is_superuser=True, is_active=True).exists():
        raise Forbidden(_("Only a superuser manages people."))
