from django.db.models import QuerySet
from django.utils import timezone

from messaging.models import TelegramBot
from messaging.selectors.channels import NEEDS_A_PERSON_AFTER
from portal.actors import Actor
from portal.selectors.people import language_of


def bots_visible_to(actor: Actor) -> QuerySet[TelegramBot]:
    """Not even a superuser sees another's, whose pairing code would let them decide in that person's name."""
    return TelegramBot.objects.filter(person=actor.require_person())


def failing_bots(actor: Actor) -> QuerySet[TelegramBot]:
    failing = bots_visible_to(actor).filter(failing_since__lte=timezone.now() - NEEDS_A_PERSON_AFTER)
    return failing.defer("token", "code")


def bots_in_use() -> QuerySet[TelegramBot]:
    return TelegramBot.objects.filter(person__is_active=True, person__is_staff=True).select_related("person")


def language_for(bot: TelegramBot) -> str:
    return language_of(bot.person) or bot.language
