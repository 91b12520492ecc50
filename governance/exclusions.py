"""What is never kept. A refusal names the field and the kind, and never repeats the text."""

from django.utils.translation import gettext as _

from governance.credentials import find_credential
from governance.errors import NotMemory, SecretDetected
from portal import limits
from portal.errors import Invalid
from portal.text.checks import require_line, require_text
from portal.text.raw_output import is_raw_output


def require_keepable(field: str, text: str) -> None:
    """For the text of an entry, a candidate or a piece of evidence."""
    require_text(
        field, text, limit=limits.MEMORY_CHARS, advice=_("Keep the conclusion, and attach the rest to a task.")
    )
    require_no_secret(field, text)
    if not any(map(str.isalnum, text)):
        raise Invalid.field(field, _("Say it in words."))
    if is_raw_output(text):
        raise NotMemory(
            _("Raw logs and stack traces are not kept. Say what went wrong and what fixed it, and attach the log."),
            field=field,
        )


def require_remark(field: str, text: str) -> None:
    require_text(field, text, limit=limits.MEMORY_CHARS, blank=True)
    require_no_secret(field, text)


def require_label(field: str, text: str, *, blank: bool = True) -> None:
    require_line(field, text, limit=limits.LINE_CHARS, blank=blank)
    # First, so that a key pasted here is called a secret and not merely too long.
    require_no_secret(field, text)
    require_line(field, text, limit=limits.NAME_CHARS, blank=blank)


def require_no_secret(field: str, text: str) -> None:
    if text and (kind := find_credential(text)):
        detail = _(
            "`%(field)s` seems to hold a secret (%(kind)s), so nothing was kept. "
            "Say where the secret is found, such as the name of its variable, and leave its value out."
        )
        raise SecretDetected(detail % {"field": field, "kind": kind}, field=field)
