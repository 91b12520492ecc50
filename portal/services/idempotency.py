"""Makes a retried request happen once."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from portal import limits
from portal.db.prepared import Select, Slot
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.db.turns import in_a_turn
from portal.errors import IdempotencyConflict
from portal.models import Event, IdempotencyKey, Token
from portal.text.checks import require_text

_FORGOTTEN_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    data: Any
    replayed: bool = False


@write_transaction
def answer_once(
    *, token: Token, key: str, fingerprint: str, act: Callable[[], Answer], to_keep: Callable[[Any], Any]
) -> Answer:
    """Act, and keep the answer in the same transaction; or give the one that is kept under this key.

    `to_keep` returns the part of the answer that may be stored, or None if nothing happened that a retry could double.
    """
    require_text("Idempotency-Key", key, limit=limits.IDEMPOTENCY_KEY_CHARS)
    if earlier := _lock_kept(token, key, limits.IDEMPOTENCY_SECONDS):
        if earlier.fingerprint != fingerprint:
            raise IdempotencyConflict("This Idempotency-Key was used for another request. Use a new key for this one.")
        return Answer(earlier.status, earlier.answer, replayed=True)
    answer = act()
    if (kept := to_keep(answer.data)) is not None:
        IdempotencyKey.objects.create(token=token, key=key, fingerprint=fingerprint, status=answer.status, answer=kept)
    return answer


@write_transaction
def answer_repeat(
    *,
    token: Token,
    fingerprint: str,
    seconds: int,
    act: Callable[[], Answer],
    to_keep: Callable[[Any], Any],
    is_overtaken: Callable[[Any], bool],
) -> Answer:
    """With no key, the same request is a retry for `seconds`, and only while nothing has come of the first.

    The request is the row's key. Its fingerprint is where the audit trail stood for the things in the answer.
    """
    key = f"same:{fingerprint}"
    if earlier := _lock_kept(token, key, seconds):
        if earlier.fingerprint == _latest_event(earlier.answer) and not is_overtaken(earlier.answer):
            return Answer(earlier.status, earlier.answer, replayed=True)
        earlier.delete()
    answer = act()
    if (kept := to_keep(answer.data)) is not None:
        IdempotencyKey.objects.create(
            token=token, key=key, fingerprint=_latest_event(kept), status=answer.status, answer=kept
        )
    return answer


def forget_old() -> None:
    old = IdempotencyKey.objects.filter(created_at__lte=_oldest_kept())
    while pks := list(old.values_list("pk", flat=True)[:_FORGOTTEN_AT_ONCE]):
        in_a_turn(IdempotencyKey.objects.filter(pk__in=pks).delete)


def _lock_kept(token: Token, key: str, seconds: int) -> IdempotencyKey | None:
    take_advisory_lock(f"idempotency:{token.pk}:{key}")
    for earlier in _kept_under(token=token.pk, key=key):
        if abs(timezone.now() - earlier.created_at) < timedelta(seconds=seconds):  # The clock may have been set back.
            return earlier
        earlier.delete()
    return None


def _latest_event(answer: dict[str, Any]) -> str:
    refs = [thing["ref"] for thing in (answer, *answer.get("results", ())) if thing.get("ref")]
    return str(max((pk for ref in refs for (pk,) in _last_event_of(ref=ref)), default=None))


@Select
def _last_event_of() -> QuerySet[Event, tuple[int]]:
    return Event.objects.filter(ref=Slot("ref")).order_by("-id").values_list("id")[:1]


@Select
def _kept_under() -> QuerySet[IdempotencyKey]:
    return IdempotencyKey.objects.filter(token=Slot("token"), key=Slot("key"))


def _oldest_kept() -> datetime:
    return timezone.now() - timedelta(seconds=limits.IDEMPOTENCY_SECONDS)
