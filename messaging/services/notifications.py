"""The events that people can be told of outside the portal, and the outbox rows that tell them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import transaction
from django.utils import translation
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from messaging.delivery_threads import wake_worker
from messaging.models import Channel, Notification
from portal import limits
from portal.actors import Actor
from portal.models import Role

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True, slots=True, kw_only=True)
class EventKind:
    """`label` names it in a channel's form. `wording` is the headline, where `{who}` and `{project}` are filled in."""

    label: "StrOrPromise"
    wording: "StrOrPromise"
    # A new channel's form starts with these ticked.
    needs_person: bool = False


EVENTS: dict[str, EventKind] = {}


def register_events(events: Mapping[str, EventKind]) -> None:
    """Call it from your app's `plugins.py`, with names such as `task.closed`."""
    EVENTS.update(events)


def notify(
    *,
    event: str,
    project_ids: Iterable[int | None],
    who: Actor | Role,
    about: str,
    title: str,
    path: str,
    data: Mapping[str, Any] | None = None,
) -> None:
    """Queue the event, inside the caller's transaction, for each channel of these projects that wants it.

    `about` is the object's ref, `title` the only place for an agent's text, and `path` the object's page, such as
    `/admin/tasks/task/7/`. Only webhooks are given `about` and `data`.
    """
    wording = EVENTS[event].wording
    channels = Channel.objects.filter(project__in={pk for pk in project_ids if pk}, paused=False, removed=False)
    wanting = [one for one in channels.select_related("project") if event in one.events]
    if not wanting:
        return
    # Not the language of whichever person's click caused the event.
    with translation.override(settings.LANGUAGE_CODE):
        Notification.objects.bulk_create(
            Notification(
                channel=channel,
                event=event,
                about=about,
                headline=str(wording).format(who=display_name(who), project=channel.project.address),
                title=Truncator(" ".join(title.split())).chars(limits.LINE_CHARS),
                path=path,
                data=dict(data or {}),
            )
            for channel in wanting
        )
    transaction.on_commit(wake_worker, robust=True)


def display_name(who: Actor | Role) -> str:
    actor = Actor(role=who) if isinstance(who, Role) else who
    if actor.role:
        # Said outright, since a role's display name could be taken for a person's.
        return _("Agent %(name)s") % {"name": actor.role.display_name or actor.role.name}
    return (actor.user.get_full_name() or actor.user.username) if actor.user else _("The portal")
