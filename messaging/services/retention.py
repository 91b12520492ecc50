from datetime import datetime
from functools import partial

from messaging.models import File, Letter, LetterStatus
from messaging.services.files import letting_go
from portal.actors import SYSTEM
from portal.db import search
from portal.db.turns import for_each_batch
from portal.models import Project
from portal.services import audit
from portal.services.retention import past_retention


def forget_letters_before(project: Project, cutoff: datetime) -> None:
    finished = Letter.objects.filter(status__in=[LetterStatus.DONE, LetterStatus.DROPPED])
    for_each_batch(past_retention(finished, project, cutoff, shared_with="sender_project"), partial(_forget, project))


def _forget(project: Project, pks: list[int]) -> None:
    carried = Letter.attachments.through.objects.filter(letter__in=pks).values("file")
    with letting_go(File.objects.filter(pk__in=carried)):
        Letter.objects.filter(pk__in=pks).only("pk").delete()
    search.forget(Letter, pks)
    audit.record(actor=SYSTEM, verb="pruned", subject=project, letters=len(pks))
