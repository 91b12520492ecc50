from django.conf import settings
from django.contrib.auth.models import User

from portal.models import Preference


def language_of(person: User) -> str:
    """Empty if they have chosen none, or one that is no longer offered."""
    chosen = Preference.objects.filter(user=person, language__in=dict(settings.LANGUAGES))
    return chosen.values_list("language", flat=True).first() or ""
