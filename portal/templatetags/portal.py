"""`{% load portal %}`: the filters and tags that every page shares."""

from datetime import UTC, datetime

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from portal import refs as ref_syntax
from portal.admin import markdown as markup
from portal.admin.registry import ref_url

register = template.Library()


@register.filter
def markdown(text: str) -> SafeString:
    """Sanitised Markdown, with refs as links."""
    return format_html('<div class="md" dir="auto">{}</div>', markup.render(str(text)))


@register.filter
def refs(text: object) -> SafeString:
    """Plain text with refs as links."""
    return markup.link_refs(str(text))


@register.filter
def page_of(ref: str) -> str:
    """The URL of a ref's page, or nothing if its kind has none."""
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
