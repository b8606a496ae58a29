from console import apikeys
from console.changes import TERMINAL
from console.commands import ActionCommand, add_shop_argument, shop_named
from console.errors import Refusal
from console.models import SHOP_ROLES, Role

MAX_NAME = 100


class Command(ActionCommand):
    help = "Create API keys. List and revoke them in the console, under Settings."

    def add_actions(self) -> None:
        create = self.action("create", self.create)
        add_shop_argument(create)
        create.add_argument(
            "--role",
            default=Role.MERCHANT.value,
            choices=dict(SHOP_ROLES),
            help="merchant (the default) speaks only for customers; operator can speak as staff",
        )
        create.add_argument("--name", default="Made on the command line", help="what uses this key")

    def create(self, shop: str, role: str, name: str) -> None:
        """Print a new key, and nothing else."""
        if len(name) > MAX_NAME:
            raise Refusal(f"The name is too long. Keep it to {MAX_NAME} characters.")
        self.stdout.write(apikeys.create(TERMINAL, shop_named(shop), Role(role), name))
