"""The events that people can be told of outside the portal, and the outbox rows that tell them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from messaging.delivery_threads import wake_worker
from messaging.models import Channel, Notification
from messaging.models.notifications import TEST_EVENT
from portal import limits
from portal.actors import Actor
from portal.db.prepared import Select, Slot
from portal.models import Role
from portal.stored_text import VERBATIM, Sentence, Stored, translated
from portal.text.shortening import shortened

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
_AGENT = Sentence("agent_named", gettext_noop("Agent %(name)s"))
_PORTAL = Sentence("the_portal", gettext_noop("The portal"))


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
    if event not in EVENTS:
        raise KeyError(event)
    channels = [one for pk in set(project_ids) if pk for one in _channels_in_use(project=pk)]
    wanting = [one for one in channels if event in one.events]
    if not wanting:
        return
    # Not the language of whichever person's click caused the event.
    with translation.override(settings.LANGUAGE_CODE):
        Notification.objects.bulk_create(
            Notification(
                channel=channel,
                event=event,
                about=about,
                headline=headline(event, named(who), channel.project.address),
                who=named(who),
                title=shortened(" ".join(title.split()), limits.LINE_CHARS),
                path=path,
                data=dict(data or {}),
            )
            for channel in wanting
        )
    transaction.on_commit(wake_worker, robust=True)


@Select
def _channels_in_use() -> QuerySet[Channel]:
    return Channel.objects.filter(project=Slot("project"), paused=False, removed=False).select_related("project")


def headline(event: str, who: list[Stored], project: str) -> str:
    if event == TEST_EVENT:
        return _("%(who)s sent a test from %(project)s") % {"who": translated(who), "project": project}
    return str(EVENTS[event].wording).format(who=translated(who), project=project)


def translated_headline(notification: Notification) -> str:
    """An older release's row, or that of an app which is gone, has only what was sent."""
    if notification.who and notification.event in (*EVENTS, TEST_EVENT):
        return headline(notification.event, notification.who, notification.channel.project.address)
    return notification.headline


def display_name(who: Actor | Role) -> str:
    return translated(named(who))


def named(who: Actor | Role) -> list[Stored]:
    actor = Actor(role=who) if isinstance(who, Role) else who
    if actor.role:
        # Said outright, since a role's display name could be taken for a person's.
        return [_AGENT(name=actor.role.display_name or actor.role.name)]
    return [VERBATIM(text=actor.user.get_full_name() or actor.user.username) if actor.user else _PORTAL()]
