from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Case, QuerySet, When
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from messaging.admin.queue import KINDS, load_whole, questions
from messaging.models import Confirmation, ConfirmationStatus
from messaging.models.confirmations import Needs
from messaging.selectors.confirmations import confirmations_visible_to
from messaging.services import confirmations, revoking
from portal import limits
from portal.actors import Actor
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.forms import Text
from portal.admin.lists import Filter, project_filter
from portal.admin.queue import Queue, is_urgent
from portal.db.transactions import write_transaction
from portal.errors import Invalid
from portal.extensions import ExtensionPoint
from portal.refs import Kind
from portal.selectors.book import projects_visible_to

# Each button's label, and the decision that it makes.
_BUTTONS: dict[str, tuple[Any, confirmations.Decision]] = {
    "approve": (_("Approve"), "approve"),
    "always": (_("Always allow"), "approve"),
    "reject": (_("Reject"), "reject"),
    "none": (_("None of these"), "reject"),
    "answer": (_("Send the answer"), "answer"),
}
_SAID = {
    "approve": _("Approved %(ref)s. %(who)s has been told."),
    "reject": _("Rejected %(ref)s. %(who)s has been told."),
    "answer": _("Answered %(ref)s. %(who)s has been told."),
}


@ExtensionPoint
def correction_given(*, actor: Actor, confirmation: Confirmation) -> str:
    """A person rejected it and asked for the feedback to be remembered. Returns the memory's ref."""
    raise NotImplementedError


class DecideForm(forms.Form):
    decision = forms.ChoiceField(label=_("Decision"), choices=[(name, row[0]) for name, row in _BUTTONS.items()])
    # By position, since a browser would not send an option's text back unchanged.
    option = forms.IntegerField(label=_("Option"), min_value=0, required=False)
    feedback = Text(label=_("Feedback"), required=False)
    correction = forms.BooleanField(required=False)
    onward = forms.BooleanField(required=False)


class RevokeForm(forms.Form):
    reason = Text(label=_("Reason"))


class Chosen(forms.TypedMultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        return value.isascii() and value.isdigit() and len(value) < len(str(limits.ID))


class ApproveManyForm(forms.Form):
    chosen = Chosen(label=_("To approve"), coerce=int, error_messages={"required": _("Tick at least one.")})
    feedback = Text(label=_("Feedback"), required=False)


class RecordForm(forms.Form):
    project = forms.ChoiceField(label=_("Project"))
    subject = forms.CharField(
        label=_("What you decided"), help_text=_("One line that stands by itself, such as “We ship 2.4 on Monday”.")
    )
    body = Text(
        label=_("Terms and limits"),
        required=False,
        help_text=_("Optional. Every agent that is shown the decision reads this too, to judge what it covers."),
    )

    def __init__(self, data: Any, projects: list[str]) -> None:
        super().__init__(data)
        # With several projects none is chosen beforehand, since its lead is told at once.
        prompt = [] if len(projects) == 1 else [("", _("Choose a project"))]
        self.fields["project"].choices = [*prompt, *((one, one) for one in projects)]  # type: ignore[attr-defined]


@admin.register(Confirmation)
class ConfirmationAdmin(PortalAdmin):
    list_template = "messaging/confirmations.html"
    row_template = "messaging/confirmation_row.html"
    detail_template = "messaging/confirmation.html"
    filters = [Filter("status", _("Any status"), ConfirmationStatus.choices), project_filter("project")]
    search_fields = ["subject", "body", "feedback"]

    def visible(self, actor: Actor) -> QuerySet[Confirmation]:
        return confirmations_visible_to(actor)

    def detail(self, actor: Actor, item: Confirmation) -> dict[str, Any]:
        load_whole([item])
        return {
            "title": item.subject,
            "open": item.is_pending and item.expires_at > timezone.now(),
            "task": Kind.TASK.ref(item.task_id) if item.task_id else "",
            "revision": item.revisions.order_by("pk").last(),
        }

    @action("<int:pk>/decide/", form=DecideForm)
    @write_transaction
    def decide(
        self,
        actor: Actor,
        item: Confirmation,
        decision: str,
        option: int | None,
        feedback: str,
        correction: bool,
        onward: bool,
    ) -> Done:
        if decision == "none" and item.is_pending and not feedback:
            raise Invalid.field("feedback", str(_("Say what you want instead of these options.")))
        made = _BUTTONS[decision][1]
        chosen = dict(enumerate(item.options)).get(option, "") if decision == "approve" and option is not None else ""
        decided = confirmations.decide(
            actor=actor,
            confirmation_id=item.pk,
            decision=made,
            option=chosen,
            feedback=feedback,
            always=decision == "always",
        )
        staged = correction_given(actor=actor, confirmation=decided) if correction and made == "reject" else []
        notes = [_("Your feedback is in memory as %(ref)s.") % {"ref": ref} for ref in staged]
        notes += [str(_("That command is allowed for it from now on."))] if decision == "always" else []
        following = Queue(actor, KINDS).first(1) if onward else []
        url = self.url("change", following[0].pk) if following else reverse("admin:index")
        return Done(" ".join([_SAID[made] % {"ref": item.ref, "who": item.asker}, *notes]), url)

    @action("<int:pk>/revoke/", form=RevokeForm)
    def revoke(self, actor: Actor, item: Confirmation, reason: str) -> Done:
        revoking.revoke(actor=actor, confirmation_id=item.pk, reason=reason)
        said = _("%(ref)s is revoked. Those who were given it have been told.")
        return Done(said % {"ref": item.ref}, self.url("change", item.pk))

    @page("record/")
    def record(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        projects = projects_visible_to(actor).filter(archived=False).order_by("key")
        form = RecordForm(request.POST or None, list(projects.values_list("address", flat=True)))

        def save() -> Done:
            recorded = confirmations.record_decision(actor=actor, **form.cleaned_data)
            said = _("Recorded as %(ref)s. %(who)s has been told.")
            return Done(said % {"ref": recorded.ref, "who": recorded.project.lead}, self.url("change", recorded.pk))

        return self.form_page(
            request,
            form,
            save,
            title=_("Record a decision"),
            intro=_("Decided something in a chat or aloud? Record it, and agents can cite it. It cannot be edited."),
            submit=_("Record the decision"),
            only_by_button=True,
            cancel=self.url("changelist"),
        )

    @page("approve/")
    def review_many(self, request: HttpRequest) -> HttpResponseBase:
        """One that needs a choice or an answer of its own is left out."""
        plain = questions(actor_of(request)).filter(options=[], needs=Needs.APPROVAL)
        ordinary = Case(When(is_urgent("confirmation"), then=0), default=1)
        items = list(plain.order_by(ordinary, "pk")[: limits.DEFAULT_PAGE])
        load_whole(items)
        return self.render(request, "messaging/approve_many.html", title=_("Approve several"), items=items)

    @action("approve/chosen/", form=ApproveManyForm)
    @write_transaction
    def approve_many(self, actor: Actor, chosen: list[int], feedback: str) -> Done:
        """All or none: the person agreed to this list, not to what is left of it."""
        if len(chosen) > limits.DEFAULT_PAGE:
            raise Invalid.field("chosen", _("Tick at most %(limit)s.") % {"limit": limits.DEFAULT_PAGE})
        if self.visible(actor).filter(pk__in=chosen, relayed=True).exists():
            raise Invalid.field("chosen", str(_("A permission is decided on its own card.")))
        refs = [
            confirmations.decide(actor=actor, confirmation_id=pk, decision="approve", feedback=feedback).ref
            for pk in sorted(set(chosen))
        ]
        said = ngettext("Approved %(count)s request: %(refs)s.", "Approved %(count)s requests: %(refs)s.", len(refs))
        return Done(said % {"count": len(refs), "refs": ", ".join(refs)}, reverse("admin:index"))
