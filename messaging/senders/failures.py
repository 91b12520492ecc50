"""Why a delivery failed. The words are always ours: a library's or a receiver's could quote the secret URL."""

from http import HTTPStatus

from django.utils.translation import gettext_noop

from portal.stored_text import stored

NOT_TAKEN = stored(gettext_noop("The service did not take it. Check the URL's token and recipients."))
APPRISE_STOPPED = stored(gettext_noop("Apprise stopped with status %(status)s."))
UNTRUSTED = stored(gettext_noop("its certificate is not trusted"))
CRASHED = stored(gettext_noop("The portal could not send it (%(cause)s)."))
_TIMED_OUT = stored(gettext_noop("The receiver did not answer within %(seconds)s s."))
_BROKE_OFF = stored(gettext_noop("The connection to the receiver failed (%(cause)s)."))
_ANSWERED = stored(gettext_noop("The receiver answered %(answer)s."))
_REDIRECTED = stored(gettext_noop("Redirects are not followed: give the final URL."))
_MAIL_ANSWERED = stored(gettext_noop("The mail server answered %(code)s."))
_CHECK_LOGIN = stored(gettext_noop("Check the user name and the password."))

_WORTH_A_RETRY = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS}
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class DeliveryFailed(Exception):
    def __init__(self, reason: str, *, permanent: bool = False, retry_after: int = 0) -> None:
        super().__init__(reason)
        self.reason = reason
        self.permanent = permanent
        self.retry_after = retry_after


def timed_out(seconds: float) -> DeliveryFailed:
    return DeliveryFailed(_TIMED_OUT % {"seconds": f"{seconds:g}"})


def broke_off(error_class: str) -> DeliveryFailed:
    return DeliveryFailed(_BROKE_OFF % {"cause": error_class})


def answered_http(status: int, retry_after: str = "") -> DeliveryFailed:
    answer = f"{status} {_PHRASES.get(status, '')}".strip()
    advice = f" {_REDIRECTED}" if 300 <= status < 400 else ""
    return DeliveryFailed(
        _ANSWERED % {"answer": answer} + advice,
        permanent=status < 500 and status not in _WORTH_A_RETRY,
        retry_after=int(retry_after[:9]) if retry_after.isdecimal() else 0,
    )


def answered_smtp(code: int) -> DeliveryFailed:
    advice = f" {_CHECK_LOGIN}" if code in (530, 534, 535) else ""
    return DeliveryFailed(_MAIL_ANSWERED % {"code": code} + advice, permanent=code >= 500)
