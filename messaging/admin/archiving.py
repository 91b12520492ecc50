"""The letters' and requests' part of the warning before a role or a project is archived."""

from typing import Any

from messaging.models import Authority, Confirmation, ConfirmationStatus, Letter, LetterStatus
from messaging.models.letters import UNFINISHED
from portal.actors import Actor
from portal.models import Project, Role


def mail_at_stake(actor: Actor, item: Role | Project) -> dict[str, Any]:
    roles = [item] if isinstance(item, Role) else item.roles.all()
    letters = Letter.objects.filter(recipient__in=roles, status__in=set(UNFINISHED) - {LetterStatus.DEAD})
    return {
        "letters": letters.exclude(authority=Authority.SYSTEM).count(),
        "requests": Confirmation.objects.filter(asker__in=roles, status=ConfirmationStatus.PENDING).count(),
    }
