"""Email, chat and everything else that Apprise reaches.

Apprise runs in a process of its own. That is the only way to give its blocking calls one deadline, and it keeps
Apprise's memory and its logs, which quote URLs, out of the portal.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from messaging.models import Notification
from messaging.senders import failures, wording
from portal.errors import Invalid, Unavailable

_SCRIPT = Path(__file__).with_name("apprise_process.py")
_CHECK_SECONDS = 30


def describe(url: str) -> str:
    """The URL as it may be shown. Refuses one that cannot work."""
    try:
        outcome = _run({"url": url}, _CHECK_SECONDS)
    except failures.DeliveryFailed as failure:
        raise Unavailable(_("Apprise could not check this URL. Try again."), retry_after=5) from failure
    if "unusable" in outcome:
        raise Invalid.field("url", _why_unusable(outcome["unusable"]))
    # Apprise's own masking leaves the ends of a token, and whole headers.
    return f"{outcome['service']} ({url.partition('://')[0].lower()}://…)"


def send(notification: Notification) -> None:
    job = {"url": notification.channel.url, "title": wording.subject(notification), "body": wording.body(notification)}
    match _run(job, settings.PORTAL_NOTIFY_SECONDS):
        case {"sent": True, "answer": answer}:
            if refusal := failures.refusal_in(answer):
                raise refusal
            return
        case {"unusable": reason}:
            raise failures.DeliveryFailed(_why_unusable(reason), permanent=True)
        case {"smtp": code}:
            raise failures.answered_smtp(code)
        case {"http": status, "retry_after": retry_after}:
            raise failures.answered_http(status, retry_after)
        case {"error": "SSLCertVerificationError"}:
            raise failures.untrusted_certificate()
        case {"error": error_class}:
            raise failures.connection_failed(error_class)
    raise failures.DeliveryFailed(failures.NOT_TAKEN())


def _why_unusable(reason: str) -> str:
    if reason == "reads_files":
        return _("This URL names a template or key file. A channel may not read files on the portal's machine.")
    return _("Apprise does not understand this URL. Compare it with its service's page at appriseit.com.")


def _run(job: dict[str, str], seconds: float) -> dict[str, Any]:
    try:
        # The URL goes by standard input, since any user of the machine can read a command line.
        finished = subprocess.run(
            [sys.executable, "-P", _SCRIPT],
            input=json.dumps(job).encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=seconds,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise failures.timed_out(seconds) from None
    except subprocess.CalledProcessError as error:
        raise failures.DeliveryFailed(failures.APPRISE_STOPPED(status=error.returncode)) from None
    outcome: dict[str, Any] = json.loads(finished.stdout.splitlines()[-1])
    return outcome
