from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase, HttpResponseNotAllowed, HttpResponseRedirect
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from messaging.admin.channel_forms import ChannelForm, DismissForm, NewChannelForm
from messaging.models import Channel, ChannelKind
from messaging.models.notifications import TEST_EVENT
from messaging.selectors.channels import channels_visible_to, with_failures
from messaging.senders.failures import WRONG_KEY
from messaging.services import channels
from messaging.services.notifications import EVENTS, translated_headline
from portal.actors import Actor
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.lists import project_filter
from portal.admin.repeats import act_once
from portal.errors import NotFound

RECENT = 30
_TEST_AWAITED_FOR = timedelta(minutes=1)


@admin.register(Channel)
class ChannelAdmin(PortalAdmin):
    list_template = "messaging/channels.html"
    row_template = "messaging/channel_row.html"
    filters = [project_filter("project")]

    @property
    def list_title(self) -> str:
        return str(_("Notifications"))

    def visible(self, actor: Actor) -> QuerySet[Channel]:
        return with_failures(channels_visible_to(actor))

    @page("<int:pk>/")
    def change(self, request: HttpRequest, item: Channel) -> HttpResponseBase:
        if request.session.pop(_secret_due(item), False):
            return self.render(request, "messaging/channel_secret.html", title=item.name, item=item)
        deliveries = list(item.notifications.order_by("-pk")[:RECENT])
        test = deliveries[0] if deliveries and deliveries[0].event == TEST_EVENT else None
        awaited = test and not test.ended_at and timezone.now() - test.created_at < _TEST_AWAITED_FOR
        response = self.render(
            request,
            "messaging/channel.html",
            title=item.name,
            item=item,
            events=[EVENTS[name].label for name in item.events if name in EVENTS],
            deliveries=[(one, translated_headline(one)) for one in deliveries],
            test=test,
            wrong_key=[WRONG_KEY()] if item.needs_another_key else [],
            awaited=awaited,
        )
        if awaited:
            response["Refresh"] = "2"
        return response

    @page("new/")
    def new(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        form = NewChannelForm(request.POST or None, actor=actor, initial=request.GET.dict())

        def save() -> Done | HttpResponseBase:
            data: dict[str, Any] = dict(form.cleaned_data)
            destination = channels.check_destination(kind=data.pop("kind"), url=data.pop("url"))
            channel = channels.add_channel(actor=actor, destination=destination, **data)
            if channel.secret:
                return self._show_secret(request, channel)
            return Done(
                str(_("The channel is added. Send a test to see that it works.")), self.url("change", channel.pk)
            )

        return self.form_page(
            request, form, save, title=_("Add a channel"), submit=_("Add"), cancel=self.url("changelist")
        )

    @page("<int:pk>/edit/")
    def edit(self, request: HttpRequest, item: Channel) -> HttpResponseBase:
        initial = {"name": item.name, "events": item.events, "paused": item.paused}
        form = ChannelForm(request.POST or None, initial=initial)
        back = self.url("change", item.pk)

        def save() -> Done:
            changes = form.changes
            if url := changes.pop("url", ""):
                changes["destination"] = channels.check_destination(kind=item.kind, url=url)
            channels.change_channel(actor=actor_of(request), channel_id=item.pk, **changes)
            return Done(str(_("Saved.")), back)

        return self.form_page(
            request, form, save, title=item.name, intro=item.masked_url, submit=_("Save"), cancel=back
        )

    @page("<int:pk>/secret/")
    def secret(self, request: HttpRequest, item: Channel) -> HttpResponseBase:
        """Not an `action`, which has no session to note that the secret is due."""
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        if item.kind != ChannelKind.WEBHOOK:
            raise NotFound(item.ref)

        def replace() -> HttpResponseBase:
            return self._show_secret(request, channels.replace_secret(actor=actor_of(request), channel_id=item.pk))

        return act_once(request, forms.Form(), replace, adds=False)

    @action("<int:pk>/test/")
    def test(self, actor: Actor, item: Channel) -> Done:
        channels.send_test(actor=actor, channel_id=item.pk)
        return Done(str(_("A test is queued.")), self.url("change", item.pk))

    @action("<int:pk>/retry/")
    def retry(self, actor: Actor, item: Channel) -> str:
        channels.retry_failed(actor=actor, channel_id=item.pk)
        return _("The failed notifications of %(name)s are queued again.") % {"name": item.name}

    @action("<int:pk>/dismiss/", form=DismissForm)
    def dismiss(self, actor: Actor, item: Channel, up_to: int) -> str:
        channels.dismiss_failed(actor=actor, channel_id=item.pk, up_to=up_to)
        if not up_to:
            return _("%(name)s is still failing. It is listed again if something new fails.") % {"name": item.name}
        return _("The failed notifications of %(name)s will not be sent.") % {"name": item.name}

    @action("<int:pk>/remove/")
    def remove(self, actor: Actor, item: Channel) -> Done:
        channels.remove_channel(actor=actor, channel_id=item.pk)
        return Done(_("%(name)s is removed.") % {"name": item.name}, self.url("changelist"))

    def _show_secret(self, request: HttpRequest, channel: Channel) -> HttpResponseBase:
        """On the channel's page, once. In the answer to the POST, a reload would make another."""
        request.session[_secret_due(channel)] = True
        return HttpResponseRedirect(self.url("change", channel.pk))


def _secret_due(channel: Channel) -> str:
    return f"show the secret of {channel.ref}"
