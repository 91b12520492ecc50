"""Decides a program's requests for permission, by asking the portal about all but the harmless ones."""

import asyncio
import os
import time
from collections.abc import Sequence
from contextlib import suppress

from portal import limits as api_limits
from portal.client.errors import Refused
from portal.client.reservations.asking import batches, refusals
from portal.client.reservations.places import in_repository
from portal.client.rest import Json
from portal.client.runner.acp import calls, edits
from portal.client.runner.acp.known import Program
from portal.client.runner.agents import Job
from portal.client.runner.transcript import cut

SERVER = "portal"
_RESERVED_SECONDS = 5

_REFUSED = "This was refused, and did not run:\n{what}"
_ALLOWED = "A person allowed this:\n{what}\n\nThey added:\n{feedback}"
_FEEDBACK = "The reason given:\n{feedback}"
_GO_ON = "Do not try to do the same another way. Go on with your work, or report what stops you."
_NOT_YET = """\
Not yet: nobody has answered whether this may run, so it did not run:
{what}

That is no refusal. Do not try another way, and do not report your task as blocked. End your turn now. You keep your \
task, and are started again with the answer. If it is allowed then, make exactly the same call."""


class Gate:
    def __init__(self, job: Job, command: Sequence[str]) -> None:
        self._job = job
        self._command = command
        self._one_at_a_time = asyncio.Lock()
        self._said_not_yet = False
        # A refusal carries no text, so what the agent must hear waits here for a prompt of its own.
        self._news: list[str] = []
        # Nothing more is allowed in this turn, or the agent would act on a bare refusal before it has heard the rest.
        self.interrupts = False
        self.refused = False
        self._has_feedback = False

    def next_turn(self, *, cut_short: bool) -> str:
        """What to tell the agent of the turn that has ended. One that went on after a bare refusal knows it all."""
        news = self._news if cut_short or self._has_feedback else []
        self._news, self.interrupts, self.refused, self._has_feedback = [], False, False, False
        return "\n\n".join(news)

    async def allows(self, call: Json, program: Program) -> bool:
        if self.interrupts:
            return False
        if reserved := await self._reserved(call):
            self._note({"status": "denied", "feedback": "\n".join(reserved)}, call.get("title") or "An edit")
            return False
        if calls.server_of(call, program) == SERVER or self._is_an_ordinary_edit(call, program):
            return True
        question = calls.question_about(call, program, self._job.folder)
        async with self._one_at_a_time:
            if self.interrupts:
                return False
            answer = await self._ask(question)
            self._note(answer, question.get("command") or question["title"])
        return bool(answer["status"] == "allowed")

    async def _reserved(self, call: Json) -> list[str]:
        """Why the call may not change its files. Without a quick answer, the work goes on."""
        if call.get("kind") not in ("edit", "delete", "move"):
            return []
        folder, held = self._job.folder, []
        with suppress(Refused, TimeoutError):
            async with asyncio.timeout(_RESERVED_SECONDS):
                for batch in batches(in_repository([folder / path for path in calls.paths_of(call)], folder)):
                    held += refusals(await self._job.link.get("me/signals", editing=batch))
        return held

    def _is_an_ordinary_edit(self, call: Json, program: Program) -> bool:
        if call.get("kind") != "edit" or program.edits_unasked or calls.server_of(call, program):
            return False
        paths = calls.paths_of(call)
        return bool(paths) and all(edits.is_ordinary(path, self._job.folder, self._command) for path in paths)

    async def _ask(self, question: Json) -> Json:
        job = self._job
        # The program's id for a call is no proof that it is the same one, and an "allow once" must not be used twice.
        question = question | {"call": os.urandom(16).hex()}
        deadline = time.monotonic() + (0 if self._said_not_yet else job.limits.patience)
        with job.clock.stopped():
            while True:
                wait = round(min(max(deadline - time.monotonic(), 0), api_limits.WAIT_SECONDS), 2)
                try:
                    answer = await job.link.post(f"runs/{job.run_id}/permissions", **question, wait=wait)
                except Refused as refusal:
                    return {"status": "denied", "feedback": f"It could not be put to a person. {refusal.detail}"}
                except UnicodeError:
                    return {"status": "denied", "feedback": "It could not be put to a person: it is not valid text."}
                if answer["status"] != "pending" or not wait:
                    return answer

    def _note(self, answer: Json, what: str) -> None:
        status, feedback, what = answer["status"], answer.get("feedback"), cut(what, 2000)
        word = {"allowed": "Allowed", "pending": "Not answered yet"}.get(status, "Refused")
        ref = f" ({answer['confirmation']})" if answer.get("confirmation") else ""
        self._job.transcript.add("note", f"{word}{ref}: {what}")
        self._has_feedback |= bool(feedback)
        if status == "allowed":
            self._news += [_ALLOWED.format(what=_quoted(what), feedback=_quoted(feedback))] if feedback else []
            return
        self.refused = True
        self.interrupts = status == "pending" or bool(feedback)
        if status != "pending":
            reason = [_FEEDBACK.format(feedback=_quoted(feedback))] if feedback else []
            self._news += [_REFUSED.format(what=_quoted(what)), *reason, _GO_ON]
        elif not self._said_not_yet:
            self._said_not_yet = True
            self._news.append(_NOT_YET.format(what=_quoted(what)))


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())
