from typing import Any, Unpack

import django_filters
from django.db.models import QuerySet

from messaging.api import letter_shapes as shapes
from messaging.api.letter_shapes import LetterSerializer
from messaging.models import Authority, Letter, LetterStatus
from messaging.models.letters import mailbox_topic
from messaging.selectors import letters as selectors
from messaging.services import breaker, dead_letters, inbox, sending
from portal.api.lists import Filters, RefFilter, TimeFilter, WordsFilter
from portal.api.pauses import Claimed
from portal.api.views import ApiView, operation, without_wait
from portal.errors import Invalid
from portal.refs import Kind
from portal.selectors.addresses import means_human, resolve_role
from portal.text import names
from portal.text.spelling import fold

Letters = QuerySet[Letter]


class LetterFilters(Filters):
    box = django_filters.ChoiceFilter(
        choices=[(box, box) for box in ("inbox", "sent", "all")],
        method="do_not_filter",
        help_text="`inbox` by default.",
    )
    status = django_filters.ChoiceFilter(choices=LetterStatus.choices)
    type = django_filters.CharFilter()
    from_ = django_filters.CharFilter(method="written_by", help_text="An address, `human` or `system`.")
    to = django_filters.CharFilter(method="written_to")
    thread = RefFilter(kind=Kind.LETTER, method="same_thread", help_text="Any letter of the thread.")
    task = RefFilter(kind=Kind.TASK, field_name="task_id")
    since = TimeFilter(field_name="created_at", lookup_expr="gte", help_text="ISO 8601.")
    q = WordsFilter("subject", "body")

    def written_by(self, letters: Letters, name: str, address: str) -> Letters:
        if fold(address) in (names.HUMAN, names.SYSTEM):
            return letters.filter(authority=Authority(fold(address)))
        return letters.filter(sender=resolve_role(self.actor, address, archived_too=True))

    def written_to(self, letters: Letters, name: str, address: str) -> Letters:
        role = None if means_human(address) else resolve_role(self.actor, address, archived_too=True)
        return letters.filter(recipient=role)

    def same_thread(self, letters: Letters, name: str, letter_id: int) -> Letters:
        visible = selectors.letters_visible_to(self.actor)
        member = selectors.in_thread(visible, letter_id).only("thread_root").first()
        if member is None:
            raise Invalid.field("thread", f"There is no thread {Kind.LETTER.ref(letter_id)} that you can see.")
        return selectors.in_thread(letters, member.thread)


class LetterList(ApiView):
    @operation("list_letters", who="any", gives=LetterSerializer, filters=LetterFilters)
    def get(self) -> Letters:
        """Your letters, done ones included. Listing changes nothing."""
        box = self.request.query_params.get("box") or "inbox"  # LetterFilters refuses a box that does not exist.
        return selectors.with_parties(selectors.letters_in_box(self.actor, box))

    @operation("send_letter", who="any", takes=shapes.NewLetter, gives=LetterSerializer, status=201)
    def post(self, **form: Unpack[shapes.LetterForm]) -> Letter:
        """Write a letter, or answer one."""
        return sending.send_letter(actor=self.actor, **form)

    def is_overtaken(self, answer: Any) -> bool:
        """A reply to an unclaimed letter leaves nothing in that letter's audit trail."""
        sent = [answer["id"], *map(Kind.LETTER.parse, answer.get("copies", ()))]
        return Letter.objects.filter(thread_root=answer["thread"], in_reply_to__in=sent).exists()


class LetterDetail(ApiView):
    @operation("get_letter", who="any", gives=LetterSerializer)
    def get(self, letter_id: int) -> Letter:
        """One letter. Reading changes nothing."""
        return selectors.get_letter(self.actor, letter_id)


class ClaimLetters(ApiView):
    @operation("claim_letters", who="role", takes=shapes.Claim, gives=shapes.ClaimedLettersSerializer)
    def post(self, wait: float, **form: Unpack[shapes.ClaimForm]) -> Claimed:
        """Take the oldest unread letters. With `wait`, answer as soon as there is one."""
        role = self.actor.require_role()
        letters = [] if self.wait_state.gone else inbox.claim_letters(actor=self.actor, **form)
        if not letters:
            self.wait_for(mailbox_topic(role.pk), seconds=wait)
        more = bool(letters) and "max_bytes" in form and selectors.claimable_by(role).exists()
        return Claimed(letters, role.pause, more)

    def fingerprint(self, data: dict[str, Any]) -> Any:
        return without_wait(data)

    def to_keep(self, answer: Any) -> Any:
        return answer if answer["results"] else None


class RecoverLetters(ApiView):
    @operation("recover_letters", who="role", takes=shapes.Recovery, gives=shapes.RecoveredSerializer)
    def post(self, older_than_seconds: int = inbox.LEASE_SECONDS) -> dict[str, int]:
        """After a restart, make your role's old claims unread again."""
        return {"recovered": inbox.recover_own_letters(actor=self.actor, older_than_seconds=older_than_seconds)}


class FinishLetter(ApiView):
    @operation("finish_letter", who="any", takes=shapes.AsHolder, gives=LetterSerializer)
    def post(self, letter_id: int, attempt: int | None = None) -> Letter:
        """Mark a letter done. Repeating it is harmless."""
        return inbox.finish_letter(actor=self.actor, letter_id=letter_id, attempt=attempt)


class ReleaseLetter(ApiView):
    @operation("release_letter", who="any", takes=shapes.AsHolder, gives=LetterSerializer)
    def post(self, letter_id: int, attempt: int | None = None) -> Letter:
        """As an agent, give a claimed letter back. As a person, let a held letter through."""
        if self.actor.user:
            return breaker.release_held_letter(actor=self.actor, letter_id=letter_id)
        return inbox.release_letter(actor=self.actor, letter_id=letter_id, attempt=attempt)


class ExtendLetter(ApiView):
    @operation("extend_letter", who="role", takes=shapes.Extension, gives=LetterSerializer)
    def post(self, letter_id: int, attempt: int | None = None, lease_seconds: int = inbox.LEASE_SECONDS) -> Letter:
        """Start a claimed letter's lease afresh."""
        return inbox.extend_letter(actor=self.actor, letter_id=letter_id, attempt=attempt, lease_seconds=lease_seconds)


class RequeueLetter(ApiView):
    @operation("requeue_letter", who="person", gives=LetterSerializer)
    def post(self, letter_id: int) -> Letter:
        """Make a dead letter unread again."""
        return dead_letters.requeue_letter(actor=self.actor, letter_id=letter_id)


class DropLetter(ApiView):
    @operation("drop_letter", who="person", gives=LetterSerializer)
    def post(self, letter_id: int) -> Letter:
        """Give up on a dead letter or a held one."""
        return dead_letters.drop_letter(actor=self.actor, letter_id=letter_id)
