from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError

from portal.actors import SYSTEM
from portal.errors import Refusal
from portal.services.tokens import issue_person_token


class Command(BaseCommand):
    help = "Issue an API token for a staff user, and print it as the last line."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--label", default="", help="What the token is for.")

    def handle(self, *, username: str, label: str, **options: Any) -> None:
        user = User.objects.filter(username=username).first()
        if user is None:
            raise CommandError(f"There is no user {username!r}. Add one in the admin, under People.")
        try:
            issued = issue_person_token(actor=SYSTEM, user=user, label=label)
        except Refusal as refusal:
            raise CommandError(refusal.detail) from None
        self.stderr.write(f"Whoever holds this token is {username}. Keep it away from agents.", style_func=str)
        self.stdout.write(issued.secret)
