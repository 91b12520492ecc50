from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from messaging.models import ChannelKind
from messaging.services.notifications import EVENTS
from portal import limits
from portal.actors import Actor
from portal.admin.forms import EditForm, SecretInput
from portal.selectors.book import projects_visible_to


def _url_field(*, required: bool, help_text: Any) -> forms.CharField:
    return forms.CharField(label=_("URL"), required=required, help_text=help_text, widget=SecretInput)


def _events_field() -> forms.MultipleChoiceField:
    """Those that wait for a person come first."""
    return forms.MultipleChoiceField(
        label=_("Send when"),
        required=False,
        choices=lambda: [
            (name, kind.label) for name, kind in sorted(EVENTS.items(), key=lambda event: not event[1].needs_person)
        ],
        initial=lambda: [name for name, kind in EVENTS.items() if kind.needs_person],
        widget=forms.CheckboxSelectMultiple,
    )


class NewChannelForm(forms.Form):
    project = forms.ChoiceField(label=_("Project"))
    kind = forms.ChoiceField(
        label=_("Kind"),
        choices=[
            (ChannelKind.APPRISE, _("Email, Slack, Telegram or another service, through Apprise")),
            (ChannelKind.WEBHOOK, _("A signed webhook, for a program of your own")),
        ],
        initial=ChannelKind.APPRISE,
        widget=forms.RadioSelect,
    )
    url = _url_field(
        required=True,
        help_text=_(
            "Such as mailtos://user:password@example.com, tgram://bot-token/chat-id or, for a webhook, "
            "https://example.com/hook. Once saved, it is never shown again."
        ),
    )
    name = forms.CharField(label=_("Name"), required=False, help_text=_("Optional."))
    events = _events_field()

    def __init__(self, *args: Any, actor: Actor, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        projects = projects_visible_to(actor).filter(archived=False).order_by("key")
        self.fields["project"].choices = projects.values_list("address", "address")  # type: ignore[attr-defined]


class ChannelForm(EditForm):
    name = forms.CharField(label=_("Name"))
    url = _url_field(required=False, help_text=_("Leave it empty to keep the present one."))
    events = _events_field()
    paused = forms.BooleanField(
        label=_("Paused"), required=False, help_text=_("What happens during a pause is not sent afterwards.")
    )


class DismissForm(forms.Form):
    up_to = forms.IntegerField(widget=forms.HiddenInput, min_value=0, max_value=limits.ID)
