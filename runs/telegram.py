"""How a request for permission reads in Telegram."""

from django.db.models import Model
from django.utils.translation import gettext as _

from messaging.models import Confirmation
from messaging.services import telegram
from messaging.telegram.cards import RelayedCall
from messaging.telegram.text import quoted, said
from portal.actors import Actor
from runs.calls import Call
from runs.invisible import spelled_out
from runs.models import PermissionRequest


def relayed_call(confirmation: Confirmation) -> RelayedCall:
    request = PermissionRequest.objects.get(confirmation=confirmation)
    call = Call(kind=request.kind, title=request.title, text=request.text, folder=request.folder)
    parts = [] if call.is_command else [quoted(spelled_out(call.title))]
    if call.text:
        parts += [*([] if call.is_command else [said(_("Details"))]), quoted(call.shown_text)]
    if call.folder:
        parts += [said(_("Folder")), quoted(spelled_out(call.folder))]
    question = _("May it run this command?") if call.is_command else _("May it use this tool?")
    return RelayedCall(question=question, parts=parts, is_command=call.is_command)


def rewrite_if_erased(*, actor: Actor, row: Model) -> None:
    if isinstance(row, PermissionRequest):
        telegram.rewrite_if_erased(actor=actor, row=row.confirmation)
