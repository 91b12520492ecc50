"""How a holder ends its claim: with the result, or with why it cannot go on."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from messaging.services.files import attach, files_to_attach
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import Invalid
from portal.models import Project
from portal.text.checks import require_body
from tasks import moves
from tasks.hooks import expected_of
from tasks.models import Report, ReportKind, Review, Task
from tasks.models.changes import Change, Landing
from tasks.models.history import REPORT_FIELDS
from tasks.services.changes import keep_change, pass_on
from tasks.services.claims import require_held
from tasks.services.endings import close
from tasks.services.permissions import lock_for
from tasks.services.steps import make_move, record_move
from tasks.services.subtasks import require_steps_ended

Content = dict[str, str | list[str]]

REQUIRABLE = [*(name for fields in REPORT_FIELDS.values() for name in fields), "attachments"]


@write_transaction
def complete_task(
    *,
    actor: Actor,
    task_id: int,
    content: Content,
    attempt: int | None = None,
    attachments: Sequence[int] = (),
    change: Change | None = None,
) -> Task:
    task = lock_for(moves.COMPLETE, actor, task_id, attempt=attempt)
    if task.holder or task.lapsed:
        require_steps_ended(actor, task)
    if report := _file_report(actor, task, ReportKind.COMPLETION, content, attachments, change):
        _hand_in(actor, task, report)
    return task


def _hand_in(actor: Actor, task: Task, report: Report) -> None:
    expected = expected_of(task)
    pending = report.change is None and any(one.change for one in expected)
    if (pending or report.change) and any(one.landing for one in expected):
        report.landing = Landing.EXPECTED
        report.save(update_fields=["landing"])
    if task.review == Review.NONE and not (pending or report.is_to_land):
        close(actor, task, moves.COMPLETE, words=report.headline)
        return
    record_move(actor, task, moves.SUBMIT)
    if pending:  # Its reviewer hears of it when there is a change to read.
        task.change_pending = True
        task.save(update_fields=["change_pending"])
    else:
        pass_on(actor, task, report)


@write_transaction
def block_task(
    *, actor: Actor, task_id: int, content: Content, attempt: int | None = None, attachments: Sequence[int] = ()
) -> Task:
    task = lock_for(moves.BLOCK, actor, task_id, attempt=attempt)
    if report := _file_report(actor, task, ReportKind.BLOCKED, content, attachments):
        make_move(actor, task, moves.BLOCK, words=report.headline)
    return task


def require_known_report_fields(project: Project) -> None:
    for name in project.required_report_fields:
        if name not in REQUIRABLE:
            message = _("Reports have no such field. Choose from: %(fields)s.") % {"fields": ", ".join(REQUIRABLE)}
            raise Invalid.field("required_report_fields", message)


def _file_report(
    actor: Actor,
    task: Task,
    kind: ReportKind,
    content: Content,
    attachments: Sequence[int],
    change: Change | None = None,
) -> Report | None:
    """None if this very report is already in: the first answer may have been lost."""
    content = {name: value for name, value in content.items() if "".join(value).strip()}
    # The work was done, so a result is taken after the lease too, as long as nobody else has started.
    if not (task.holder or task.lapsed):
        last = task.reports.filter(attempt=task.attempt, kind=kind).first()
        if last and last.content == content and _has_the_same(last, attachments, change):
            return None
        require_held(task)
    _require_complete(task.project, kind, content, has_files=bool(attachments))
    files = files_to_attach(actor, attachments)
    report = Report.objects.create(
        task=task, kind=kind, author=actor.require_role(), attempt=task.attempt, content=content
    )
    attach(report, files)
    if change:
        keep_change(actor, report, change)
    return report


def _has_the_same(report: Report, attachments: Sequence[int], change: Change | None) -> bool:
    """A repeat uploads its diff anew, so the commit is what must be the same."""
    kept = report.change
    if kept and change and kept.commit != change.commit:
        return False
    return {file.pk for file in report.files} ^ set(attachments) <= {kept.diff if kept else None}


def _require_complete(project: Project, kind: ReportKind, content: Content, *, has_files: bool) -> None:
    first, *others = REPORT_FIELDS[kind]
    missing = [first] if first not in content else []
    missing += [name for name in others if name in project.required_report_fields and name not in content]
    if kind == ReportKind.COMPLETION and "attachments" in project.required_report_fields and not has_files:
        missing.append("attachments")
    if missing:
        raise Invalid(
            f"A {kind} report in {project} also needs: {', '.join(missing)}. Send it again with them.",
            fields={name: ["This field is required."] for name in missing},
            missing=missing,
        )
    for name, value in content.items():
        require_body(name, "".join(value))
