"""Lets an agent look up what a session's receipts say was done."""

from typing import Annotated, Literal

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from pydantic import BaseModel, BeforeValidator, Field, JsonValue

from agents.base.results import Result
from agents.tools.base import Context, Tool
from agents.tools.sessions import SessionName, session_named
from audit.actions import APPROVAL_DECIDED
from audit.models import Receipt
from audit.protocol.receipts import Risk, Status
from console.errors import Refusal

DEFAULT_RESULTS = 20
MAX_RESULTS = 200
DOMAINS = ("agent", "communication", "data", "document", "filesystem", "financial", "network", "system")
OWN_TYPES = "org.keepword."

# Models write an empty string for what they mean to leave out.
Tidy = BeforeValidator(lambda value: (value.strip().lower() or None) if isinstance(value, str) else value)


class Filters(BaseModel, frozen=True, extra="forbid"):  # A misspelt filter must not match everything.
    action_type: Annotated[Annotated[str, Field(pattern=r"^[\w.-]{1,100}$")] | None, Tidy] = Field(
        None, description="Such as filesystem.file.read"
    )
    risk_level: Annotated[Risk | None, Tidy] = None
    status: Annotated[Literal["success", "failure"] | None, Tidy] = None
    limit: int | None = Field(None, ge=1, description=f"{DEFAULT_RESULTS} if left out")
    session_id: SessionName = Field(None, description="Leave out for this conversation")


class QueryReceipts(Tool[Filters]):
    name = "ar_query_receipts"
    label = "Query receipts"
    description = "List the actions that a conversation's signed receipts record, newest first, with totals."
    arguments = Filters
    changes = False
    is_personal = True

    def run(self, context: Context, arguments: Filters) -> Result:
        chain = session_named(context.conversation, arguments.session_id).chain
        receipts = chain.receipts.all()
        by_action = _counts(receipts, "action")
        wanted = arguments.action_type
        if wanted and wanted not in by_action and not _is_an_action_type(wanted):
            raise Refusal(f'"{wanted}" is not an action type. This session has: {", ".join(by_action)}.')
        matching = _actions(receipts, arguments).order_by("-sequence")
        shown = matching[: min(arguments.limit or DEFAULT_RESULTS, MAX_RESULTS)]
        columns = ("action", "risk", "target", "status", "sequence")
        results: list[JsonValue] = [{name: getattr(each, name) for name in columns} for each in shown]
        total = sum(by_action.values())
        return Result.succeeded(
            f"Showing {len(results)} of {matching.count():,} matching actions. The totals count all "
            f"{total:,} receipts of {chain.name}, messages and intents included.",
            data={
                "total_receipts": total,
                "by_risk": {**_counts(receipts, "risk")},
                "by_status": {**_counts(receipts, "status")},
                "by_action": {**by_action},
                "results": results,
            },
        )


def _actions(receipts: QuerySet[Receipt], filters: Filters) -> QuerySet[Receipt]:
    """Select each call's last receipt. Messages and the like are left out unless they are asked for."""
    later = receipts.filter(correlation=OuterRef("correlation"), sequence__gt=OuterRef("sequence"))
    actions = receipts.exclude(Exists(later.exclude(correlation="")))
    if not filters.action_type:  # A request that is agreed to goes on as a new call. A refused one ends.
        refused = Q(action=APPROVAL_DECIDED, status=Status.FAILURE)
        actions = actions.filter(refused | ~Q(action__startswith=OWN_TYPES))
    given = {"action": filters.action_type, "risk": filters.risk_level, "status": filters.status}
    return actions.filter(**{column: value for column, value in given.items() if value})


def _counts(receipts: QuerySet[Receipt], column: str) -> dict[str, int]:
    return dict(receipts.order_by(column).values_list(column).annotate(Count("pk")))


def _is_an_action_type(name: str) -> bool:
    domain, *rest = name.split(".")
    return name == "unknown" or name.startswith(OWN_TYPES) or (domain in DOMAINS and len(rest) == 2)


TOOL = QueryReceipts()
