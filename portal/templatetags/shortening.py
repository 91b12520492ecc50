"""A built-in library, so that no template can reach Django's own `truncatechars`: `shortened` says why."""

from django import template
from django.template.defaultfilters import stringfilter

from portal.text.shortening import shortened

register = template.Library()


@register.filter
@stringfilter
def truncatechars(text: str, most: int | str) -> str:
    return shortened(text, int(most))
