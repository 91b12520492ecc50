from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from messaging.models import Confirmation
from portal.actors import Actor
from portal.errors import NotFound
from portal.refs import Kind
from portal.selectors.book import responsible_for


def confirmations_visible_to(actor: Actor) -> QuerySet[Confirmation]:
    confirmations = Confirmation.objects.select_related("asker__project", "project", "decided_by", "revoked_by")
    if actor.role and actor.role.is_member:
        # Members of a hub team could otherwise read each other through their questions.
        return confirmations.filter(asker=actor.role)
    if actor.role:
        # Another role's command may hold a secret.
        return confirmations.filter(Q(relayed=False) | Q(asker=actor.role), project=actor.role.project_id)
    return confirmations.filter(responsible_for(actor, "project"))


def get_confirmation(actor: Actor, confirmation_id: int, *, lock: bool = False) -> Confirmation:
    confirmations = confirmations_visible_to(actor)
    if lock:
        # Apart from the read: after waiting for a lock, PostgreSQL renews the locked row but not those joined to it.
        list(confirmations.filter(pk=confirmation_id).select_for_update(of=["self"], no_key=True).values_list("pk"))
    try:
        return confirmations.get(pk=confirmation_id)
    except Confirmation.DoesNotExist:
        ref = Kind.CONFIRMATION.ref(confirmation_id)
        raise NotFound(_("There is no confirmation %(ref)s that you can see.") % {"ref": ref}) from None
