"""Letters as conversations. Looking at one never changes its status."""

from collections import Counter
from itertools import groupby
from operator import attrgetter
from typing import Any

from django import forms
from django.contrib import admin
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from messaging.admin.chains import ChainPages, load_whole, with_pauses
from messaging.admin.files import takes_files, uploaded
from messaging.models import Authority, Letter, LetterStatus
from messaging.selectors import letters as selectors
from messaging.selectors.copies import NOTICES, each_once, load_copies
from messaging.services import dead_letters, inbox, sending
from portal import limits
from portal.actors import Actor
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.forms import Addresses, ManyFiles, Text
from portal.admin.lists import Filter, project_filter
from portal.db.transactions import write_transaction
from portal.refs import Kind
from portal.selectors.book import projects_visible_to, responsible_for, roles_visible_to
from portal.text import names

_AROUND = 20
_BOXES = {
    "to": Q(recipient=None),
    "portal": Q(authority=Authority.SYSTEM),
    "from": Q(authority=Authority.HUMAN),
    "agents": Q(authority=Authority.PEER, recipient__isnull=False),
}


class WriteForm(forms.Form):
    to = forms.ChoiceField(label=_("To"))
    cc = Addresses(
        label=_("Copies to"), required=False, help_text=_("Optional. More addresses, such as shop/tester, blog/*.")
    )
    subject = forms.CharField(
        label=_("Subject"), required=False, help_text=_("Optional. The first line serves otherwise.")
    )
    body = Text(label=_("Letter"), help_text=_("Markdown works, and a ref such as c:3 becomes a link."))
    attachments = forms.Field(label=_("Attach files"), required=False, widget=ManyFiles)

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST or None, request.FILES or None, initial={"to": request.GET.get("to")})
        roles = roles_visible_to(actor_of(request)).filter(archived=False, project__archived=False)
        choices: list[tuple[str, Any]] = [("", _("Choose a role"))]
        self._addresses: dict[str, str] = {}
        for project, team in groupby(roles.order_by("project__key", "-is_lead", "key"), attrgetter("project")):
            addresses = {str(role.pk): role.address for role in team}
            self._addresses |= addresses
            everyone = (f"{project}/{names.EVERYONE}", _("Everyone in %(project)s") % {"project": project})
            choices += [*addresses.items(), *([everyone] if len(addresses) > 1 else [])]
        self.fields["to"].choices = choices  # type: ignore[attr-defined]

    def clean_to(self) -> str:
        chosen: str = self.cleaned_data["to"]
        return self._addresses.get(chosen, chosen)


class ReplyForm(forms.Form):
    body = Text(label=_("Reply"))
    to = forms.CharField(required=False, empty_value=None, widget=forms.HiddenInput)
    settle = forms.BooleanField(required=False, widget=forms.HiddenInput)
    first_shown = forms.IntegerField(required=False, min_value=1, max_value=limits.ID, widget=forms.HiddenInput)
    attachments = forms.Field(label=_("Attach files"), required=False, widget=ManyFiles)


class DoneForm(ReplyForm):
    body = Text(label=_("Reply"), required=False)


def for_people(actor: Actor) -> QuerySet[Letter]:
    """The notice that a person's own letter has died would repeat that letter's card."""
    unread = Letter.objects.filter(selectors.received_by(actor), status=LetterStatus.UNREAD)
    return selectors.with_parties(unread.exclude(NOTICES & Q(Exists(dead(actor).filter(pk=OuterRef("in_reply_to"))))))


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
    notices = NOTICES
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

    def to_search(self, rows: QuerySet) -> QuerySet:
        return each_once(rows)

    def prepare(self, actor: Actor, rows: list[Letter]) -> None:
        visible, threads = each_once(selectors.letters_visible_to(actor)), {letter.thread for letter in rows}
        sizes = Counter(dict(visible.filter(thread_root__in=threads).values_list("thread_root").annotate(Count("pk"))))
        sizes.update(visible.filter(pk__in=threads).values_list("pk", flat=True))
        load_copies(actor, rows)
        for letter in rows:
            vars(letter)["thread_size"] = sizes[letter.thread]

    def detail_page(self, request: HttpRequest, item: Letter) -> HttpResponseBase:
        """An open thread asks the page of its last letter for what is `newer`."""
        if "newer" not in request.GET:
            return super().detail_page(request, item)
        if not self._around(actor_of(request), item).filter(pk__gt=item.pk).exists():
            return HttpResponse(status=204)
        context = self.detail(actor_of(request), item) | {"item": item}
        return TemplateResponse(request, "messaging/thread_news.html", context)

    def _around(self, actor: Actor, item: Letter) -> QuerySet[Letter]:
        thread = selectors.in_thread(each_once(self.visible(actor)), item.thread)
        return thread.exclude(first_copy=item.first_copy) if item.first_copy else thread

    def detail(self, actor: Actor, item: Letter) -> dict[str, Any]:
        thread = self._around(actor, item)
        before = list(thread.filter(pk__lt=item.pk).order_by("-pk")[: _AROUND + 1])
        after = list(thread.filter(pk__gt=item.pk).order_by("pk")[: _AROUND + 1])
        letters = [*reversed(before[:_AROUND]), item, *after[:_AROUND]]
        load_whole(letters)
        load_copies(actor, letters)
        copies = [copy for letter in letters for copy in letter.each_copy]
        mine = set(projects_visible_to(actor).values_list("pk", flat=True))
        unanswered = [one for one in copies if one.sender and not one.recipient and one.status == LetterStatus.UNREAD]
        answered = (unanswered or letters)[-1]
        parties = [role for one in [answered, *reversed(copies)] for role in (one.sender, one.recipient) if role]
        return {
            "title": letters[0].subject,
            "letters": letters,
            "last": letters[-1],
            "earlier": before[_AROUND:],
            "later": after[_AROUND:],
            "mine": mine,
            "answered": answered,
            "settles": bool(unanswered),
            "parties": [role for role in dict.fromkeys(parties) if role.is_active and role.project_id in mine],
            "task": Kind.TASK.ref(item.task_id) if item.task_id else "",
        }

    @page("write/")
    @takes_files
    def write(self, request: HttpRequest) -> HttpResponseBase:
        actor, form = actor_of(request), WriteForm(request)

        def save() -> Done:
            form.cleaned_data["attachments"] = uploaded(actor, request.FILES.getlist("attachments"))
            return self._sent(actor, sending.send_letter(actor=actor, **form.cleaned_data))

        intro = _("The agent will see that it comes from a person.")
        return self.form_page(
            request, form, save, title=_("Write a letter"), intro=intro, submit=_("Send"), cancel=self.url("changelist")
        )

    @action("<int:pk>/reply/", form=ReplyForm, adds=True)
    @takes_files
    def reply(self, actor: Actor, item: Letter, attachments: list[UploadedFile] | None, **form: Any) -> Done:
        return self._sent(actor, self._reply(actor, item, uploaded(actor, attachments or []), **form))

    @write_transaction
    def _reply(
        self,
        actor: Actor,
        item: Letter,
        files: list[int],
        body: str,
        to: str | None,
        settle: bool,
        first_shown: int | None,
    ) -> Letter:
        """With `settle`, the page showed the letter as unanswered: if it no longer is, a colleague came first."""
        item = selectors.get_letter(actor, item.pk, lock=True)
        if settle and item.status != LetterStatus.UNREAD:
            raise inbox.wrong_status(item)
        settle = settle and to in (None, item.from_address)
        sent = sending.send_letter(actor=actor, body=body, to=to, in_reply_to=item.pk, settle=settle, attachments=files)
        if first_shown and sent.recipient:  # It also answers what that role wrote higher up the page.
            above = selectors.in_thread(for_people(actor), item.thread).filter(pk__range=(first_shown, item.pk))
            for letter in above.filter(sender=sent.recipient).order_by("pk"):
                inbox.finish_letter(actor=actor, letter_id=letter.pk)
        return sent

    @action("<int:pk>/done/", form=DoneForm)
    @takes_files
    def done(self, actor: Actor, item: Letter, attachments: list[UploadedFile] | None, **form: Any) -> str:
        """The button shares a form with the reply, which is sent if there is one."""
        said = _("%(ref)s is done.") % {"ref": item.ref}
        if not (form["body"] or attachments):
            inbox.finish_letter(actor=actor, letter_id=item.pk)
            return said
        sent = self._reply_and_finish(actor, item, uploaded(actor, attachments or []), **form)
        return f"{self._sent(actor, sent).message} {said}"

    @write_transaction
    def _reply_and_finish(self, actor: Actor, item: Letter, files: list[int], **form: Any) -> Letter:
        form["settle"] = True
        sent = self._reply(actor, item, files, **form)
        inbox.finish_letter(actor=actor, letter_id=item.pk)
        return sent

    @action("<int:pk>/requeue/")
    def requeue(self, actor: Actor, item: Letter) -> str:
        dead_letters.requeue_letter(actor=actor, letter_id=item.pk)
        said = _("%(ref)s is back in the inbox of %(to)s.") % {"ref": item.ref, "to": item.to_address}
        return with_pauses(said, [item])

    @action("<int:pk>/drop/")
    def drop(self, actor: Actor, item: Letter) -> str:
        dead_letters.drop_letter(actor=actor, letter_id=item.pk)
        return _("Dropped %(ref)s.") % {"ref": item.ref}

    def _sent(self, actor: Actor, letter: Letter) -> Done:
        load_copies(actor, [letter])
        to = ", ".join(copy.to_address for copy in letter.each_copy)
        said = _("Sent %(ref)s to %(to)s.") % {"ref": letter.ref, "to": to}
        return Done(with_pauses(said, letter.each_copy), self.url("change", letter.pk))
