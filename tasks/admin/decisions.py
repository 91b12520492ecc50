"""A person's decision about a task, from its page or from its card in "Needs you"."""

from django import forms
from django.utils.translation import gettext_lazy as _

from portal.actors import Actor
from portal.admin.forms import Text
from portal.errors import Conflict
from tasks.admin.timeline import latest_step
from tasks.errors import StaleStamp
from tasks.models import Task
from tasks.moves import MOVES, Button, By
from tasks.services import decisions

_BUTTONS = {move.action: (move, move.button) for move in MOVES if move.button}


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(label=_("Decision"), choices=[(action, action) for action in _BUTTONS])
    feedback = Text(label=_("Feedback"), required=False)
    seen = forms.CharField(widget=forms.HiddenInput)


def buttons_for(task: Task, *, on_card: bool, asking: bool = False) -> dict[str, Button]:
    return {
        action: button
        for action, (move, button) in _BUTTONS.items()
        if task.status in move.sources
        and not (move.by == By.APPROVER and task.is_for_others_to_approve)
        and not (on_card and task.status in button.page_only_in)
        and bool(button.asks_on) == asking
        and button.shown(task)
    }


def decide(*, actor: Actor, task_id: int, decision: str, feedback: str, seen: str) -> str:
    move, button = _BUTTONS[decision]
    try:
        task = decisions.decide(actor=actor, task_id=task_id, move=move, words=feedback, stamp=seen)
    except StaleStamp as stale:
        now = {"ref": stale.task.ref, "step": latest_step(stale.task), "status": stale.task.get_status_display()}
        detail = _("%(ref)s changed while you were reading, so nothing was done. Latest: %(step)s. It is %(status)s.")
        raise Conflict(detail % now) from None
    if task.landing:
        return _("Accepted %(task)s. It closes when its change has landed.") % {"task": task}
    return button.done % {"task": task}
