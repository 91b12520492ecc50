"""Prepared reads that follow a visibility rule. The rule stays written once, for the ORM."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet

from portal.actors import Actor
from portal.db.prepared import Given, Select, Slot

R = TypeVar("R")


class SelectFor(Generic[R]):
    """A `Select` whose function takes the actor first, and is compiled once for each kind of actor.

    The function is given a stand-in that has only ids and what tells the kinds apart, so a rule that asks it for
    anything else fails, and cannot give one actor's answer to another.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, R]]) -> None:
        self._select = Select(lambda kind, *choice: build(_stand_in(*kind), *choice))

    def __call__(self, actor: Actor, *choice: Hashable, **values: Given) -> list[R]:
        if role := actor.role:
            kind = ("role", ("is_lead", role.is_lead), ("is_member", role.is_member))
            return self._select(kind, *choice, actor=role.pk, home=role.project_id, **values)
        person = actor.require_person()
        return self._select(("user", ("is_superuser", person.is_superuser)), *choice, actor=person.pk, **values)


def _stand_in(field: str, *facts: tuple[str, bool]) -> Actor:
    someone: Any = Slot("actor")
    vars(someone).update(facts, pk=Slot("actor"), project_id=Slot("home"))
    return Actor(**{field: someone})
