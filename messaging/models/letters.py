from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from messaging.models.citations import CitesDecisions
from messaging.models.confirmations import Confirmation
from messaging.models.files import CarriesFiles
from portal import limits
from portal.models import Project, Role
from portal.refs import Kind
from portal.text import names


class Authority(models.TextChoices):
    PEER = "peer", _("agent")
    HUMAN = "human", _("person")
    SYSTEM = "system", _("portal")


class LetterStatus(models.TextChoices):
    UNREAD = "unread", _("unread")
    IN_PROGRESS = "in_progress", _("in progress")
    DONE = "done", _("done")
    DEAD = "dead", _("dead")
    HELD = "held", _("held")
    DROPPED = "dropped", _("dropped")


_S = LetterStatus
# A late `done` is taken from `unread` and `dead` too, since the work was done.
MOVES = {
    _S.UNREAD: {_S.IN_PROGRESS, _S.DONE, _S.DEAD, _S.DROPPED},
    _S.IN_PROGRESS: {_S.UNREAD, _S.DONE, _S.DEAD, _S.DROPPED},
    _S.DEAD: {_S.UNREAD, _S.DONE, _S.DROPPED},
    _S.HELD: {_S.UNREAD, _S.DROPPED, _S.DEAD},
    _S.DONE: set(),
    _S.DROPPED: set(),
}
UNFINISHED = [status for status, onward in MOVES.items() if onward]


class Letter(CarriesFiles, CitesDecisions):
    """What was written never changes; only the fields of the claim do, and the recipient at a change of lead."""

    authority = models.CharField(_("authority"), max_length=8, choices=Authority)
    sender = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", db_index=False)
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    # With no recipient, it is for the people responsible for `project`.
    recipient = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", db_index=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False, verbose_name=_("project"))
    # Set only when the sender's project is another one.
    sender_project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="+", db_index=False)
    # Written to the project or to its hub, so it follows a change of lead.
    to_lead = models.BooleanField(default=False)
    # A letter to several is one row for each. All of them, the first too, have the first one's id here.
    first_copy = models.BigIntegerField(null=True)

    type = models.CharField(_("type"), max_length=limits.SLUG_CHARS)
    subject = models.CharField(_("subject"), max_length=limits.LINE_CHARS)
    body = models.TextField(_("body"))
    # Plain numbers, which stay meaningful if the letters they name are pruned. A thread's first letter has neither.
    in_reply_to = models.BigIntegerField(null=True)
    thread_root = models.BigIntegerField(null=True)
    # The board is a higher app, so this cannot be a foreign key.
    task_id = models.BigIntegerField(null=True)
    # The confirmation whose end this letter announces.
    confirmation = models.ForeignKey(Confirmation, models.PROTECT, null=True, related_name="+", db_index=False)
    created_at = models.DateTimeField(_("sent"), default=timezone.now)

    # The circuit breaker's count, the letter that it was counted from, and the first of that chain.
    hops = models.PositiveIntegerField(_("hops"), default=0)
    follows = models.BigIntegerField(null=True)
    chain_root = models.BigIntegerField(null=True)
    # A hash of a lead's `task_assign`, to know a repeat.
    assignment = models.CharField(max_length=64, null=True)  # noqa: DJ001  Null keeps the rest out of its index.
    # The breaker stopped it and no person has let it through, so for its recipient it does not exist.
    withheld = models.BooleanField(default=False)

    status = models.CharField(_("status"), max_length=12, choices=LetterStatus, default=LetterStatus.UNREAD)
    attempt = models.PositiveIntegerField(_("attempt"), default=0)
    lost_attempt = models.PositiveIntegerField(default=0)
    expiries = models.PositiveSmallIntegerField(default=0)
    # When the lease was last taken or extended.
    claimed_at = models.DateTimeField(null=True)
    # The id of the token that made the latest claim.
    claimed_with = models.BigIntegerField(null=True)
    lease_expires_at = models.DateTimeField(_("lease ends"), null=True)

    # Set by `load_copies` on a letter to several.
    copies: "Sequence[Letter]" = ()

    class Meta:
        verbose_name = _("letter")
        verbose_name_plural = _("letters")
        indexes = [
            models.Index(name="letter_inbox", fields=["recipient", "id"]),
            models.Index(name="letter_queue", fields=["status", "recipient", "id"]),
            models.Index(name="letter_sent", fields=["sender", "id"]),
            models.Index(name="letter_by_time", fields=["created_at"]),
            models.Index(name="letter_by_project", fields=["project", "id"]),
            models.Index(
                name="letter_from_project", fields=["sender_project", "id"], condition=Q(sender_project__isnull=False)
            ),
            models.Index(name="letter_thread", fields=["thread_root", "id"], condition=Q(thread_root__isnull=False)),
            models.Index(
                name="letter_assignment", fields=["assignment", "created_at"], condition=Q(assignment__isnull=False)
            ),
            models.Index(name="letter_copies", fields=["first_copy", "id"], condition=Q(first_copy__isnull=False)),
            models.Index(name="letter_by_task", fields=["task_id", "id"], condition=Q(task_id__isnull=False)),
        ]
        constraints = [
            models.CheckConstraint(
                name="letter_authority_matches_sender",
                condition=Q(authority=Authority.PEER, sender__isnull=False, person__isnull=True)
                | Q(authority=Authority.HUMAN, sender__isnull=True, person__isnull=False)
                | Q(authority=Authority.SYSTEM, sender__isnull=True, person__isnull=True),
            ),
            models.CheckConstraint(name="letter_status", condition=Q(status__in=LetterStatus.values)),
            models.CheckConstraint(
                name="letter_leased_while_in_progress",
                condition=Q(status=LetterStatus.IN_PROGRESS, lease_expires_at__isnull=False)
                | (~Q(status=LetterStatus.IN_PROGRESS) & Q(lease_expires_at__isnull=True)),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.ref} {self.subject}"

    @property
    def ref(self) -> str:
        return Kind.LETTER.ref(self.pk)

    @property
    def thread(self) -> int:
        """The id of the thread's first letter."""
        return self.thread_root or self.pk

    @property
    def chain(self) -> int:
        return self.chain_root or self.pk

    @property
    def each_copy(self) -> "Sequence[Letter]":
        return self.copies or [self]

    @property
    def from_address(self) -> str:
        return self.sender.address if self.sender else names.HUMAN if self.person_id else names.SYSTEM

    @property
    def to_address(self) -> str:
        return self.recipient.address if self.recipient else names.HUMAN

    def can_move_to(self, status: LetterStatus) -> bool:
        return status in MOVES[LetterStatus(self.status)]

    def move_to(self, status: LetterStatus) -> None:
        if not self.can_move_to(status):
            raise ValueError(f"{self.ref} cannot go from {self.status} to {status}")
        self.status = status
        self.lease_expires_at = None
        self.save(update_fields=["status", "lease_expires_at", "lost_attempt", "expiries", "hops", "withheld"])


def mailbox_topic(role_id: int) -> str:
    return f"letters:{role_id}"
