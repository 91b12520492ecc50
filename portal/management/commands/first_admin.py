import os
import secrets
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandParser
from django.db import transaction


class Command(BaseCommand):
    help = "Make the user `admin` if there is no user yet. The password is PORTAL_ADMIN_PASSWORD, or else a new one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--typed-command", default="portal", help="How the user calls `portal`, for the advice.")

    @transaction.atomic  # A password that could not be shown is not kept.
    def handle(self, *args: Any, typed_command: str, **options: Any) -> None:
        if User.objects.exists():
            return
        chosen = os.environ.get("PORTAL_ADMIN_PASSWORD")
        password = chosen or secrets.token_hex(10)
        User.objects.create_superuser("admin", password=password)
        self.stdout.write(
            "Made the first user. "
            + ("Its password is the one you set.\n" if chosen else "Its password is shown only this once.\n")
            + "  Username: admin\n"
            + ("" if chosen else f"  Password: {password}\n")
            + f"To reset it, run: {typed_command} manage changepassword admin\n\n"
        )
        self.stdout.flush()
