"""A project with something on every page of the admin, and hostile text in every field that takes text."""

from django.utils import timezone

from messaging.models import Channel, Letter, LetterStatus, Notification, NotificationStatus
from messaging.services import channels
from portal.stored_text import VERBATIM
from tasks.models import ReportKind, Schedule
from tasks.models.history import REPORT_FIELDS
from tests.cast import ok
from tests.governance.furnishing import fill_memory
from tests.governance.notes import remember
from tests.runs.permissions import fill_permissions
from tests.runs.stuck import get_nowhere
from tests.runs.transcripts import fill_transcript
from tests.tasks.board import hand_in
from tests.tasks.changes import a_change, land, start_run

MARK = "zanzibar"
# For a name, which is short and has no slash.
NAME = f"={MARK}\"><hostile>' hostile='1,+1;@1"
HOSTILE = (
    f"={MARK} <hostile> <script>alert(1)</script><img src=x onerror=alert(1)> \"><b x-init=alert(1)>' hostile='1 "
    "</textarea></title></svg><hostile> [a](javascript:alert(1)) <javascript:alert(1)> "
    "![a](https://evil.example/a.png) ,=1+1;@SUM(1)"
)
TEXT = {"subject": HOSTILE, "body": HOSTILE}


class Furnished:
    """For a new page, add a line to `__init__` if it shows one of something, or to `grow` if it lists it."""

    def __init__(self, owner, address):
        self.owner, self.address, self.rounds = owner, address, 0
        self.lead = lead = owner.add_project(address, description=HOSTILE, qualified=HOSTILE, max_hops=3)
        hook = channels.check_destination(kind="webhook", url="https://hooks.example/portal")
        channels.add_channel(actor=owner.actor, project=address, destination=hook, name=NAME)
        self.worker = worker = self.add_role(NAME)

        fill_memory(owner, lead, HOSTILE)
        ok(worker.request("PUT", f"skills/{NAME}", {"types": {NAME: "tool_gotcha"}}), 201)
        self.candidate = remember(worker, NAME, f"Again and again {HOSTILE}", skill=NAME)

        approval = lead.ask(**TEXT, options=[HOSTILE])
        owner.decide(approval, "approve", option=HOSTILE, feedback=HOSTILE)
        self.draft = lead.ask(**TEXT, options=[HOSTILE])
        self.cites = [approval["id"], ok(owner.post("decisions", project=address, **TEXT), 201)["id"]]
        regretted = owner.decide(lead.ask(**TEXT), "approve", feedback=HOSTILE)
        lead.send(to="human", **TEXT, cites=[regretted["id"]])
        owner.do(f"confirmations/{regretted['id']}/revoke", reason=HOSTILE)
        answered = owner.decide(lead.ask(**TEXT, needs="answer"), "answer", feedback=HOSTILE)
        lead.ask(**TEXT, needs="answer", urgency="high", supersedes=answered["id"])

        self.thread = letter = lead.send(to=worker.address, **TEXT)
        for agent in (worker, lead):
            letter = agent.send(in_reply_to=letter["id"], **TEXT)
        self.last_before_the_breaker = letter
        assert worker.send(in_reply_to=letter["id"], **TEXT)["status"] == "held"

        self.task = self.commission(review="human", paths=[f"{NAME}.py"])
        self.report(self.task, "complete")
        for ending in ("complete", "block"):
            self.report(self.commission(), ending)
        lead.do(f"tasks/{self.commission()}/cancel", reason=HOSTILE)
        get_nowhere(owner, self.add_role(f"{NAME}stuck"), HOSTILE)
        self.grow()

    def grow(self):
        """More rows in each list, and more of all that hangs on the objects that have pages."""
        self.rounds += 1
        self.pause(False)
        owner, lead, worker, task = self.owner, self.lead, self.worker, self.task
        newcomer, words = self.add_role(f"{NAME}{self.rounds}"), f"{HOSTILE} {self.rounds}"

        fill_permissions(owner, self.add_role(f"asker{self.rounds}"), HOSTILE)
        fill_transcript(owner, self.add_role(f"{NAME}r{self.rounds}"), HOSTILE)
        newcomer.send(to=worker.address, **TEXT, **self.enclosures(newcomer))
        owner.send(in_reply_to=self.thread["id"], to=worker.address, **TEXT)
        lead.send(to="human", **TEXT, task=task, **self.enclosures(lead))
        Letter.objects.filter(pk=newcomer.send(to=lead.address, **TEXT)["id"]).update(status=LetterStatus.DEAD)
        answered = self.last_before_the_breaker["id"]
        worker.send(in_reply_to=answered, **TEXT, **self.enclosures(worker))

        self.draft = lead.ask(
            subject=HOSTILE, body=f"{words}\n<hostile>", options=[HOSTILE], supersedes=self.draft["id"]
        )
        lead.ask(**TEXT, task=task, attachments=self.enclosures(lead)["attachments"])

        self.commission(escalation=True, depends_on=[task], notify=[newcomer.address], **self.enclosures(lead))
        for writer in (owner, newcomer):
            ok(writer.post(f"tasks/{task}/notes", text=words), 201)
        owner.do(f"tasks/{task}/return", feedback=words)
        self.report(task, "complete")
        self.hold_up_landing(self.add_role(f"lander{self.rounds}"))

        evidence = {"text": words, "task": task, "cites": self.cites}
        newcomer.do(f"memory/candidates/{self.candidate['id']}/evidence", **evidence)
        remember(newcomer, "project_fact", words, key="again")
        remember(newcomer, "current_state", words)

        ok(newcomer.post("reservations", paths=[f"{NAME}/{self.rounds}"], reason=HOSTILE, task=task), 201)

        template = {"title": HOSTILE, "description": HOSTILE, "done_when": HOSTILE, "assignee": worker.address}
        made = ok(owner.post("schedules", project=self.address, cron="0 9 * * *", task=template), 201)
        Schedule.objects.filter(pk=made["id"]).update(problems=[VERBATIM(text=HOSTILE)], failing_since=timezone.now())

        failed = Notification.objects.filter(pk=Notification.objects.latest("pk").pk)
        failed.update(status=NotificationStatus.FAILED, ended_at=timezone.now(), errors=[VERBATIM(text=HOSTILE)])
        Channel.objects.update(failing_since=timezone.now(), errors=[VERBATIM(text=HOSTILE)])
        self.pause(True)

    def pause(self, paused):
        for path in (f"projects/{self.address}", f"projects/{self.address}/roles/{NAME}"):
            ok(self.owner.patch(path, paused=paused, pause_reason=HOSTILE))

    def add_role(self, name):
        role = self.owner.add_role(f"{self.address}/{name}", display_name=NAME, description=HOSTILE)
        ok(self.owner.post("tokens", role=role.address, label=HOSTILE), 201)
        return role

    def enclosures(self, agent):
        file = agent.upload(HOSTILE.encode(), name=f"={MARK}<hostile>.html")
        return {"attachments": [file["id"]], "cites": self.cites}

    def commission(self, **more):
        task = {"title": HOSTILE, "description": HOSTILE, "done_when": HOSTILE, "assignee": self.worker.address}
        return ok(self.lead.post("tasks", **task | more), 201)["id"]

    def report(self, task, ending):
        first, *others = REPORT_FIELDS[ReportKind.COMPLETION if ending == "complete" else ReportKind.BLOCKED]
        fields = {first: HOSTILE} | {name: [HOSTILE] if place % 2 else HOSTILE for place, name in enumerate(others)}
        if ending == "complete":
            fields["change"] = self.change(self.worker)
        self.worker.do(f"tasks/{task}/claim")
        self.worker.do(f"tasks/{task}/{ending}", **fields, attachments=self.enclosures(self.worker)["attachments"])

    def change(self, role):
        name, words = HOSTILE.replace("\n", ""), f"{HOSTILE} {self.rounds}"
        header = f"diff --git a/{name} b/x{name}\nold mode {name}\nrename from {name}\nrename to x{name}\n"
        branch = NAME.replace(" ", "")
        return a_change(role, f"{header}@@ -1 +1 @@ {name}\n-{name}\n+{words}\n".encode(), branch=branch, base=branch)

    def hold_up_landing(self, role):
        start_run(role, look=True)
        task = {"id": self.commission(assignee=role.address)}
        for outcome in ("check_failed", "waiting"):
            ok(land(role, hand_in(role, task, change=self.change(role)), outcome, output=HOSTILE))
