"""What text may hold. Accepted text is stored exactly as it was written."""

import re
from collections.abc import Iterable

from django.utils.translation import gettext as _
from rapidfuzz import fuzz, process

from portal import limits
from portal.errors import Invalid
from portal.text.spelling import fold

# No database stores a NUL in text, and a lone surrogate has no UTF-8 form.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SLUG = re.compile(r"[\w.-]+")


def nearest(written: str, known: Iterable[str], *, limit: int = 3) -> list[str]:
    """The known names that `written` could be a slip for, the likeliest first."""
    matches = process.extract(
        written[: limits.LINE_CHARS], list(known), scorer=fuzz.ratio, processor=fold, limit=limit, score_cutoff=55
    )
    return [match[0] for match in matches]


def require_text(field: str, value: str, *, limit: int, blank: bool = False, advice: str = "") -> None:
    if not blank and not value.strip():
        raise Invalid.field(field, _("This cannot be empty."))
    if len(value) > limit:
        message = _("The limit is %(limit)s characters; this has %(length)s.") % {
            "limit": f"{limit:,}",
            "length": f"{len(value):,}",
        }
        raise Invalid.field(field, f"{message} {advice}".strip())
    if UNSTORABLE.search(value):
        raise Invalid.field(field, _("Remove the NUL character or the lone surrogate."))


def require_body(field: str, value: str, *, blank: bool = False) -> None:
    require_text(field, value, limit=limits.BODY_CHARS, blank=blank, advice=_("Send long text as an attachment."))


def require_line(field: str, value: str, *, limit: int = limits.LINE_CHARS, blank: bool = False) -> None:
    require_text(field, value, limit=limit, blank=blank)
    if value and value.splitlines() != [value]:
        raise Invalid.field(field, _("Keep this to one line."))


def require_slug(field: str, value: str) -> None:
    require_text(field, value, limit=limits.SLUG_CHARS)
    if not _SLUG.fullmatch(value):
        raise Invalid.field(field, _("Use only letters, digits, dots, hyphens and underscores."))
