"""A person's decision about a task, from its page or from its card in "Needs you"."""

import hashlib
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from django import forms
from django.utils.translation import gettext_lazy as _

from portal.actors import Actor
from portal.admin.forms import Text
from portal.db.transactions import write_transaction
from portal.errors import Conflict
from tasks.admin.timeline import latest_step
from tasks.models import Task
from tasks.services import decisions
from tasks.services.moves import lock_task

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Decision(NamedTuple):
    service: Callable[..., Task]
    text_field: str
    done: "StrOrPromise"


DECISIONS = {
    "approve": Decision(decisions.approve_task, "feedback", _("Approved %(task)s. It is open.")),
    "reject": Decision(decisions.reject_task, "feedback", _("Rejected %(task)s.")),
    "accept": Decision(decisions.accept_task, "feedback", _("Accepted %(task)s. It is closed.")),
    "return": Decision(decisions.return_task, "feedback", _("Returned %(task)s with your feedback.")),
    "unblock": Decision(decisions.unblock_task, "note", _("Unblocked %(task)s.")),
    "cancel": Decision(decisions.cancel_task, "reason", _("Cancelled %(task)s.")),
}


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(label=_("Decision"), choices=[(name, name) for name in DECISIONS])
    feedback = Text(label=_("Feedback"), required=False)
    seen = forms.CharField(widget=forms.HiddenInput)


def stamp(task: Task) -> str:
    """Changes whenever something that a decision rests on does."""
    state = (task.status, task.attempt, task.revision, task.blocked_reason)
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


@write_transaction
def decide(*, actor: Actor, task_id: int, decision: str, feedback: str, seen: str) -> str:
    task = lock_task(actor, task_id)
    if seen != stamp(task):
        detail = _("%(ref)s changed while you were reading, so nothing was done. Latest: %(step)s. It is %(status)s.")
        raise Conflict(detail % {"ref": task.ref, "step": latest_step(task), "status": task.get_status_display()})
    service, text_field, done = DECISIONS[decision]
    vouched = {"revision": task.revision} if decision == "approve" else {}
    service(actor=actor, task_id=task_id, **{text_field: feedback}, **vouched)
    return done % {"task": task}
