"""A slug repeats the words of its task's title, in a form in which an erased text would be missed."""

from django.db.models import Model

from portal.actors import Actor
from portal.selectors.book import responsible_for
from portal.text.redacting import Redactor
from tasks.models import Task
from tasks.services.commissioning import slug_from


def slugs_made_from(actor: Actor, redactor: Redactor) -> list[str]:
    """Not one that ends before the text begins."""
    tasks = Task.objects.filter(responsible_for(actor, "project", "origin")).values_list("title", "slug")
    return [
        slug
        for title, slug in tasks.iterator()
        if (left := redactor.redact(title)) != title and slug == slug_from(title)
        if not slug_from(left).startswith(slug)
    ]


def mend_slug(*, actor: Actor, row: Model) -> None:
    if isinstance(row, Task) and "[" in row.slug:
        row.slug = slug_from(row.slug)
        row.save(update_fields=["slug"])
