"""`{% load memory %}`"""

from django import template

from governance import policy
from governance.models import Memory, MemoryClass, Signal
from governance.selectors.memory import lookalikes
from governance.services.review import destinations
from portal.refs import Kind

register = template.Library()
register.filter(lookalikes)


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
