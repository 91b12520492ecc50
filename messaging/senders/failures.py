"""Why a delivery failed. The words are always ours: a library's or a receiver's could quote the secret URL."""

from http import HTTPStatus

_WORTH_A_RETRY = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS}
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class DeliveryFailed(Exception):
    def __init__(self, reason: str, *, permanent: bool = False, retry_after: int = 0) -> None:
        super().__init__(reason)
        self.reason = reason
        self.permanent = permanent
        self.retry_after = retry_after


def timed_out(seconds: float) -> DeliveryFailed:
    return DeliveryFailed(f"The receiver did not answer within {seconds:g} s.")


def broke_off(error_class: str) -> DeliveryFailed:
    return DeliveryFailed(f"The connection to the receiver failed ({error_class}).")


def answered_http(status: int, retry_after: str = "") -> DeliveryFailed:
    answer = f"{status} {_PHRASES.get(status, '')}".strip()
    advice = " Redirects are not followed: give the final URL." if 300 <= status < 400 else ""
    return DeliveryFailed(
        f"The receiver answered {answer}.{advice}",
        permanent=status < 500 and status not in _WORTH_A_RETRY,
        retry_after=int(retry_after[:9]) if retry_after.isdecimal() else 0,
    )


def answered_smtp(code: int) -> DeliveryFailed:
    advice = " Check the user name and the password." if code in (530, 534, 535) else ""
    return DeliveryFailed(f"The mail server answered {code}.{advice}", permanent=code >= 500)
