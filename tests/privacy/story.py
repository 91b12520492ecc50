"""`shop` does marked work of every kind, while `blog` and a member of its own team stand as close as they may."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from messaging.models import Channel, Letter, LetterStatus, Notification
from messaging.services.notifications import EVENTS
from portal import limits
from portal.models import Event
from portal.stored_text import VERBATIM
from tasks import jobs, moves
from tasks.models import ReportKind, Schedule
from tasks.models.history import REPORT_FIELDS
from tests.cast import Person, ok
from tests.governance.notes import distil, remember
from tests.privacy.markers import fields, marked, marker
from tests.runs.desk import start
from tests.runs.permissions import allow, decide, may
from tests.tasks.board import act, create, edit, read
from tests.tasks.changes import a_change, land, start_run

SCENES = {}
# All the roles of a project read these, a hub's members too.
SHARED_IN_A_TEAM = {marker(name) for name in ("team path", "team fact", "team skill", "team pause")}
PATH = f"src/{marker('team path')}"
WHY = marked("remark text")


def scene(*made):
    def add(play):
        SCENES[play] = made
        return play

    return add


class Story:
    def __init__(self, owner, lead, editor, outsider, clock):
        self.owner, self.lead, self.editor, self.clock = owner, lead, editor, clock
        # It leaves at the end, so that its name is neither in the address book nor among the staff to choose from.
        self.person = person = Person(User.objects.create_user(marker("person"), is_staff=True))
        ok(owner.patch("projects/shop", owners=["owner", person.user.username]))
        ok(owner.patch("projects/shop", topology="hub", human_contact="any"))
        self.worker, self.member = self.role("worker"), self.role("member")
        # No worker runs, so nothing is sent there.
        hook = {"kind": "webhook", "url": "http://127.0.0.1:9/", "events": list(EVENTS)}
        ok(outsider.post("channels", project="blog", **hook), 201)
        secret_hook = {"url": hook["url"] + marker("channel url"), "name": marked("channel name")}
        ok(owner.post("channels", project="shop", **hook | secret_hook), 201)

        self.tasks, self.never = [], create(lead, assignee=lead.address, escalation=True)
        self.write_and_ask()
        for play, made in SCENES.items():
            before = Event.objects.latest("pk").pk
            play(self)
            trail = Event.objects.filter(pk__gt=before, ref__in=[task["ref"] for task in self.tasks])
            assert {move.verb for move in made} <= set(trail.values_list("verb", flat=True)), play.__name__
        self.stand_close()
        self.keep_memory()
        self.run_a_program()
        self.let_things_fail()
        ok(owner.patch("projects/shop", owners=["owner"]))
        User.objects.filter(pk=person.user.pk).update(is_staff=False)

    def role(self, name):
        return self.owner.add_role(f"shop/{name}")

    def file(self, uploader):
        return [uploader.upload(marked("file content").encode(), f"{marked('file name')}.txt")["id"]]

    def task(self, assignee=None, **more):
        """A private task, on which tasks wait that each of the outsiders sees whole."""
        wording = fields("task", "title description done_when") | {"cites": self.cites, "review": "none"}
        taker = (assignee or self.worker).address
        task = create(self.lead, **wording | more, assignee=taker, attachments=self.file(self.lead))
        self.tasks.append(task)
        create(self.editor, depends_on=[task["id"]])
        if task["status"] == "proposed" or more.get("priority"):  # One that may be cancelled.
            create(self.editor, project="shop", assignee=self.lead.address, depends_on=[task["id"]])
            # It also waits for ever, since a hub passes a result on to the member that claims such a task.
            create(self.lead, assignee=self.member.address, depends_on=[task["id"], self.never["id"]])
        return task

    def report(self, role, task, ending="complete", **more):
        kind = ReportKind.COMPLETION if ending == "complete" else ReportKind.BLOCKED
        if (task := read(role, task))["status"] == "open":
            task = act(role, "claim", task)
        content = fields("report", " ".join(REPORT_FIELDS[kind]))
        return act(role, ending, task, **content, attempt=task["attempt"], attachments=self.file(role), **more)

    def change(self, role):
        diff = f"diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+{marked('change diff')}\n"
        return a_change(role, diff.encode(), branch=marker("change branch"), base=marker("change base"))

    def write_and_ask(self):
        lead, worker, person = self.lead, self.worker, self.person
        option = marked("confirmation option")
        question = fields("confirmation", "subject body") | {"type": marker("confirmation type"), "options": [option]}
        answer = {"option": option, "feedback": marked("confirmation feedback")}
        self.cites = [person.decide(lead.ask(**question), "approve", **answer)["id"]]
        self.question, self.answer = question, answer
        worker.ask(**question, attachments=self.file(worker))

        text = fields("letter", "subject body") | {"type": marker("letter type")}
        letter = lead.send(to=worker.address, **text, cites=self.cites, attachments=self.file(lead))
        ok(worker.request("POST", "letters", {"in_reply_to": letter["id"], **text}, key=marker("retry key")), 201)
        lead.send(to="human", **text)
        person.send(to=worker.address, **text)
        Letter.objects.filter(pk=worker.send(to=lead.address, **text)["id"]).update(status=LetterStatus.DEAD)
        ok(self.owner.post("tokens", role=worker.address, label=marked("token label")), 201)

    def stand_close(self):
        """The outsiders name private tasks in their own work, and one is a step of what `blog` gave."""
        lead, editor = self.lead, self.editor
        self.given = given = create(editor, project="shop", assignee=lead.address)
        act(lead, "claim", given)
        step = self.task(parent=given["id"], paths=[f"{PATH}/a.py"])
        act(self.worker, "claim", step)
        create(lead, parent=step["id"], project="blog")
        create(lead, parent=step["id"], assignee=self.member.address)
        editor.send(to="human", task=step["id"])
        editor.ask(task=step["id"])
        reserved = {"paths": [f"{PATH}/b.py"], "reason": marked("reservation reason"), "task": step["id"]}
        ok(self.worker.post("reservations", **reserved), 201)

        raised = ok(edit(lead, create(editor, project="shop"), escalation=True))
        # By the other owner, since the giver reads who approved its task.
        asked = self.owner.decide(lead.ask(**fields("confirmation", "subject body"), task=raised["id"]), "approve")
        self.owner.do(f"confirmations/{asked['id']}/revoke", reason=marked("confirmation revoked"))

    def keep_memory(self):
        worker, person, task = self.worker, self.person, self.tasks[-1]["id"]
        skill = marker("team skill")
        contract = {"types": {skill: "tool_gotcha"}, "write_rules": skill, "adapter": skill, "never_long_term": [skill]}
        ok(worker.request("PUT", f"skills/{skill}", contract), 201)
        own = {"scope": "role", "key": marker("memory key")}
        remember(worker, "recovery_hint", marked("memory hint"), task=task)
        remember(worker, "current_state", marked("memory text"), **own)
        remember(worker, "project_fact", marker("team fact"))
        why = {"why_it_matters": marked("memory why"), "skill": skill}
        candidate = remember(worker, skill, f"Raw {marked('memory text')}", **own, **why)
        worker.do(f"memory/candidates/{candidate['id']}/evidence", text=marked("evidence text"), task=task)
        distil(person, candidate, marked("memory lesson"))
        later = remember(worker, "explicit_correction", marked("memory candidate"), scope="role")
        person.do(f"memory/candidates/{later['id']}/keep", text=marked("memory wording"))

    def run_a_program(self):
        role = self.role("coder")
        self.task(role)
        run = start(role, runner=marker("run runner"), program=marker("run program"))
        entry = {"number": 1, "kind": "result", **fields("transcript", "title text")}
        role.do(f"runs/{run.id}/transcript", entries=[entry])
        call = {"folder": marked("permission folder"), "call": marker("permission call")}
        decide(self.person, may(run, marked("permission command"), **call), always=True)
        may(run, kind="tool", title=marked("permission title"), details=marked("permission details"))
        allow(self.person, marked("standing command"), project="shop")
        run.end("failed", error=marked("run error"), session=marker("run session"))
        ok(self.person.patch("projects/shop/roles/coder", paused=True, pause_reason=marker("team pause")))

    def let_things_fail(self):
        template = fields("schedule", "title description done_when")
        ok(self.person.post("schedules", project="shop", cron="0 9 * * *", task=template), 201)
        errors, now = [VERBATIM(text=marked("error"))], timezone.now()
        Schedule.objects.update(problems=errors, failing_since=now)
        Channel.objects.filter(project__key="shop").update(errors=errors, failing_since=now)
        Notification.objects.filter(channel__project__key="shop", event="run.failed").update(errors=errors)


@scene(moves.CREATE, moves.EDIT, moves.CLAIM, moves.EXTEND, moves.RELEASE, moves.COMPLETE, moves.BECOME_READY)
def work_is_done_and_becomes_an_input(story):
    first = story.task(slug=marker("task slug"))
    second = story.task(depends_on=[first["id"]])
    ok(edit(story.lead, first, priority=0))
    for writer in (story.person, story.lead, story.worker):
        ok(writer.post(f"tasks/{first['id']}/notes", text=marked("note text")), 201)
    for action in ("claim", "extend", "release"):
        act(story.worker, action, first)
    story.report(story.worker, first)
    assert act(story.worker, "claim", second)["inputs"]
    act(story.worker, "release", second)


@scene(moves.SUBMIT, moves.RETURN, moves.BLOCK, moves.UNBLOCK, moves.ACCEPT, moves.CLOSE)
def work_is_reviewed(story):
    task = story.report(story.worker, story.task(review="commissioner"))
    act(story.lead, "return", task, feedback=WHY)
    story.report(story.worker, task, "block")
    act(story.person, "unblock", task, note=WHY)
    act(story.person, "accept", story.report(story.worker, task), feedback=WHY)
    act(story.person, "close", story.report(story.worker, story.task(review="human")), reason=WHY)


@scene(moves.PROPOSE, moves.APPROVE, moves.APPROVE_PLAN, moves.UNAPPROVE, moves.REJECT)
def a_plan_is_approved_and_then_rejected(story):
    plan = story.task(escalation=True)
    step = {"key": marker("plan key"), "assignee": story.worker.address, **fields("step", "title description")}
    story.tasks += ok(story.lead.post("tasks/plan", parent=plan["id"], tasks=[step]), 201)["results"]
    question = story.person.decide(story.lead.ask(**story.question, task=plan["id"]), "approve", **story.answer)
    story.person.do(f"confirmations/{question['id']}/revoke", reason=marked("confirmation revoked"))
    act(story.person, "reject", plan, feedback=WHY)
    story.task(escalation=True)


@scene(moves.CANCEL, moves.STRAND, moves.END_STEPS)
def work_is_cancelled(story):
    for canceller in (story.person, story.lead):
        task = story.task(priority=1)
        story.task(depends_on=[task["id"]])
        act(story.worker, "claim", task)
        act(canceller, "cancel", story.task(parent=task["id"]), reason=WHY)
        if canceller is story.lead:  # The person has a part in such a step, and would rightly be named on it.
            create(story.lead, parent=task["id"], project="blog")
        act(canceller, "cancel", task, reason=WHY)


@scene(moves.CANCEL)
def a_task_is_taken_from_the_member_and_only_then_becomes_private(story):
    task = act(story.member, "claim", create(story.lead, assignee=story.member.address))
    ok(edit(story.lead, task, assignee=story.worker.address, slug=marker("task slug"), **fields("task", "title")))
    story.tasks.append(task)
    story.report(story.worker, task, "block")
    act(story.person, "cancel", task, reason=WHY)


@scene(moves.EXPIRE, moves.PARK, moves.BECOME_DUE, moves.BECOME_OVERDUE)
def time_passes(story):
    soon = (timezone.now() + timedelta(seconds=30)).isoformat()
    story.task(not_before=soon)
    task = story.task(deadline=soon, priority=1)
    while read(story.worker, task)["status"] == "open":
        act(story.worker, "claim", task, lease_seconds=60)
        story.clock.shift(61)
        for job in (jobs.recover_stale_tasks, jobs.offer_postponed_tasks, jobs.announce_overdue_tasks):
            job()


@scene(moves.REPORT_CHANGE, moves.COMPLETE_WITH_CHANGE)
def a_runner_reports_a_change(story):
    role = story.role("builder")
    task = story.task(role)
    run = start_run(role, merge=False)["run"]
    story.report(role, task)
    role.do(f"runs/{run['id']}/end", outcome="clean")
    assert act(role, "change", task, attempt=1, change=story.change(role))["status"] == "closed"


@scene(moves.ACCEPT_TO_LAND, moves.START_LANDING, moves.LAND, moves.LAND_LATE)
def changes_land(story):
    role = story.role("lander")
    start_run(role, look=True)
    task = story.report(role, story.task(role, review="human"), change=story.change(role))
    ok(land(role, act(story.person, "accept", task, feedback=WHY)))
    late = story.report(role, story.task(role), change=story.change(role))
    ok(land(role, act(story.person, "cancel", late, reason=WHY)), 409)


@scene(moves.WAIT_TO_LAND, moves.FAIL_TO_LAND, moves.GIVE_UP_LANDING)
def changes_do_not_land(story):
    role = story.role("failer")
    start_run(role, look=True)
    failing, waiting = story.task(role, priority=1), story.task(role)
    for task, outcome in [*[(failing, "conflict")] * limits.LANDING_FAILURES, (waiting, "waiting")]:
        ok(land(role, story.report(role, task, change=story.change(role)), outcome, output=marked("landing output")))
    assert read(role, failing)["parked"]
