"""What a request looks like in the chat, and which buttons it has."""

from dataclasses import dataclass, field
from difflib import unified_diff
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from messaging import board
from messaging.models import Confirmation
from messaging.models.confirmations import Urgency
from messaging.selectors.drafts import compared_with
from messaging.telegram.bot_api import TEXT_UNITS
from messaging.telegram.text import Part, as_parameters, cut, plain, quoted, said, size
from portal.extensions import ExtensionPoint
from portal.refs import Kind
from portal.text.shortening import shortened

APPROVE, ALWAYS, REJECT, NONE = "approve", "always", "reject", "none"
_OPTION_CHARS = 32
_QUOTED_FEEDBACK_UNITS = 600
_SHOWN_OF_TOO_LONG = 2000


@dataclass(frozen=True, kw_only=True)
class RelayedCall:
    question: str
    parts: list[Part]
    is_command: bool


@ExtensionPoint
def relayed_call(confirmation: Confirmation) -> RelayedCall:
    """All of the call that this relayed confirmation asks about."""
    raise NotImplementedError


@dataclass(frozen=True)
class Card:
    parts: list[Part]
    # In rows, each button's action and label. An option's action is its position.
    buttons: list[dict[str, str]] = field(default_factory=list)
    whole: bool = False

    def offers(self, action: str) -> bool:
        return any(action in row for row in self.buttons)

    def as_parameters(self, confirmation_id: int, key: str) -> dict[str, Any]:
        keyboard = [
            [{"text": label, "callback_data": f"{action}:{confirmation_id}:{key}"} for action, label in row.items()]
            for row in self.buttons
        ]
        return as_parameters(self.parts) | {"reply_markup": {"inline_keyboard": keyboard}}


def asking(item: Confirmation, *, with_text: bool = True) -> Card:
    """Only a card that shows all that a yes would cover can give one."""
    call = relayed_call(item)[0] if item.relayed else None
    head, body, foot = _head(item, call), _body(item, call) if with_text else [], _hints(item, call)
    unshown = _unshown(item)
    if not with_text or size([*head, *body, *unshown, *foot]) > TEXT_UNITS:
        unshown.insert(0, said(_("The text is too long to show here whole.")))
        body = cut(body, _SHOWN_OF_TOO_LONG)
    if unshown:
        advice = _("Read all of it in the portal:") if item.is_open_question else _("Approve it in the portal:")
        foot = [said(""), *unshown, said(advice), said(_link(item)), *_hints(item, None)]
    else:
        body += _changes(item, room=TEXT_UNITS - size([*head, *body, *foot]))
    return Card([*head, *body, *foot], _buttons(item, call, whole=not unshown), whole=not unshown)


def ended(item: Confirmation) -> Card:
    call = relayed_call(item)[0] if item.relayed else None
    head, foot = _head(item, call), [said(""), Part(outcome(item), "bold")]
    if item.option:
        foot.append(said(_("That command is allowed for it from now on.")) if item.relayed else quoted(item.option))
    if words := item.revoked_reason or item.feedback:
        foot += cut([quoted(words)], _QUOTED_FEEDBACK_UNITS)
    foot = cut(foot, TEXT_UNITS // 2)
    return Card([*head, *cut(_body(item, call), TEXT_UNITS - size([*head, *foot])), *foot])


def out_of_reach(item: Confirmation) -> Card:
    return Card([said(_("%(ref)s is no longer yours to decide.") % {"ref": item.ref})])


def outcome(item: Confirmation) -> str:
    facts = {"ref": item.ref, "status": item.get_status_display(), "who": item.revoked_by or item.decided_by}
    return (_("%(ref)s is %(status)s by %(who)s.") if facts["who"] else _("%(ref)s is %(status)s.")) % facts


def _head(item: Confirmation, call: RelayedCall | None) -> list[Part]:
    kind = _("Permission") if call else _("Open question") if item.is_open_question else _("Confirmation")
    facts = [kind, item.ref, *([Kind.TASK.ref(item.task_id)] if item.task_id else [])]
    head = [Part(" · ".join(facts), "bold"), Part(plain(item.from_address), "code")]
    if item.urgency == Urgency.HIGH:
        head.append(said(_("The agent marked it as urgent.")))
    if item.type == "permission" and not call:
        head.append(said(_("The agent wrote this itself. Approving it allows no command or tool.")))
    return [*head, said("")]


def _body(item: Confirmation, call: RelayedCall | None) -> list[Part]:
    if call:
        return [said(call.question), *call.parts]
    body = [quoted(f"{item.subject}\n\n{item.body}")]
    if item.options:
        numbered = "\n".join(f"{number}. {option}" for number, option in enumerate(item.options, 1))
        body += [said(_("To approve, choose one")), quoted(numbered)]
    if earlier := _earlier(item):
        body.append(said(_("A revised draft of %(ref)s.") % {"ref": earlier.ref}))
        if earlier.decided_by:
            words = "\n".join(filter(None, [earlier.option, earlier.revoked_reason or earlier.feedback]))
            body += [said(outcome(earlier)), *cut([quoted(words)] if words else [], _QUOTED_FEEDBACK_UNITS)]
    return body


def _changes(item: Confirmation, *, room: int) -> list[Part]:
    """The draft itself is shown whole, so this is left out where it does not fit."""
    if (earlier := _earlier(item)) is None:
        return []
    old, new = ([one.subject, *one.body.splitlines(), *one.options] for one in (earlier, item))
    old += earlier.attachments.values_list("name", flat=True)
    if len(earlier.body) <= 2 * TEXT_UNITS:
        lines = [line for line in list(unified_diff(old, new, n=0))[2:] if not line.startswith("@")]
        changes = [said(_("What changed:")), quoted("\n".join(lines))] if lines else [said(_("Nothing changed."))]
        if size(changes) <= room:
            return changes
    return cut([said(_("What changed is too long to show here."))], room)


def _earlier(item: Confirmation) -> Confirmation | None:
    return compared_with([item]).get(item.pk) if item.first_draft else None


def _unshown(item: Confirmation) -> list[Part]:
    unshown = []
    if item.attachments.exists():
        unshown.append(said(_("It has files, which are not shown here.")))
    if item.task_id and any(board.opens_a_task([item])):
        unshown.append(said(_("Approving it also approves a proposed task, which is not shown here.")))
    return unshown


def _hints(item: Confirmation, call: RelayedCall | None) -> list[Part]:
    if item.is_open_question:
        return [said(""), said(_("Reply to this message with your answer."))]
    hints = [said(""), said(_("Any reply to this message rejects it, with your words as feedback."))]
    if call and call.is_command:
        hints.append(said(_("“Always allow” lets this role run exactly this command, in any folder.")))
    return hints


def _buttons(item: Confirmation, call: RelayedCall | None, *, whole: bool) -> list[dict[str, str]]:
    reject = {REJECT: _("Deny") if call else _("Reject")}
    if item.is_open_question or not whole:
        return [reject]
    if call:
        return [{APPROVE: _("Allow once"), **reject}, *([{ALWAYS: _("Always allow")}] if call.is_command else [])]
    if not item.options:
        return [{APPROVE: _("Approve"), **reject}]
    # The portal's word comes first, or an option could call itself "Reject".
    label = _("Approve %(number)s: %(option)s")
    options = [
        {str(place): label % {"number": place + 1, "option": shortened(plain(option), _OPTION_CHARS)}}
        for place, option in enumerate(item.options)
    ]
    return [*options, {NONE: _("None of these"), **reject}]


def _link(item: Confirmation) -> str:
    return f"{settings.PORTAL_PUBLIC_URL}/admin/messaging/confirmation/{item.pk}/"
