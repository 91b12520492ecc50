"""Which letters an actor may see. Reading never changes one."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet, prefetch_related_objects
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext as _

from messaging import board
from messaging.models import Authority, Letter, LetterStatus
from messaging.models.letters import mailbox_topic
from portal.actors import Actor
from portal.errors import NotFound
from portal.models import Role
from portal.refs import Kind
from portal.selectors.book import responsible_for
from portal.selectors.work import Work


def received_by(actor: Actor) -> Q:
    if actor.role:
        return Q(recipient=actor.role, withheld=False)
    return Q(recipient=None) & responsible_for(actor, "project")


def sent_by(actor: Actor) -> Q:
    """People write as one `human`, so each sees what the others of their projects wrote."""
    if actor.role:
        return Q(sender=actor.role)
    return Q(authority=Authority.HUMAN) & responsible_for(actor, "project")


def letters_visible_to(actor: Actor) -> QuerySet[Letter]:
    if actor.role:
        return Letter.objects.filter(received_by(actor) | sent_by(actor))
    return Letter.objects.filter(responsible_for(actor, "project", "sender_project"))


def letters_in_box(actor: Actor, box: str) -> QuerySet[Letter]:
    """`inbox`, `sent` or `all`. One box needs no OR of both, so the database reads one index in order."""
    if box == "all":
        return letters_visible_to(actor)
    return Letter.objects.filter(sent_by(actor) if box == "sent" else received_by(actor))


def with_parties(letters: QuerySet[Letter]) -> QuerySet[Letter]:
    return letters.select_related("sender__project", "recipient__project", "person")


def in_thread(letters: QuerySet[Letter], thread: int) -> QuerySet[Letter]:
    return letters.filter(Q(pk=thread) | Q(thread_root=thread))


def get_letter(actor: Actor, letter_id: int, *, lock: bool = False) -> Letter:
    letters = with_parties(letters_visible_to(actor))
    try:
        return (letters.select_for_update(of=["self"]) if lock else letters).get(pk=letter_id)
    except Letter.DoesNotExist:
        raise NotFound(
            _("There is no letter %(ref)s that you can see.") % {"ref": Kind.LETTER.ref(letter_id)}
        ) from None


def held_with(actor: Actor, letter: Letter) -> QuerySet[Letter]:
    """The held letters of this one's chain, oldest first. A person decides on them together."""
    held = letters_visible_to(actor).filter(status=LetterStatus.HELD, chain_root=letter.chain)
    return with_parties(held).order_by("id")


def chain_to(actor: Actor, letter: Letter, *, most: int) -> list[Letter]:
    """The last letters of the chain that led to this one, oldest first, less those that the actor may not see."""
    steps = RawSQL(
        "WITH RECURSIVE step(id, follows, depth) AS ("
        " SELECT id, follows, 1 FROM messaging_letter WHERE id = %s UNION ALL"
        " SELECT earlier.id, earlier.follows, depth + 1 FROM messaging_letter earlier"
        " JOIN step ON earlier.id = step.follows WHERE depth < %s"
        ") SELECT id FROM step",
        [letter.pk, most],
    )
    return list(with_parties(letters_visible_to(actor).filter(pk__in=steps)).order_by("id"))


def claimable_by(role: Role) -> QuerySet[Letter]:
    if role.pause:
        return Letter.objects.none()
    return Letter.objects.filter(status=LetterStatus.UNREAD, recipient=role)


def letters_to_claim(role: Role) -> Work:
    return Work("letters", Kind.LETTER, mailbox_topic(role.pk), [claimable_by(role).order_by("id")])


def live_task_statuses(letters: Sequence[Letter]) -> dict[int, str]:
    task_ids = {letter.task_id for letter in letters if letter.task_id}
    answers = board.task_statuses(task_ids) if task_ids else []
    return {task_id: status for answer in answers for task_id, status in answer.items()}


def load_decisions(letters: Sequence[Letter]) -> None:
    prefetch_related_objects([letter for letter in letters if letter.confirmation_id], "confirmation")
