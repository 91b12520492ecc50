from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class TasksConfig(AppConfig):
    name = "tasks"
    verbose_name = _("Board")

    def ready(self) -> None:
        from messaging import board
        from messaging.selectors.citations import other_citers_visible_to
        from messaging.selectors.files import other_carriers_visible_to
        from messaging.services import confirmations, notifications
        from portal.db.search import keep_indexed
        from portal.monitoring.metrics import gauges_for
        from portal.refs import Kind
        from portal.selectors import search
        from portal.selectors.work import work_for
        from portal.services.projects import check_project
        from portal.services.roles import roles_archived
        from tasks import events, metrics
        from tasks.models.tasks import TEXT_FIELDS
        from tasks.selectors import history, proposals, tasks, work
        from tasks.services import questions, recovery, reports

        board.knows_task.register(tasks.knows_task)
        board.task_statuses.register(tasks.task_statuses)
        board.opens_a_task.register(proposals.opened_by)
        gauges_for.register(metrics.gauges)
        work_for.register(work.tasks_to_claim)
        work_for.register(work.tasks_to_review)
        keep_indexed(self.get_model("Task"), *TEXT_FIELDS, slot=2)
        search.register("task", tasks.whole_tasks, *TEXT_FIELDS, ref=Kind.TASK)
        other_citers_visible_to.register(tasks.whole_tasks)
        other_carriers_visible_to.register(tasks.whole_tasks)
        other_carriers_visible_to.register(history.reports_visible_to)
        confirmations.confirmation_asked.register(questions.note_request_for_approval)
        confirmations.confirmation_ended.register(questions.act_on_the_answer)
        notifications.register_events(events.NOTIFICATIONS)
        check_project.register(reports.require_known_report_fields)
        roles_archived.register(recovery.block_tasks_of)
