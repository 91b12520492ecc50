from datetime import datetime
from functools import partial

from messaging.models import File, Letter, LetterStatus
from portal import audit, search
from portal.actors import SYSTEM
from portal.models import Project
from portal.services.retention import past_retention
from portal.transactions import in_batches


def forget_letters_before(project: Project, cutoff: datetime) -> None:
    in_batches(partial(_forget, project, cutoff))()


def _forget(project: Project, cutoff: datetime, size: int) -> int:
    finished = Letter.objects.filter(status__in=[LetterStatus.DONE, LetterStatus.DROPPED])
    old = past_retention(finished, project, cutoff, shared_with="sender_project")
    pks = list(old.values_list("pk", flat=True)[:size])
    if not pks:
        return 0
    carried = Letter.attachments.through.objects.filter(letter__in=pks).values("file")
    files = list(File.objects.filter(pk__in=carried).select_for_update().values_list("pk", flat=True))
    Letter.objects.filter(pk__in=pks).only("pk").delete()
    search.forget(Letter, pks)
    # A file that nothing carries any more goes the way of an unattached upload.
    uncarried = {carriers.name: None for carriers in File._meta.related_objects}
    File.objects.filter(pk__in=files, **uncarried).update(attached=False)
    audit.record(actor=SYSTEM, verb="pruned", subject=project, letters=len(pks))
    return len(pks)
