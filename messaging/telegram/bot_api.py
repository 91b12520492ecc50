"""Calls to the Bot API. The token is part of each URL, so no library's or server's words are passed on."""

from functools import cache
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils.translation import gettext_noop

from portal.db.encrypted import Undecrypted
from portal.stored_text import Sentence, Stored, in_english

if TYPE_CHECKING:
    import httpx

TEXT_UNITS = 4096
TOAST_CHARS = 200
_ANSWER_SECONDS = 10
_LONGEST_REST_SECONDS = 24 * 3600

_UNREACHABLE = Sentence("telegram_unreachable", gettext_noop("Telegram could not be reached (%(cause)s)."))
_ANSWERED = Sentence("telegram_answered", gettext_noop("Telegram answered with the error %(status)s."))
_BAD_TOKEN = Sentence("telegram_bad_token", gettext_noop("Telegram does not accept this token. Get it from BotFather."))
_BLOCKED = Sentence("telegram_blocked", gettext_noop("The paired account has blocked the bot. Unblock it in Telegram."))
_IN_USE = Sentence(
    "telegram_in_use", gettext_noop("Another program or a webhook takes this bot's updates. Stop it, or use a new bot.")
)
_OTHER_KEY = Sentence(
    "telegram_other_key", gettext_noop("The token was stored under another secret key. Give it again.")
)
_TOO_FAST = Sentence("telegram_too_fast", gettext_noop("Telegram asked the portal to slow down."))
# What each status means, and for how many seconds to leave Telegram alone after it.
_REFUSALS = {401: (_BAD_TOKEN, 60), 403: (_BLOCKED, 30), 404: (_BAD_TOKEN, 60), 409: (_IN_USE, 5), 429: (_TOO_FAST, 5)}


class CallFailed(Exception):
    """`in_doubt` means that Telegram may have done it all the same."""

    def __init__(
        self, why: Stored, *, status: int = 0, rest: int = 3, in_doubt: bool = False, unchanged: bool = False
    ) -> None:
        super().__init__(in_english([why]))
        self.why, self.status, self.rest, self.in_doubt, self.unchanged = why, status, rest, in_doubt, unchanged

    @property
    def is_about_the_message(self) -> bool:
        """Sending the same again would not help, and other messages may still go."""
        return self.status == HTTPStatus.BAD_REQUEST


def call(token: str, method: str, **parameters: Any) -> Any:
    import httpx  # Here, so that a portal with no bot does not hold it.

    if isinstance(token, Undecrypted):
        raise CallFailed(_OTHER_KEY(), rest=60)
    url, seconds = f"{settings.PORTAL_TELEGRAM_URL}/bot{token}/{method}", _ANSWER_SECONDS + parameters.get("timeout", 0)
    try:
        response = _client().post(url, json=parameters, timeout=httpx.Timeout(seconds, connect=_ANSWER_SECONDS))
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        never_sent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
        failure = CallFailed(_UNREACHABLE(cause=type(error).__name__), in_doubt=not never_sent)
    else:
        try:
            answer = response.json()
        except ValueError:
            answer = None
        if isinstance(answer, dict) and answer.get("ok") is True and "result" in answer:
            return answer["result"]
        failure = _refusal(response.status_code, answer if isinstance(answer, dict) else {})
    raise failure  # Out here, it carries no other exception with it.


def units(text: str) -> int:
    """Telegram measures text in UTF-16."""
    return len(text.encode("utf-16-le")) // 2


def _refusal(status: int, answer: dict[str, Any]) -> CallFailed:
    if isinstance(answer.get("error_code"), int):
        status = answer["error_code"]
    sentence, rest = _REFUSALS.get(status, (None, 3))
    match answer:
        case {"parameters": {"retry_after": int(seconds)}}:
            rest = min(max(seconds, 1), _LONGEST_REST_SECONDS)
    return CallFailed(
        sentence() if sentence else _ANSWERED(status=status),
        status=status,
        rest=rest,
        in_doubt=not 400 <= status < 500,
        unchanged="message is not modified" in str(answer.get("description")),
    )


@cache
def _client() -> "httpx.Client":
    import httpx

    return httpx.Client(limits=httpx.Limits(max_connections=None))
