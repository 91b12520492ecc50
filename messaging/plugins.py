"""All that letters, confirmations, files and channels add to `portal`."""

from functools import partial
from operator import attrgetter

from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from messaging import events, metrics
from messaging.models import Confirmation, File, Letter, LetterStatus
from messaging.selectors.channels import channels_ever_visible_to, channels_made_by, failing_channels
from messaging.selectors.confirmations import confirmations_visible_to
from messaging.selectors.copies import NOTICES, letters_to_search, load_copies
from messaging.selectors.files import files_visible_to, names_of_files
from messaging.selectors.letters import letters_to_claim, letters_visible_to
from messaging.selectors.telegram import failing_bots
from messaging.services import (
    confirmations,
    dead_letters,
    handover,
    importing,
    inbox,
    notifications,
    retention,
    telegram,
    uploads,
)
from portal.backups import stored_names
from portal.db.erasing import text_erased
from portal.db.search import keep_indexed
from portal.imports import kinds
from portal.models import Project, Role
from portal.monitoring.metrics import gauges_for
from portal.refs import Kind
from portal.selectors import matches, search
from portal.selectors.me import facts_about
from portal.selectors.work import work_for
from portal.services.people import access_ended
from portal.services.projects import lead_changed
from portal.services.retention import forget_before
from portal.services.roles import roles_archived

API_ROUTES = "messaging.api.routes"


def plug_in() -> None:
    keep_indexed(Letter, "subject", "body", slot=0)
    keep_indexed(Confirmation, "subject", "body", "feedback", slot=1)
    keep_indexed(File, "name", slot=8)
    matches.PARTS[Letter].append(names_of_files("letters"))
    matches.PARTS[Confirmation].append(names_of_files("confirmations"))
    matches.REFS |= {Letter: Kind.LETTER, Confirmation: Kind.CONFIRMATION}
    roles_archived.register(dead_letters.fail_letters_to)
    roles_archived.register(confirmations.withdraw_all_from)
    text_erased.register(confirmations.withdraw_if_erased)
    text_erased.register(telegram.rewrite_if_erased)
    access_ended.register(telegram.remove_bot_of)
    lead_changed.register(handover.hand_over)
    search.register("letter", letters_to_search, "subject", "body", ref=Kind.LETTER, notices=NOTICES)
    search.register("confirmation", confirmations_visible_to, "subject", "body", ref=Kind.CONFIRMATION)
    kinds.register(importing.MAILBOXES)
    stored_names.register(uploads.stored_names)
    gauges_for.register(metrics.gauges)
    forget_before.register(retention.forget_letters_before)
    facts_about.register(inbox.unread_count)
    work_for.register(letters_to_claim)
    notifications.register_events(events.EVENTS)


def plug_into_admin() -> None:
    from messaging.admin import activity, archiving, chains, letters, queue
    from portal.admin import registry
    from portal.admin.queue import by_status

    registry.sidebar += [
        registry.Link(
            title=_("Confirmations"), icon="approval", url_name="admin:messaging_confirmation_changelist", order=10
        ),
        registry.Link(title=_("Letters"), icon="mail", url_name="admin:messaging_letter_changelist", order=20),
        registry.Link(
            title=_("Notifications"), icon="notifications", url_name="admin:messaging_channel_changelist", order=130
        ),
    ]
    registry.needs_you += [
        registry.Source(
            name="channel",
            label=_("Not delivered"),
            headline=attrgetter("name"),
            project="project",
            waiting=failing_channels,
            template="messaging/channel_card.html",
            since="failed_at",
        ),
        registry.Source(
            name="bot",
            label=_("Telegram bot"),
            waiting=failing_bots,
            template="messaging/telegram_card.html",
            since="failing_since",
        ),
        registry.Source(
            name="confirmation",
            label=_("Confirmation"),
            headline=attrgetter("subject"),
            project="project",
            waiting=queue.questions,
            template="messaging/confirmation_card.html",
            prepare=queue.load_whole,
            endings=queue.endings,
            bulk=(_("Approve several"), "admin:messaging_confirmation_review_many"),
        ),
        registry.Source(
            name="held-letter",
            label=_("Held letter"),
            headline=attrgetter("subject"),
            project="project",
            waiting=chains.first_held,
            template="messaging/held_card.html",
            endings=by_status(letters_visible_to),
            prepare_for=chains.load_held,
        ),
        registry.Source(
            name="letter",
            label=_("Letter to you"),
            headline=attrgetter("subject"),
            project="project",
            waiting=letters.for_people,
            template="messaging/letter_card.html",
            endings=by_status(letters_visible_to),
            prepare=chains.load_whole,
            prepare_for=load_copies,
        ),
        registry.Source(
            name="dead-letter",
            label=_("Dead letter"),
            headline=attrgetter("subject"),
            project="project",
            waiting=letters.dead,
            template="messaging/dead_letter_card.html",
            endings=by_status(letters_visible_to),
            prepare=chains.load_whole,
        ),
    ]
    registry.archive_warnings += [
        registry.Section(model=model, template="messaging/at_stake.html", load=archiving.mail_at_stake)
        for model in (Role, Project)
    ]
    registry.urgencies += queue.URGENCIES
    registry.held_up_by.append(queue.askers)
    registry.ref_pages |= {
        Kind.CHANNEL: "admin:messaging_channel_change",
        Kind.CONFIRMATION: "admin:messaging_confirmation_change",
        Kind.FILE: "admin:messaging_file_download",
        Kind.LETTER: "admin:messaging_letter_change",
    }
    registry.ref_titles |= {
        Kind.CHANNEL: registry.Title(channels_ever_visible_to, "name"),
        Kind.CONFIRMATION: registry.Title(confirmations_visible_to, "subject"),
        Kind.FILE: registry.Title(files_visible_to, "name"),
        Kind.LETTER: registry.Title(letters_visible_to, "subject"),
    }
    registry.sections.append(
        registry.Section(model=User, template="messaging/channels_made.html", load=channels_made_by)
    )
    registry.role_counts += [
        (_("unread"), partial(letters.count_by_recipient, LetterStatus.UNREAD)),
        (_("letters claimed"), partial(letters.count_by_recipient, LetterStatus.IN_PROGRESS)),
    ]
    registry.panels += [
        registry.Panel(order=10, template="messaging/activity_letters.html", load=activity.letters),
        registry.Panel(order=60, template="messaging/activity_map.html", load=activity.who_writes_to_whom),
    ]
    registry.waits += [
        registry.Wait(kind=Kind.CONFIRMATION, begins=("asked",), ends=("approved", "rejected", "answered")),
        registry.Wait(
            kind=Kind.LETTER, begins=("sent", "held", "failed"), ends=("finished", "released", "requeued", "dropped")
        ),
    ]
