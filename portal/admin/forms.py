"""Forms check types and choices. Services check what a text may hold."""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from portal.actors import Actor
from portal.errors import Refusal
from portal.selectors.book import roles_visible_to


class Text(forms.CharField):
    """Several lines, with the line ends that an agent expects rather than a browser's CRLF."""

    widget = forms.Textarea(attrs={"rows": 3})

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Addresses(Text):
    """One a line or with commas between, since an address may hold a space."""

    widget = forms.Textarea(attrs={"rows": 1})

    def clean(self, value: Any) -> list[str]:
        return [one.strip() for one in re.split(r"[,\n]", super().clean(value)) if one.strip()]


class SecretInput(forms.TextInput):
    """For a secret that the person needs to see as they type it. Like a password, it is never kept as a draft."""

    def __init__(self) -> None:
        as_typed = {"autocomplete": "off", "spellcheck": "false", "autocapitalize": "off", "dir": "ltr"}
        super().__init__({"data-secret": True, **as_typed})


def is_secret(field: forms.BoundField) -> bool:
    return isinstance(field.field.widget, forms.PasswordInput) or "data-secret" in field.field.widget.attrs


class ManyFiles(forms.FileInput):
    allow_multiple_selected = True


class RoleChoice(forms.ModelChoiceField):
    """A menu of roles, which is empty until `offer` fills it for one person."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(None, empty_label=_("Choose a role"), **kwargs)

    @staticmethod
    def offer(form: forms.BaseForm, name: str, actor: Actor) -> bool:
        """Fill the form's field with the person's active roles. False if there are none."""
        field = form.fields[name]
        assert isinstance(field, RoleChoice)
        roles = roles_visible_to(actor).filter(archived=False, project__archived=False)
        field.queryset = roles.order_by("project__key", "-is_lead", "key")
        return roles.exists()


class EditForm(forms.Form):
    """Remembers what it showed, so that saving a stale page does not undo what someone else has changed since."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.show_hidden_initial = True

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


def add_refusal(form: forms.BaseForm, refusal: Refusal) -> None:
    """Put each part of a refusal beside the field that it is about."""
    for name, problems in (refusal.extra.get("fields") or {None: [refusal.detail]}).items():
        form.add_error(name if name in form.fields else None, " ".join(problems))


def in_words(form: forms.BaseForm) -> str:
    return " ".join(
        f"{form[name].label}: {problem}" if name in form.fields and not form[name].is_hidden else str(problem)
        for name, problems in form.errors.items()
        for problem in problems
    )
