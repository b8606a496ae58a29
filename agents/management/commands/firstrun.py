"""`keepword firstrun`: creates the demo shop. `keepword up` runs it at every start."""

from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from agents.llm.choice import default_endpoint
from agents.ops import demo
from console.commands import PlainCommand
from console.database import require_database
from console.errors import Refusal


class Command(PlainCommand):
    help = "Create the demo shop in an empty installation, and print the generated sign-ins that still work."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if settings.MODEL:
                default_endpoint()  # Report a mistyped setting now, and not on a customer's message.
            require_database()
            if shop := demo.create_demo():
                demo.create_samples(shop)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from None
        for each in demo.unchanged_sign_ins():
            self.stdout.write(f"  {each.role:<9} {each.email:<19} {each.password}")
