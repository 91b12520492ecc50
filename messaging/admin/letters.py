"""Letters as conversations. Looking at one never changes its status."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext_lazy as _

from messaging.admin.chains import ChainPages, load_whole
from messaging.models import Authority, Letter, LetterStatus
from messaging.selectors import letters as selectors
from messaging.services import dead_letters, inbox, sending
from portal.actors import Actor
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.forms import RoleChoice, Text
from portal.admin.lists import Filter, project_filter
from portal.db.transactions import write_transaction
from portal.refs import Kind
from portal.selectors.book import projects_visible_to, responsible_for

_AROUND = 20
_BOXES = {
    "to": Q(recipient=None),
    "portal": Q(authority=Authority.SYSTEM),
    "from": Q(authority=Authority.HUMAN),
    "agents": Q(authority=Authority.PEER, recipient__isnull=False),
}


class WriteForm(forms.Form):
    to = RoleChoice(label=_("To"))
    subject = forms.CharField(
        label=_("Subject"), required=False, help_text=_("Optional. The first line serves otherwise.")
    )
    body = Text(label=_("Letter"), help_text=_("Markdown works, and a ref such as c:3 becomes a link."))


class ReplyForm(forms.Form):
    body = Text(label=_("Reply"))
    to = forms.CharField(required=False, empty_value=None, widget=forms.HiddenInput)
    settle = forms.BooleanField(required=False)


def for_people(actor: Actor) -> QuerySet[Letter]:
    return selectors.with_parties(Letter.objects.filter(selectors.received_by(actor), status=LetterStatus.UNREAD))


def dead(actor: Actor) -> QuerySet[Letter]:
    """Nothing can be done for a letter to an archived role, and its sender has been told."""
    letters = Letter.objects.filter(responsible_for(actor, "project"), status=LetterStatus.DEAD)
    return selectors.with_parties(letters.filter(recipient__archived=False, project__archived=False))


def count_by_recipient(status: LetterStatus, role_ids: list[int]) -> dict[int, int]:
    letters = Letter.objects.filter(status=status, recipient__in=role_ids)
    return dict(letters.values_list("recipient").annotate(Count("pk")))


@admin.register(Letter)
class LetterAdmin(ChainPages):
    list_template = "messaging/letters.html"
    row_template = "messaging/letter_row.html"
    detail_template = "messaging/thread.html"
    project_fields = ["project", "sender_project"]
    search_fields = ["subject", "body"]
    filters = [
        Filter(
            "box",
            _("Conversations"),
            [
                ("to", _("To people")),
                ("from", _("From people")),
                ("agents", _("Between agents")),
                ("portal", _("From the portal")),
            ],
            _BOXES.__getitem__,
        ),
        Filter("status", _("Any status"), LetterStatus.choices),
        project_filter(*project_fields),
    ]

    def visible(self, actor: Actor) -> QuerySet[Letter]:
        return selectors.with_parties(selectors.letters_visible_to(actor))

    def overview(self, actor: Actor) -> QuerySet[Letter]:
        """Each thread once, by its latest letter. The portal's notices to agents would drown the rest."""
        spoken = ~Q(authority=Authority.SYSTEM, recipient__isnull=False)
        later = selectors.letters_visible_to(actor).filter(
            spoken, thread_root=Coalesce(OuterRef("thread_root"), OuterRef("pk")), pk__gt=OuterRef("pk")
        )
        return self.visible(actor).filter(spoken, ~Exists(later))

    def prepare(self, actor: Actor, rows: list[Letter]) -> None:
        visible, threads = selectors.letters_visible_to(actor), {letter.thread for letter in rows}
        sizes = Counter(dict(visible.filter(thread_root__in=threads).values_list("thread_root").annotate(Count("pk"))))
        sizes.update(visible.filter(pk__in=threads).values_list("pk", flat=True))
        for letter in rows:
            vars(letter)["thread_size"] = sizes[letter.thread]

    def detail(self, actor: Actor, item: Letter) -> dict[str, Any]:
        thread = selectors.in_thread(self.visible(actor), item.thread)
        before = list(thread.filter(pk__lt=item.pk).order_by("-pk")[: _AROUND + 1])
        after = list(thread.filter(pk__gt=item.pk).order_by("pk")[: _AROUND + 1])
        letters = [*reversed(before[:_AROUND]), item, *after[:_AROUND]]
        load_whole(letters)
        mine = set(projects_visible_to(actor).values_list("pk", flat=True))
        unanswered = [one for one in letters if one.sender and not one.recipient and one.status == LetterStatus.UNREAD]
        answered = (unanswered or letters)[-1]
        parties = [role for one in [answered, *reversed(letters)] for role in (one.sender, one.recipient) if role]
        return {
            "title": letters[0].subject,
            "letters": letters,
            "earlier": before[_AROUND:],
            "later": after[_AROUND:],
            "mine": mine,
            "answered": answered,
            "settles": bool(unanswered),
            "parties": [role for role in dict.fromkeys(parties) if role.is_active and role.project_id in mine],
            "task": Kind.TASK.ref(item.task_id) if item.task_id else "",
        }

    @page("write/")
    def write(self, request: HttpRequest) -> HttpResponseBase:
        actor, form = actor_of(request), WriteForm(request.POST or None, initial={"to": request.GET.get("to")})
        RoleChoice.offer(form, "to", actor)

        def save() -> Done:
            return self._sent(
                sending.send_letter(actor=actor, **form.cleaned_data | {"to": form.cleaned_data["to"].address})
            )

        intro = _("The agent will see that it comes from a person.")
        return self.form_page(
            request, form, save, title=_("Write a letter"), intro=intro, submit=_("Send"), cancel=self.url("changelist")
        )

    @action("<int:pk>/reply/", form=ReplyForm)
    @write_transaction
    def reply(self, actor: Actor, item: Letter, body: str, to: str | None, settle: bool) -> Done:
        """With `settle`, the page showed the letter as unanswered: if it no longer is, a colleague came first."""
        item = selectors.get_letter(actor, item.pk, lock=True)
        if settle and item.status != LetterStatus.UNREAD:
            raise inbox.wrong_status(item)
        settle = settle and to in (None, item.from_address)
        return self._sent(sending.send_letter(actor=actor, body=body, to=to, in_reply_to=item.pk, settle=settle))

    @action("<int:pk>/done/")
    def done(self, actor: Actor, item: Letter) -> str:
        inbox.finish_letter(actor=actor, letter_id=item.pk)
        return _("%(ref)s is done.") % {"ref": item.ref}

    @action("<int:pk>/requeue/")
    def requeue(self, actor: Actor, item: Letter) -> str:
        dead_letters.requeue_letter(actor=actor, letter_id=item.pk)
        return _("%(ref)s is back in the inbox of %(to)s.") % {"ref": item.ref, "to": item.to_address}

    @action("<int:pk>/drop/")
    def drop(self, actor: Actor, item: Letter) -> str:
        dead_letters.drop_letter(actor=actor, letter_id=item.pk)
        return _("Dropped %(ref)s.") % {"ref": item.ref}

    def _sent(self, letter: Letter) -> Done:
        return Done(
            _("Sent %(ref)s to %(to)s.") % {"ref": letter.ref, "to": letter.to_address}, self.url("change", letter.pk)
        )
