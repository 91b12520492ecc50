import re

from django.db.models import QuerySet

from governance.models import Skill
from portal.actors import Actor
from portal.selectors.book import responsible_for
from portal.text.spelling import fold


def name_key(name: str) -> str:
    """`Review findings`, `review-findings` and `review_findings` are one name."""
    return re.sub(r"[\s_-]+", "_", fold(name).strip())


def skills_visible_to(actor: Actor) -> QuerySet[Skill]:
    skills = Skill.objects.select_related("project")
    return (
        skills.filter(project=actor.role.project_id) if actor.role else skills.filter(responsible_for(actor, "project"))
    )
