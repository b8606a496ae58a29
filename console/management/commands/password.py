from console.changes import TERMINAL
from console.commands import ActionCommand
from console.errors import Refusal
from console.installation import issue_reset_link
from console.models import User


class Command(ActionCommand):
    help = "Help someone who has lost their password."

    def add_actions(self) -> None:
        self.action("reset", self.reset).add_argument("email", help="the address that they sign in with")

    def reset(self, email: str) -> None:
        """Print a link that sets a new password, once and within a day."""
        user = User.objects.filter(email=email.strip().lower()).first()
        if user is None:
            raise Refusal(f"Nobody signs in as {email}. An admin sees every address under System, Users.")
        self.stdout.write(issue_reset_link(TERMINAL, user))
