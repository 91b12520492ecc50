"""Leaving a note on a task."""

from messaging.models import Letter
from messaging.services.delivery import deliver
from portal import limits
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.services import audit
from portal.text.checks import require_text
from tasks.models import Note
from tasks.selectors.handover import get_whole_task


@write_transaction
def add_note(*, actor: Actor, task_id: int, text: str) -> Note:
    require_text("text", text, limit=limits.NOTE_CHARS)
    # With the lock, a claim either comes later and carries the note, or came earlier and its holder is written to.
    task = get_whole_task(actor, task_id, lock=True)
    note = Note.objects.create(task=task, author=actor.role, person=actor.user, text=text)
    audit.record(actor=actor, verb="noted", subject=task)
    if actor.user and task.holder:
        # The subject has no title or slug: those may be an agent's words, and this letter is a person's.
        letter = Letter(type="note", subject=f"A note on {task.ref}", body=text, task_id=task.pk)
        deliver(actor=actor, to=task.holder, letter=letter)
    return note
