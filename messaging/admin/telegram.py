"""A person's own Telegram bot."""

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext_lazy as _

from messaging.models import TelegramBot
from messaging.selectors.telegram import bots_visible_to
from messaging.services import telegram
from portal import limits
from portal.actors import Actor
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.base import PortalAdmin


class TokenForm(forms.Form):
    token = forms.CharField(
        label=_("The bot's token"),
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text=_("It is stored encrypted and never shown, so paste it again if it is refused."),
    )


@admin.register(TelegramBot)
class TelegramBotAdmin(PortalAdmin):
    on_search_page = False

    def visible(self, actor: Actor) -> QuerySet[TelegramBot]:
        return bots_visible_to(actor)

    @page("")
    def own(self, request: HttpRequest) -> HttpResponseBase:
        bot = self.get_queryset(request).defer("token").first()
        guessed_at = bot and bot.wrong_codes >= limits.PAIRING_GUESSES
        response = self.render(request, "messaging/telegram.html", title="Telegram", bot=bot, guessed_at=guessed_at)
        if bot and bot.has_live_code:
            response["Refresh"] = "5"
        return response

    @page("token/")
    def token(self, request: HttpRequest) -> HttpResponseBase:
        """Not an `action`, which would keep a refused token in the session and show it again."""
        form = TokenForm(request.POST or None)

        def save() -> Done:
            bot = telegram.set_bot(actor=actor_of(request), token=form.cleaned_data["token"])
            return Done(_("Telegram knows this token as %(bot)s.") % {"bot": bot}, self.url("own"))

        return self.form_page(
            request,
            form,
            save,
            adds=False,
            title=_("Your Telegram bot"),
            intro=_("In Telegram, send /newbot to @BotFather. It answers with a token. Use that bot for nothing else."),
            submit=_("Save"),
            cancel=self.url("own"),
        )

    @action("code/")
    def code(self, actor: Actor) -> Done:
        telegram.new_code(actor=actor)
        return Done(_("Here is a new code."), self.url("own"))

    @action("unpair/")
    def unpair(self, actor: Actor) -> Done:
        telegram.unpair(actor=actor)
        return Done(_("That account decides nothing any more."), self.url("own"))

    @action("remove/")
    def remove(self, actor: Actor) -> Done:
        telegram.remove_bot(actor=actor)
        return Done(_("The bot is removed, and its token is forgotten."), self.url("own"))
