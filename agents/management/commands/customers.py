from agents.models import Principal
from agents.runtime.erasure import customers
from console.changes import TERMINAL
from console.commands import ActionCommand, add_shop_argument, shop_named
from console.errors import Refusal


class Command(ActionCommand):
    help = "Erase a customer, leaving every receipt chain valid."

    def add_actions(self) -> None:
        erase = self.action("erase", self.erase)
        erase.add_argument("customer", metavar="CUSTOMER", help="their id in the API, or one of their chains")
        add_shop_argument(erase)
        erase.add_argument("--yes", action="store_true", help="do it; without this, only say what would go")

    def erase(self, customer: str, shop: str, yes: bool) -> None:
        """Erase what a customer said, what was said to and about them, and who they are. It is for good."""
        found = _get_customer(shop, customer)
        extent = customers.erase(TERMINAL, found) if yes else customers.count_erasable(found)
        self.stdout.write(
            f"{'Erased' if yes else 'Would erase'} customer {found.pk}. "
            f"Conversations: {extent.conversations:,}. Messages: {extent.messages:,}. "
            f"Orders' delivery details: {extent.orders:,}. Waiting approvals: {extent.waiting:,}. "
            f"Exchanges in other chats: {extent.other_turns:,}."
        )
        if not yes:
            raise Refusal("Nothing was erased. It cannot be undone, so add --yes to go ahead.")


def _get_customer(shop: str, name: str) -> Principal:
    customers = shop_named(shop).principals.filter(is_staff=False)
    by_chain = customers.filter(conversations__chain__name=name)
    if found := by_chain.first() or customers.filter(handle=f"api:{name}").first():
        return found
    raise Refusal(
        f'{shop} has no customer "{name}". Give their id in the API, or their conversation\'s chain.'
    )
