from django import forms
from django.utils.translation import gettext_lazy as _

from portal.admin.forms import Text


class PauseForm(forms.Form):
    pause_reason = Text(label=_("Reason"), required=False)

    def clean(self) -> dict[str, str]:
        """A bare Pause button on a stale page must not wipe what someone else has written since."""
        return {name: value for name, value in self.cleaned_data.items() if value}
