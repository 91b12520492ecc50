"""`{% load memory %}`"""

from typing import Any

from django import template
from django.contrib.auth.models import User

from governance import policy
from governance.models import Memory, MemoryClass, Scope, Signal
from governance.selectors.memory import lookalikes
from governance.services.placing import may_change_global
from governance.services.review import destinations, is_replaceable
from portal.actors import Actor
from portal.refs import Kind

register = template.Library()
register.filter(lookalikes)
register.filter(is_replaceable)


@register.filter
def may_change(user: User, memory: Memory) -> bool:
    return memory.scope != Scope.GLOBAL or may_change_global(Actor(user=user))


@register.filter
def signal_label(name: str) -> str:
    return str(Signal(name).label)


@register.filter
def task_ref(pk: int) -> str:
    return Kind.TASK.ref(pk)


@register.filter
def confirmation_ref(pk: int) -> str:
    return Kind.CONFIRMATION.ref(pk)


@register.filter
def destination(candidate: Memory) -> str:
    return str(destinations(candidate)[0].label)


@register.filter
def is_rule(memory: Memory) -> bool:
    return memory.memory_class in policy.RULES


@register.filter
def class_of_type(standard: str) -> MemoryClass:
    return policy.ROUTES[standard].to


@register.filter
def chosen_for(unsent: dict[str, Any] | None, action: str) -> dict[str, Any]:
    """The choices in the form with this action, if it has just been refused."""
    return unsent.get("chosen", {}) if unsent and unsent["action"] == action else {}
