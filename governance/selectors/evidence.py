"""Evidence, as search finds it."""

from django.db.models import F, Q, QuerySet

from governance.models import OPEN_STAGES, Evidence, Status
from governance.selectors.memory import candidates_visible_to
from portal.actors import Actor
from portal.models import Role


def of_candidates(role: Role | None) -> QuerySet[Evidence]:
    """Whoever sees a candidate sees its evidence."""
    return Evidence.objects.annotate(whole=F("candidate"))


def evidence_to_search(actor: Actor) -> QuerySet[Evidence]:
    """Of what is still proposed or in force. A candidate's own text is not searched, so nor is a repeat of it."""
    standing = Q(candidate__status__in=OPEN_STAGES) | Q(candidate__promoted_to__status=Status.IN_FORCE)
    evidence = Evidence.objects.filter(standing, candidate__in=candidates_visible_to(actor))
    return evidence.exclude(digest=F("candidate__digest")).annotate(status=F("candidate__status"))
