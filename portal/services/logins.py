"""Ending a person's logins, and lifting their lock-out."""

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.utils import timezone
from django.utils.translation import gettext as _


def end_logins(person: User) -> None:
    # Django keeps a session's person only inside its data.
    live = Session.objects.filter(expire_date__gt=timezone.now()).iterator()
    theirs = [session.pk for session in live if session.get_decoded().get(SESSION_KEY) == str(person.pk)]
    Session.objects.filter(pk__in=theirs).delete()


def lift_lock_out(person: User) -> None:
    from axes.utils import reset  # The worker runs without that app.

    reset(username=person.username)


class LiftLockOut:
    """Django tells its password validators of each new password, whether from its own page or `changepassword`."""

    def validate(self, password: str, user: User | None = None) -> None:
        """It refuses none."""

    def password_changed(self, password: str, user: User) -> None:
        lift_lock_out(user)

    def get_help_text(self) -> str:
        return _("A new password lifts a lock-out.")
