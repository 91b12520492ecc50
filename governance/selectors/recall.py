"""The memory in force that answers a question, or that bears on a task."""

from collections.abc import Collection, Sequence
from datetime import datetime

from django.db.models import QuerySet

from governance.models import Memory, MemoryClass, Status
from governance.places import GLOBAL_NAMESPACE, Place
from governance.recall import terms
from governance.recall.ranking import Ranked, View
from governance.selectors.memory import in_force_for, stale_before, with_provenance
from portal import limits, refs
from portal.actors import Actor
from portal.db.search import having
from portal.models import Role
from portal.selectors.book import projects_visible_to
from portal.text.words import bare, wanted_terms
from tasks.models import Task

# What shares only a stray word with a task, beside entries that share much more, does not bear on it.
_SHARE_OF_THE_BEST = 0.25


def recall(
    actor: Actor, question: str, *, limit: int, classes: Sequence[str] = (), only: QuerySet[Memory] | None = None
) -> list[Memory]:
    """The best first. `only` narrows the answer at the cost of reading its ids, which `classes` does not have."""
    view = _view(_namespaces_of(actor), terms.of_question(question), classes)
    among = view.of_classes(classes) if classes else view.everything
    rows = in_force_for(actor).filter(**{"memory_class__in": classes} if classes else {})
    if only is not None:
        among &= view.with_ids(only.values_list("pk", flat=True))
        rows = rows.filter(pk__in=only.values("pk"))
    pks = [one.pk for one in view.best(among, limit)]
    kind, number = refs.split(bare(question))
    if kind is refs.Kind.MEMORY:
        pks = list(rows.filter(pk=number or 0).values_list("pk", flat=True)) or pks
    elif not pks and (wanted := wanted_terms(question)):
        # It may be the beginning of a word, or a sign.
        pks = list(having(rows, wanted).order_by("-pk").values_list("pk", flat=True)[:limit])
    return _loaded(pks)


def for_task(actor: Actor, task: Task, *, limit: int, classes: Sequence[str]) -> list[Memory]:
    return _loaded(bearing_on([task], _namespaces_of(actor), limit=limit, classes=classes))


def bearing_on(
    tasks: Sequence[Task], namespaces: Collection[str], *, limit: int, classes: Sequence[str], also: Sequence[int] = ()
) -> list[int]:
    """Ids, the best first, among these classes and the entries in `also`. Each task has its own best."""
    shares: dict[int, float] = {}
    for task in tasks:
        wording = "\n".join([task.title, task.done_when, task.description])[: limits.QUESTION_CHARS]
        view = _view(namespaces, [one for one in terms.of_question(wording) if one.has_a_subject], classes)
        for pk, share in _shares_of_the_best(view.best(view.of_classes(classes) | view.with_ids(also), limit)):
            shares[pk] = max(share, shares.get(pk, 0))
    return sorted((pk for pk in shares if shares[pk] >= _SHARE_OF_THE_BEST), key=lambda pk: -shares[pk])[:limit]


def written_since(moment: datetime, memory_class: MemoryClass, namespaces: Collection[str]) -> QuerySet[Memory]:
    return _weightless(memory_class, namespaces).filter(created_at__gt=moment)


def _shares_of_the_best(ranked: Sequence[Ranked]) -> list[tuple[int, float]]:
    best = max((one.score for one in ranked), default=1)
    return [(one.pk, one.score / best) for one in ranked]


def _view(namespaces: Collection[str], wanted: Sequence[terms.Wanted], classes: Sequence[str]) -> View:
    stale = _weightless(MemoryClass.BUFFER, namespaces).filter(created_at__lte=stale_before())
    return View(namespaces, wanted, classes=classes, without=stale.values_list("pk", flat=True))


def _weightless(memory_class: MemoryClass, namespaces: Collection[str]) -> QuerySet[Memory]:
    """No daily note or buffer has a weight. Saying so lets the index narrow by date."""
    return Memory.objects.filter(namespace__in=namespaces, status=Status.IN_FORCE, memory_class=memory_class, weight=0)


def _namespaces_of(actor: Actor) -> list[str]:
    if actor.role:
        return Place.of_role(actor.role).in_view
    roles = Role.objects.filter(project__in=projects_visible_to(actor).values("pk")).select_related("project")
    return sorted({GLOBAL_NAMESPACE}.union(*(Place.of_role(role).in_view for role in roles)))


def _loaded(pks: Sequence[int]) -> list[Memory]:
    # By id alone, or the database would walk the caller's namespaces in search of them.
    rows = with_provenance(Memory.objects.all()).in_bulk(pks)
    return [rows[pk] for pk in pks if rows[pk].is_in_force]
