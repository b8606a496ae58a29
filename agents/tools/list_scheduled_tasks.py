"""Lists the user's own reminders."""

from agents.base.results import Result
from agents.tools.base import Context, Tool
from agents.tools.reminders import storage, wording
from agents.tools.reminders.arguments import MAX_LISTED, Listing


class ListScheduledTasks(Tool[Listing]):
    name = "list_scheduled_tasks"
    label = "List reminders"
    description = "List the user's reminders, soonest first."
    arguments = Listing
    changes = False
    for_customers = True
    is_business = True

    def run(self, context: Context, arguments: Listing) -> Result:
        found = storage.visible_in(context.conversation, here_only=arguments.scope == "session")
        if arguments.status:
            found = found.filter(status=arguments.status)
        shown = list(storage.soonest_first(found)[: min(arguments.limit or MAX_LISTED, MAX_LISTED)])
        count = found.count()
        sentences = [f"Found {count} reminder{'s' * (count != 1)}."]
        if count > len(shown):
            sentences.append(f"The first {len(shown)} are listed.")
        if context.conversation.is_group:
            sentences.append("Others read this chat, so only those set here are counted.")
        return Result.succeeded(
            " ".join(sentences),
            data={"tasks": [*map(wording.for_model, shown)]},
            subjects=tuple(each.subject for each in shown),
        )


TOOL = ListScheduledTasks()
