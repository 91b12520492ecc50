"""Why a delivery failed. The words are always ours: a library's or a receiver's could quote the secret URL."""

import json
import math
import re
import time
from datetime import UTC
from email.utils import parsedate_to_datetime
from http import HTTPStatus

from django.utils.translation import gettext_noop

from portal.stored_text import VERBATIM, Sentence, Stored, in_english

NOT_TAKEN = Sentence("not_taken", gettext_noop("The service did not take it. Check the URL's token and recipients."))
APPRISE_STOPPED = Sentence("apprise_stopped", gettext_noop("Apprise stopped with status %(status)s."))
_UNTRUSTED = Sentence("untrusted_certificate", gettext_noop("its certificate is not trusted"))
CRASHED = Sentence("sender_crashed", gettext_noop("The portal could not send it (%(cause)s)."))
_TIMED_OUT = Sentence("timed_out", gettext_noop("The receiver did not answer within %(seconds)s s."))
_CONNECTION_FAILED = Sentence("connection_failed", gettext_noop("The connection to the receiver failed (%(cause)s)."))
_ANSWERED = Sentence("http_answer", gettext_noop("The receiver answered %(answer)s."))
_REDIRECTED = Sentence("redirected", gettext_noop("Redirects are not followed: give the final URL."))
_MAIL_ANSWERED = Sentence("smtp_answer", gettext_noop("The mail server answered %(code)s."))
_CHECK_LOGIN = Sentence("check_login", gettext_noop("Check the user name and the password."))
_REFUSED = Sentence("refused_with_code", gettext_noop("The service refused it with the error code %(code)s."))
WRONG_KEY = Sentence(
    "wrong_secret_key",
    gettext_noop(
        "The portal's secret key has changed, so it cannot read this channel's secrets. Set PORTAL_OLD_SECRET_KEY to "
        "the earlier key and restart. Or enter the URL again and, for a webhook, make a new signing secret."
    ),
)

# DingTalk's and WeCom's codes for "busy" and "too fast".
_ERRCODES_WORTH_A_RETRY = {"-1", "45009", "130101", "410100"}
_WORTH_A_RETRY = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS}
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class DeliveryFailed(Exception):
    def __init__(self, *why: Stored | str, permanent: bool = False, retry_after: int = 0) -> None:
        self.sentences = [VERBATIM(text=one) if isinstance(one, str) else one for one in why]
        self.reason = in_english(self.sentences)
        super().__init__(self.reason)
        self.permanent = permanent
        self.retry_after = retry_after


def timed_out(seconds: float) -> DeliveryFailed:
    return DeliveryFailed(_TIMED_OUT(seconds=f"{seconds:g}"))


def connection_failed(error_class: str) -> DeliveryFailed:
    return DeliveryFailed(_CONNECTION_FAILED(cause=error_class))


def untrusted_certificate() -> DeliveryFailed:
    return DeliveryFailed(Stored(code=_CONNECTION_FAILED.code, values={"cause": _UNTRUSTED()}))


def answered_http(status: int, retry_after: str = "") -> DeliveryFailed:
    answer = f"{status} {_PHRASES.get(status, '')}".strip()
    advice = [_REDIRECTED()] if 300 <= status < 400 else []
    return DeliveryFailed(
        _ANSWERED(answer=answer),
        *advice,
        permanent=status < 500 and status not in _WORTH_A_RETRY,
        retry_after=_seconds_until(retry_after.strip()),
    )


def _seconds_until(retry_after: str) -> int:
    """The header holds a number of seconds, or a date."""
    if retry_after.isdecimal():
        return int(retry_after[:9])
    try:
        date = parsedate_to_datetime(retry_after)
        return max(0, math.ceil(date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()))
    except (ValueError, OverflowError):
        return 0


def refusal_in(answer: str | bytes) -> DeliveryFailed | None:
    """Some services refuse inside an HTTP 200: DingTalk and WeCom with an `errcode`, and Slack with `"ok": false`."""
    try:
        said = json.loads(answer)
    except (ValueError, RecursionError):
        return None
    match said:
        case {"errcode": errcode} if errcode and (code := str(errcode)) not in ("0", "200"):
            why = _REFUSED(code=code) if re.fullmatch(r"-?[0-9]{1,9}", code) else NOT_TAKEN()
            return DeliveryFailed(why, permanent=code not in _ERRCODES_WORTH_A_RETRY)
        case {"ok": False}:
            return DeliveryFailed(NOT_TAKEN(), permanent=True)
    return None


def answered_smtp(code: int) -> DeliveryFailed:
    advice = [_CHECK_LOGIN()] if code in (530, 534, 535) else []
    return DeliveryFailed(_MAIL_ANSWERED(code=code), *advice, permanent=code >= 500)
