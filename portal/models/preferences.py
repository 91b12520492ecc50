from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils.translation import gettext_lazy as _


def languages() -> list[tuple[str, str]]:
    return list(settings.LANGUAGES)


class Preference(models.Model):
    """What a person has chosen for themselves. With no language, the browser's counts."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    language = models.CharField(_("language"), max_length=16, choices=languages, blank=True)

    def __str__(self) -> str:
        return str(self.user)
