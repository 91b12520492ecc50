"""Every form of the admin: how to reach it in a new project, and what to put into it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

from django.contrib.auth.models import User
from django.utils import timezone

from messaging.models import Letter, LetterStatus, Notification, NotificationStatus, TelegramBot
from messaging.services import channels
from portal.models import Role
from runs.models import RunnerState
from tests.admin.desk import url
from tests.cast import ok
from tests.governance.notes import remember
from tests.runs.desk import ask_to_start
from tests.runs.permissions import allow, at_work
from tests.tasks.board import hand_in
from tests.telegram.stand_in import TOKEN

WORDS = "Half a thought,\nи ещё одна"
LINE = "Count the stock"


class Secret(str):
    pass


@dataclass
class File:
    name: str
    content: str = "Hello"


@dataclass
class Form:
    route: str
    # Given a `Shop`, the path of the page that has the form. By default the route is that page.
    page: Callable | None = None
    # By the field's name: text, a `Secret`, a `File`, an option's position, or True to tick every box.
    typed: dict = field(default_factory=dict)
    # The value of the button, where there are several.
    button: str = ""
    # False if nothing in the audit trail or the outbox shows that it was done.
    leaves_a_trace: bool = True


class Shop:
    """A new project. Each method makes something in it and gives its page."""

    def __init__(self, boss, address):
        self.boss, self.address = boss, address

    @cached_property
    def lead(self):
        return self.boss.add_project(self.address, lead="lead", max_hops=1)

    @cached_property
    def writer(self):
        return self.lead and self.boss.add_role(f"{self.address}/writer")

    def project(self, page="change", **changes):
        return url(f"portal_project_{page}", self.lead and ok(self.boss.patch(self._path, **changes))["id"])

    def role(self, page="change", **changes):
        ok(self.writer and self.boss.patch(f"{self._path}/roles/writer", **changes))
        return url(f"portal_role_{page}", Role.objects.get(project__address=self.address, name="writer").pk)

    @property
    def _path(self):
        return f"projects/{self.address}"

    def person(self):
        return url("auth_user_change", User.objects.create_user(self.address, is_staff=True).pk)

    def token(self):
        return url("portal_token_change", ok(self.boss.post("tokens", role=self.lead.address), 201)["id"])

    def request(self, approved=False):
        asked = self.lead.ask(options=["Monday", "Friday"])
        if approved:
            self.boss.decide(asked, "approve", option="Monday")
        return url("messaging_confirmation_change", asked["id"])

    def requests(self):
        self.lead.ask(), self.lead.ask()
        return url("messaging_confirmation_review_many")

    def letter(self):
        return url("messaging_letter_change", self.lead.send(to="human")["id"])

    def dead_letter(self):
        sent = self.lead.send(to=self.writer.address)
        Letter.objects.filter(pk=sent["id"]).update(status=LetterStatus.DEAD)
        return url("messaging_letter_change", sent["id"])

    def chain(self):
        letter, agents = self.lead.send(to=self.writer.address), [self.writer, self.lead]
        while letter["status"] != "held":
            letter = agents[0].send(in_reply_to=letter["id"])
            agents.reverse()
        return url("messaging_letter_chain", letter["id"])

    def channel(self, page="change", failed=False):
        hook = channels.check_destination(kind="webhook", url="https://hooks.example/portal")
        made = self.lead and channels.add_channel(actor=self.boss.actor, project=self.address, destination=hook)
        if failed:
            self.lead.ask()
            Notification.objects.filter(channel=made).update(status=NotificationStatus.FAILED, ended_at=timezone.now())
        return url(f"messaging_channel_{page}", made.pk)

    def task(self, page="change", handed_in=False):
        task = ok(self.lead.post("tasks", title=LINE, assignee=self.writer.address, review="human"), 201)
        if handed_in:
            hand_in(self.writer, task)
        return url(f"tasks_task_{page}", task["id"])

    def reservation(self):
        ok(self.lead.post("reservations", paths=["src/"]), 201)
        return self.project()

    def schedule(self, page="change", **more):
        made = self.lead and self.boss.post("schedules", project=self.address, cron="0 9 * * *", task={"title": LINE})
        ok(self.boss.patch(f"schedules/{ok(made, 201)['id']}", **more))
        return url(f"tasks_schedule_{page}", made.json()["id"])

    def candidate(self):
        return url("governance_memory_change", remember(self.lead, "tool_gotcha", "Wet labels do not scan")["id"])

    def rule(self, page="change", retired=False, **more):
        fields = {"type": "workflow_rule", "text": f"Ask {self.address} first", "role": self.lead.address} | more
        made = ok(self.boss.post("memory", **fields), 201)
        if retired:
            self.boss.do(f"memory/{made['id']}/retire")
        return url(f"governance_memory_{page}", made["id"])

    def conflict(self):
        self.rule(key="stock")
        return self.rule(key="stock", type="project_fact", text="Nobody counts")

    def run(self):
        return url("runs_run_change", at_work(self.boss, self.writer).id)

    def standing(self):
        return url("runs_standingpermission_change", allow(self.boss, "make", role=self.lead.address)["id"])

    def bot(self, **state):
        TelegramBot.objects.update(**state)
        return url("messaging_telegrambot_own")

    def spent_budget(self):
        self.role(max_runs_per_day=0)
        self.boss.send(to=self.writer.address)
        ask_to_start(self.writer)
        return url("index")

    def gone_runner(self):
        ask_to_start(self.writer)
        RunnerState.objects.filter(role__project__address=self.address).update(seen_at=timezone.now() - timedelta(1))
        self.boss.send(to=self.writer.address)
        return url("index")


NEW_TASK = {"title": LINE, "assignee": 1, "description": WORDS, "priority": 0, "deadline": "2031-05-06T17:00"}
PASSWORD = Secret("correct horse staple")
HOOK = Secret("json://hooks.example/hunter2")

FORMS = [
    Form("runs_runnerstate_raise_limit", Shop.spent_budget, {"max_runs_per_day": "7"}),
    Form("runs_runnerstate_forget", Shop.gone_runner),
    Form("runs_run_stop", Shop.run, {"reason": WORDS}),
    Form("runs_standingpermission_add", typed={"holder": 1, "command": "make test"}),
    Form("runs_standingpermission_remove", Shop.standing),
    Form("messaging_confirmation_approve_many", Shop.requests, {"feedback": WORDS, "chosen": True}),
    Form("messaging_confirmation_decide", Shop.request, {"feedback": WORDS, "option": 1, "correction": True}),
    Form("messaging_confirmation_revoke", lambda shop: shop.request(approved=True), {"reason": WORDS}),
    Form("messaging_confirmation_record", typed={"subject": LINE, "project": 1, "body": WORDS}),
    Form("messaging_letter_write", typed={"body": WORDS, "to": 1, "attachments": File("plan.txt")}),
    Form("messaging_letter_reply", Shop.letter, {"body": WORDS, "attachments": File("plan.txt")}),
    Form("messaging_letter_done", Shop.letter),
    Form("messaging_letter_requeue", Shop.dead_letter),
    Form("messaging_letter_drop", Shop.dead_letter),
    Form("messaging_letter_settle", Shop.chain),
    Form("messaging_channel_new", typed={"name": LINE, "url": HOOK, "events": True}),
    Form("messaging_channel_edit", lambda shop: shop.channel("edit"), {"name": LINE, "paused": True}),
    Form("messaging_channel_secret", Shop.channel),
    Form("messaging_channel_retry", lambda shop: shop.channel(failed=True)),
    Form("messaging_channel_dismiss", lambda shop: shop.channel(failed=True)),
    Form("messaging_channel_remove", Shop.channel),
    Form("messaging_channel_test", Shop.channel),
    Form("messaging_telegrambot_token", typed={"token": Secret(TOKEN)}),
    Form("messaging_telegrambot_code", Shop.bot, leaves_a_trace=False),
    Form("messaging_telegrambot_unpair", lambda shop: shop.bot(account_id=7, paired_at=timezone.now())),
    Form("messaging_telegrambot_remove", Shop.bot),
    Form("tasks_task_new", typed=NEW_TASK | {"attachments": File("plan.txt")}),
    Form("tasks_task_new_step", lambda shop: shop.task("new_step"), {"title": LINE}),
    Form("tasks_task_edit", lambda shop: shop.task("edit"), {"done_when": WORDS, "priority": 0}),
    Form("tasks_task_note", Shop.task, {"text": WORDS}),
    Form("tasks_task_decide", lambda shop: shop.task(handed_in=True), {"feedback": WORDS}, button="return"),
    Form("tasks_task_decide", lambda shop: shop.task("cancel"), {"feedback": WORDS}, button="cancel"),
    Form("tasks_reservation_release", Shop.reservation),
    Form("tasks_schedule_new", typed={"title": LINE, "assignee": 1, "cron": "0 9 * * MON"}),
    Form("tasks_schedule_edit", lambda shop: shop.schedule("edit"), {"description": WORDS}),
    Form("tasks_schedule_pause", Shop.schedule),
    Form("tasks_schedule_resume", lambda shop: shop.schedule(paused=True)),
    Form("tasks_schedule_remove", Shop.schedule),
    Form("governance_memory_write", typed={"text": WORDS, "audience": 1}),
    Form("governance_memory_promote", Shop.candidate, {"text": WORDS, "signals": True}),
    Form("governance_memory_keep", Shop.candidate, {"text": WORDS}),
    Form("governance_memory_discard", Shop.candidate),
    Form("governance_memory_replace", lambda shop: shop.rule("replace"), {"text": WORDS}),
    Form("governance_memory_retire", Shop.rule),
    Form("governance_memory_restore", lambda shop: shop.rule(retired=True)),
    Form("governance_memory_settle", Shop.conflict),
    Form("governance_memory_erase", lambda shop: shop.rule("erase")),
    Form("portal_project_add", typed={"address": "bakery", "description": WORDS}),
    Form("portal_project_edit", lambda shop: shop.project("edit"), {"max_hops": "9", "timezone": 3}),
    Form("portal_project_add_role", lambda shop: shop.project("add_role"), {"name": "baker"}),
    Form("portal_project_pause", Shop.project, {"pause_reason": LINE}),
    Form("portal_project_resume", lambda shop: shop.project(paused=True)),
    Form("portal_project_archive", Shop.project),
    Form("portal_project_restore", lambda shop: shop.project(archived=True)),
    Form("portal_role_edit", lambda shop: shop.role("edit"), {"description": WORDS}),
    Form("portal_role_make_lead", Shop.role),
    Form("portal_role_pause", Shop.role, {"pause_reason": LINE}),
    Form("portal_role_resume", lambda shop: shop.role(paused=True)),
    Form("portal_role_archive", Shop.role),
    Form("portal_role_restore", lambda shop: shop.role(archived=True)),
    Form("portal_token_connect", typed={"label": LINE, "role": 1}),
    Form("portal_token_connect_new", typed={"project": "dairy", "name": "milker", "hub": True}),
    Form("portal_token_mine", typed={"label": LINE, "expires_in": 1}),
    Form("portal_token_revoke", Shop.token),
    Form("auth_user_add", typed={"username": "olga", "password": PASSWORD, "is_superuser": True}),
    Form("auth_user_change", Shop.person, {"password": PASSWORD, "is_superuser": True}),
    Form("imports", typed={"timezone": "UTC", "file": File("book.csv", "address\nmill\n")}),
    Form("runs_runnerstate_stop_everything", typed={"pause_reason": LINE}),
    Form("runs_runnerstate_resume_projects", typed={"projects": True}),
    Form("account", typed={"language": 1}, leaves_a_trace=False),
    Form(
        "password_change",
        typed={"old_password": Secret("password"), "new_password1": PASSWORD, "new_password2": PASSWORD},
        leaves_a_trace=False,
    ),
]
