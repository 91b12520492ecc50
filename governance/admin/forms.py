from typing import Any, cast

from django import forms
from django.utils.translation import gettext_lazy as _

from governance import policy
from governance.briefing.compose import BUDGET
from governance.models import MemoryClass, Scope, Signal
from governance.services.placing import may_change_global
from governance.services.writing import NoteFields
from portal import limits
from portal.actors import Actor
from portal.admin.forms import Text
from portal.models import Role
from portal.selectors.book import roles_visible_to

_WRITABLE = [*policy.LASTING, MemoryClass.STATE, MemoryClass.DAILY, MemoryClass.BUFFER, MemoryClass.CANDIDATES]
# Types that a person would not reach by naming a class.
_OWN_CHOICE = {
    MemoryClass.SYSTEM_RULES: ("behaviour_style", _("Style of behaviour")),
    MemoryClass.STATE: ("boundary", _("Boundary")),
}


def _active_roles(actor: Actor) -> list[Role]:
    roles = roles_visible_to(actor).filter(archived=False, project__archived=False)
    return list(roles.order_by("project__key", "-is_lead", "key"))


def _id_field(*, required: bool = True) -> forms.IntegerField:
    return forms.IntegerField(min_value=1, max_value=limits.ID, required=required, widget=forms.HiddenInput)


class PromoteForm(forms.Form):
    text = Text(label=_("Text"), required=False)
    to = forms.ChoiceField(label=_("Promote to"), choices=MemoryClass.choices, required=False)
    signals = forms.MultipleChoiceField(label=_("Signals"), choices=Signal.choices, required=False)
    scope = forms.ChoiceField(label=_("For"), choices=Scope.choices, required=False)
    replaces = _id_field(required=False)


class KeepForm(forms.Form):
    text = Text(label=_("Text"), required=False)


class ReplaceForm(forms.Form):
    text = Text(label=_("The words that agents will be told"))


class _Ids(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[int]:
        return [_id_field().clean(one) for one in value or ()]


class RetireForm(forms.Form):
    copies = _Ids(required=False)


class SettleForm(forms.Form):
    other = _id_field()
    keep_both = forms.BooleanField(required=False)


class WriteForm(forms.Form):
    text = Text(
        label=_("Text"), help_text=_("Unless you make it a candidate, it is in force at once, under your name.")
    )
    type = forms.ChoiceField(label=_("Kind"))
    audience = forms.ChoiceField(label=_("For"))
    key = forms.CharField(
        label=_("Key"),
        required=False,
        help_text=_(
            "Optional. A later text with the same key replaces this one, and an agent's waits for your review."
        ),
    )

    def __init__(self, *args: Any, actor: Actor, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        kinds = []
        for one in _WRITABLE:
            kinds += [(policy.TYPE_OF_CLASS[one], one.label), *([_OWN_CHOICE[one]] if one in _OWN_CHOICE else [])]
        audiences: list[tuple[str, Any]] = [("", _("Choose…"))]
        for role in _active_roles(actor):
            if role.is_lead:
                whole = _("%(project)s: every role") % {"project": role.project.address}
                audiences.append((f"{Scope.PROJECT}:{role.project.address}", whole))
            audiences.append((f"{Scope.ROLE}:{role.address}", role.address))
        if may_change_global(actor):
            audiences.append((f"{Scope.GLOBAL}:", Scope.GLOBAL.label))
        _offer(self, type=kinds, audience=audiences)

    @property
    def note(self) -> NoteFields:
        fields = dict(self.cleaned_data)
        scope, _colon, address = fields.pop("audience").partition(":")
        return cast(NoteFields, fields | {"scope": scope} | ({scope: address} if address else {}))


class ToldForm(forms.Form):
    role = forms.ChoiceField(widget=forms.Select({"aria-label": _("Role"), "data-submits": True}))
    mode = forms.ChoiceField(
        choices=[("startup", _("When it starts")), ("recovery", _("When it has lost its context"))],
        widget=forms.Select({"aria-label": _("Mode"), "data-submits": True}),
    )
    budget = forms.IntegerField(
        min_value=limits.SMALLEST_BRIEFING_CHARS,
        max_value=limits.BRIEFING_CHARS,
        widget=forms.NumberInput({"aria-label": _("Budget, in characters"), "title": _("Budget, in characters")}),
    )

    def __init__(self, asked: dict[str, Any], *, actor: Actor) -> None:
        self.addresses = [role.address for role in _active_roles(actor)]
        super().__init__({"role": next(iter(self.addresses), ""), "mode": "startup", "budget": BUDGET} | asked)
        _offer(self, role=[(address, address) for address in self.addresses])


def _offer(form: forms.Form, **choices: list[Any]) -> None:
    for name, offered in choices.items():
        field = form.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = offered
