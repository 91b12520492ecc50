"""The routes that `portal run` calls, with the role's token."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.utils import timezone
from rest_framework import serializers

from messaging.models.letters import mailbox_topic
from portal import limits
from portal.api.serializers import Input, Line, Output, Text, TextOrNull, Wait
from portal.api.views import ApiView, operation
from runs import prompts
from runs.api.runs import RunSerializer
from runs.models import Outcome, Run
from runs.models.runs import runs_topic
from runs.services import ending, leases, starting
from tasks.models.tasks import board_topic

_REPORTED = [Outcome.CLEAN, Outcome.FAILED, Outcome.NOT_STARTED, Outcome.LIMITED, Outcome.INTERRUPTED]


class RunRequest(Input):
    runner = Text(help_text="A random slug for this runner process.")
    program = Text(help_text="A slug, such as `codex`. A conversation is resumed only by the same one.")
    look = serializers.BooleanField(default=False, help_text="Start nothing: answer `due` when a run could start.")
    waiting_at = serializers.DateTimeField(required=False, help_text="Only for work that was waiting at this time.")
    worktrees = serializers.BooleanField(default=False, help_text="Its task is then expected to have a change.")
    merge = serializers.BooleanField(default=False, help_text="This runner lands the role's changes.")
    wait = Wait()


class RunTaskSerializer(Output):
    id = serializers.IntegerField()
    ref = Text()
    title = Text()
    slug = Text()
    attempt = serializers.IntegerField()


class StartSerializer(Output):
    """With no `run`, `reason` says why. The other fields come with a run."""

    run = RunSerializer(allow_null=True)
    asked_at = serializers.DateTimeField(help_text="The portal's own time, for `waiting_at`.")
    reason = Text(required=False, help_text="`idle`, `paused`, `running`, `resting`, `budget` or `due`.")
    detail = Text(required=False)
    task = RunTaskSerializer(required=False, allow_null=True)
    token = Text(required=False, help_text="For the agent. It is shown once, and dies with the run.")
    prompt = Text(required=False)
    session = Text(required=False, help_text="The conversation to resume, or empty.")
    lease_seconds = serializers.FloatField(required=False)
    max_run_minutes = serializers.IntegerField(required=False)


class Usage(Input):
    tokens = serializers.IntegerField(
        min_value=0, max_value=limits.RUN_TOKENS, required=False, help_text="The total so far."
    )
    usd = serializers.DecimalField(
        None,
        None,
        min_value=Decimal(0),
        max_value=Decimal(limits.RUN_USD),
        required=False,
        help_text="The total so far.",
    )
    session = Line(required=False, help_text="The program's name for the conversation.")


class Heartbeat(Usage):
    turn_ended = serializers.BooleanField(default=False, help_text="Ask for a `reminder`.")


class RenewedSerializer(Output):
    run = RunSerializer(help_text="If it is no longer `running`, stop the agent.")
    reminder = TextOrNull(help_text="What to tell an agent that ended its turn and still holds its task.")


class RunEnd(Usage):
    outcome = serializers.ChoiceField([outcome.value for outcome in _REPORTED])
    error = Text(required=False, help_text=f"The last {limits.RUN_ERROR_CHARS:,} characters are kept.")


class StartRun(ApiView):
    @operation("start_run", who="role", takes=RunRequest, gives=StartSerializer)
    def post(
        self,
        runner: str,
        program: str,
        look: bool,
        worktrees: bool,
        merge: bool,
        wait: float,
        waiting_at: datetime | None = None,
    ) -> dict[str, Any]:
        """Start a run if the role has work. With `wait`, answer as soon as it has."""
        role = self.actor.require_role()
        look, now = look or self.wait_state.gone, {"asked_at": timezone.now()}
        answer = starting.start_run(
            actor=self.actor,
            runner=runner,
            program=program,
            look=look,
            waiting_at=waiting_at,
            worktrees=worktrees,
            merge=merge,
        )
        if isinstance(answer, starting.Started):
            return now | _handed_over(answer)
        if answer.reason != "due":
            # Each return of the runner shows that it is alive, so no wait is longer than half a lease.
            seconds = min(wait, settings.PORTAL_RUN_LEASE_SECONDS / 2)
            if answer.until:
                seconds = min(seconds, (answer.until - timezone.now()).total_seconds())
            self.wait_for(mailbox_topic(role.pk), board_topic(role.project_id), runs_topic(role.pk), seconds=seconds)
        return {**now, "run": None, "reason": answer.reason, "detail": answer.detail}

    def to_keep(self, answer: Any) -> None:
        """The token is stored nowhere. A runner that asks again is given its work again, in a new run."""


class RenewRun(ApiView):
    @operation("renew_run", who="role", takes=Heartbeat, gives=RenewedSerializer)
    def post(
        self, run_id: int, turn_ended: bool, tokens: int | None = None, usd: Decimal | None = None, session: str = ""
    ) -> dict[str, Any]:
        """Renew a run's lease, and that of every claim made with its token."""
        run = leases.renew_run(actor=self.actor, run_id=run_id, tokens=tokens, usd=usd, session=session)
        return {"run": run, "reminder": prompts.reminder_for(run) if turn_ended else None}


class EndRun(ApiView):
    @operation("end_run", who="role", takes=RunEnd, gives=RunSerializer)
    def post(
        self,
        run_id: int,
        outcome: str,
        error: str = "",
        tokens: int | None = None,
        usd: Decimal | None = None,
        session: str = "",
    ) -> Run:
        """Say how a run ended, once its agent is gone. A repeat changes nothing."""
        return ending.end_run(
            actor=self.actor, run_id=run_id, outcome=outcome, error=error, tokens=tokens, usd=usd, session=session
        )


def _handed_over(started: starting.Started) -> dict[str, Any]:
    run, earlier = started.run, started.run.resumes
    minutes = [holder.max_run_minutes for holder in (run.role, run.role.project) if holder.max_run_minutes]
    return {
        "run": run,
        "task": started.task,
        "token": started.secret,
        "prompt": prompts.prompt_for(run, started.letters),
        "session": earlier.session if earlier and earlier.program == run.program else "",
        "lease_seconds": settings.PORTAL_RUN_LEASE_SECONDS,
        **({"max_run_minutes": min(minutes)} if minutes else {}),
    }
