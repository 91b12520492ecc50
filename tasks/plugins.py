"""All that the board adds to `portal` and `messaging`."""

from operator import attrgetter

from django.db.models import Q
from django.db.models.fields.json import KT
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from messaging import board
from messaging.selectors.citations import other_citers_visible_to
from messaging.selectors.files import other_carriers_visible_to
from messaging.services import confirmations, notifications, revoking
from portal.db.erasing import text_erased
from portal.db.search import keep_indexed
from portal.models import Project, Role
from portal.monitoring.metrics import gauges_for
from portal.refs import Kind
from portal.selectors import matches, search
from portal.selectors.digest import lines_about
from portal.selectors.work import work_for
from portal.services.changes import around_team_change
from portal.services.projects import check_project, lead_changed, timezone_changed
from portal.services.retention import forget_before
from portal.services.roles import roles_archived, roles_restored
from portal.verbs import WORDING
from tasks import events, metrics, moves
from tasks.models import Note, Remark, Report, ReportKind, Task, TaskStatus
from tasks.models.history import REPORT_FIELDS
from tasks.models.tasks import TEXT_FIELDS, UNDER_REVIEW
from tasks.selectors import digest, handover, history, proposals, tasks, work
from tasks.selectors.parts import PARTS_OF_A_TASK
from tasks.services import (
    archiving,
    erasing,
    hub_change,
    questions,
    reports,
    reservations,
    reviewers,
    revoked_approvals,
    schedules,
)

API_ROUTES = "tasks.api.routes"


def plug_in() -> None:
    board.knows_task.register(tasks.knows_task)
    board.task_statuses.register(tasks.task_statuses)
    board.opens_a_task.register(proposals.opened_by)
    gauges_for.register(metrics.gauges)
    lines_about.register(digest.closed_tasks)
    work_for.register(work.tasks_to_claim)
    work_for.register(work.tasks_to_review)
    keep_indexed(Task, *TEXT_FIELDS, slot=2)
    keep_indexed(Report, "content", slot=9)
    keep_indexed(Note, "text", slot=10)
    keep_indexed(Remark, "text", slot=11)
    matches.PARTS[Task] += PARTS_OF_A_TASK
    matches.REFS[Task] = Kind.TASK
    search.register("task", tasks.whole_tasks, *TEXT_FIELDS, ref=Kind.TASK)
    other_citers_visible_to.register(tasks.whole_tasks)
    other_carriers_visible_to.register(tasks.whole_tasks)
    other_carriers_visible_to.register(history.reports_visible_to)
    other_carriers_visible_to.register(handover.inputs_held_by)
    confirmations.confirmation_asked.register(questions.note_request_for_approval)
    confirmations.confirmation_ended.register(questions.act_on_the_answer)
    revoking.confirmation_revoked.register(revoked_approvals.take_approval_back)
    revoking.others_relying_on.register(questions.roles_relying_on)
    notifications.register_events(events.NOTIFICATIONS)
    WORDING.update({move.verb: move.label for move in moves.MOVES})
    forget_before.register(reservations.forget_ended)
    timezone_changed.register(schedules.follow_timezone)
    check_project.register(reports.require_known_report_fields)
    around_team_change.register(reviewers.passing_reviews_on)
    roles_archived.register(archiving.block_tasks_of)
    roles_restored.register(archiving.correct_reasons)
    lead_changed.register(hub_change.hand_over)
    text_erased.register(erasing.mend_slug)


def plug_into_admin() -> None:
    from portal.admin import registry
    from portal.admin.queue import by_status
    from tasks.admin import activity, pages, queue, urgency
    from tasks.admin.archiving import tasks_at_stake
    from tasks.admin.reservations import held_in_project
    from tasks.admin.schedules import of_project
    from tasks.selectors.reservations import reservations_visible_to
    from tasks.selectors.schedules import failing_schedules, schedules_visible_to

    registry.sidebar.append(
        registry.Link(
            title=_("Board"),
            icon="view_kanban",
            url_name="admin:tasks_task_changelist",
            order=30,
            covers=("/admin/tasks/",),
        )
    )
    registry.archive_warnings += [
        registry.Section(model=model, template="tasks/at_stake.html", load=tasks_at_stake) for model in (Role, Project)
    ]
    registry.ref_titles |= {
        Kind.RESERVATION: registry.Title(reservations_visible_to, KT("paths__0")),
        Kind.SCHEDULE: registry.Title(schedules_visible_to, KT("template__title")),
        Kind.TASK: registry.Title(tasks.tasks_visible_to, "title"),
    }
    registry.ref_pages[Kind.TASK] = "admin:tasks_task_change"
    registry.ref_pages[Kind.SCHEDULE] = "admin:tasks_schedule_change"
    registry.sections.append(
        registry.Section(model=Project, template="tasks/reservations_of_project.html", load=held_in_project)
    )
    registry.sections.append(
        registry.Section(model=Project, template="tasks/schedules_of_project.html", load=of_project)
    )
    registry.needs_you.append(
        registry.Source(
            name="schedule",
            label=_("Makes no tasks"),
            headline=lambda schedule: schedule.template.get("title", ""),
            project="project",
            waiting=failing_schedules,
            template="tasks/schedule_card.html",
            since="failing_since",
        )
    )
    registry.role_counts.append((_("tasks held"), pages.held_by_each))
    for kind, fields in REPORT_FIELDS.items():
        files = [("attachments", _("Attachments"))] if kind == ReportKind.COMPLETION else []
        optional = [*fields.items(), *files][1:]  # The first field is always required.
        registry.report_fields |= {name: format_lazy("{} ({})", label, kind.label) for name, label in optional}
    board.load_tasks.register(queue.load_tasks)
    labels = {
        "proposed-task": _("Proposed task"),
        "task-to-review": _("Work to review"),
        "held-up-task": _("Change held up"),
        "parked-task": _("Parked task"),
    }
    registry.needs_you += [
        registry.Source(
            name=name,
            label=labels[name],
            headline=attrgetter("title"),
            project="project",
            waiting=waiting,
            template="tasks/card.html",
            since="moved_at",
            prepare=queue.load_whole,
            endings=by_status(tasks.whole_tasks),
        )
        for name, waiting in {
            "proposed-task": lambda actor: tasks.with_parties(proposals.proposed_to(actor)),
            "task-to-review": queue.waiting(UNDER_REVIEW & tasks.awaits_a_persons_review()),
            "held-up-task": queue.waiting(Q(status=TaskStatus.SUBMITTED) & ~Q(landing_waits_for="")),
            "parked-task": queue.waiting(Q(status=TaskStatus.BLOCKED, parked=True)),
        }.items()
    ]
    registry.urgencies += urgency.URGENCIES
    registry.held_up_by.append(urgency.tasks_held_up)
    registry.panels += [
        registry.Panel(order=20, template="tasks/activity_closed.html", load=activity.closed),
        registry.Panel(order=40, template="tasks/activity_latest.html", load=activity.latest_closed),
    ]
    registry.waits.append(
        registry.Wait(
            kind=Kind.TASK,
            begins=("proposed", "submitted", "parked"),
            ends=("approved", "rejected", "accepted", "returned", "closed as is", "unblocked", "cancelled"),
        )
    )
