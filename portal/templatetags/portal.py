"""`{% load portal %}`: the filters and tags that every page shares.

Importing Unfold's admin loads every tag library, so this one imports `portal.admin` only when a filter runs.
"""

from datetime import UTC, datetime

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from portal import refs as ref_syntax
from portal.stored_text import translated

register = template.Library()
register.filter(translated)


@register.filter
def markdown(text: str) -> SafeString:
    """Sanitised Markdown, with refs as links."""
    from portal.admin.markdown import render

    return format_html('<div class="md" dir="auto">{}</div>', render(str(text)))


@register.filter
def refs(text: object) -> SafeString:
    """Plain text with refs as links."""
    from portal.admin.markdown import link_refs

    return link_refs(str(text))


@register.filter
def page_of(ref: str) -> str:
    """The URL of a ref's page, or nothing if its kind has none."""
    from portal.admin.registry import ref_url

    return ref_url(*ref_syntax.split(ref)) or ""


@register.filter
def when(moment: datetime | None) -> str:
    """The browser rewrites this as "5 minutes ago" or a date, in its own time zone."""
    if not moment:
        return ""
    moment = moment.astimezone(UTC)
    return format_html(
        '<time datetime="{}">{}</time>', moment.isoformat(timespec="seconds"), f"{moment:%Y-%m-%d %H:%M} UTC"
    )


@register.simple_tag
def icon(name: str) -> SafeString:
    """A Material Symbol. Its name is drawn by CSS, so it is no part of the page's text."""
    return format_html('<span class="icon" data-icon="{}" aria-hidden="true"></span>', name)
