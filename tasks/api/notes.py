from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field

from portal import limits
from portal.api.lists import Filters
from portal.api.serializers import Input, Text
from portal.api.views import ApiView, operation
from tasks.api.handover import NoteSerializer
from tasks.models import Note
from tasks.selectors.handover import get_whole_task, notes_on
from tasks.services.notes import add_note


@extend_schema_field({"type": "string", "maxLength": limits.NOTE_CHARS})
class NoteText(Text):
    pass


class NewTaskNote(Input):
    text = NoteText()


class TaskNotes(ApiView):
    @operation("list_task_notes", who="any", gives=NoteSerializer, filters=Filters)
    def get(self, task_id: int) -> QuerySet[Note]:
        """All the notes on a task, of which the task itself carries only the latest."""
        return notes_on(self.actor, get_whole_task(self.actor, task_id))

    @operation("note_task", who="any", takes=NewTaskNote, gives=NoteSerializer, status=201)
    def post(self, task_id: int, text: str) -> Note:
        """Leave a note for whoever works on the task. It wakes nobody, but a person's reaches the holder."""
        return add_note(actor=self.actor, task_id=task_id, text=text)
