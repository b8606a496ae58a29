"""The reminder tools' arguments: ClawNeo's names, and what models send in their place."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from agents.tools.reminders import times
from console.errors import Refusal

MAX_TEXT = 500
MAX_LISTED = 50
NO_NUL = r"^[^\x00]*$"


def _synonyms(**synonyms: str) -> BeforeValidator:
    """Build a validator that maps synonyms: each keyword is a value, and its text lists words for it."""
    meant = {word: value for value, words in synonyms.items() for word in words.split()}
    return BeforeValidator(lambda given: meant.get(word := str(given).lower().replace("-", "_"), word))


def _aliased(*names: str, description: str | None = None, default: Any = None, **limits: Any) -> Any:
    """Declare a field with several names, of which the model is shown the first."""
    return Field(default, description=description, validation_alias=AliasChoices(*names), **limits)


class _Lenient(BaseModel, frozen=True):
    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Drop empty arguments, which models send for what they have no use for."""
        trimmed = {name: each.strip() if isinstance(each, str) else each for name, each in given.items()}
        return {name: each for name, each in trimmed.items() if each not in (None, "", "null")}


@dataclass(frozen=True)
class Schedule:
    first: datetime
    zone: ZoneInfo
    cron: str = ""


class NewReminder(_Lenient, frozen=True):
    kind: Annotated[
        Literal["once", "recurring"] | None,
        _synonyms(once="at one_shot oneshot one_time single", recurring="cron repeating repeat"),
    ] = None
    schedule_type: Annotated[Literal["at", "cron"] | None, _synonyms(at="once", cron="recurring")] = _aliased(
        "scheduleType", "schedule_type"
    )
    reminder_text: str = _aliased(
        *("reminderText", "reminder_text", "text", "message"),
        description="What to tell the user when it is due, in their language",
        default=...,
        max_length=MAX_TEXT,
        pattern=NO_NUL,
    )
    run_at: str | None = _aliased(
        *("runAt", "run_at"),
        description='For once: a local time as YYYY-MM-DDTHH:MM, or a delay such as "in 10 minutes"',
        max_length=60,
        pattern=NO_NUL,
    )
    cron_expr: str | None = _aliased(
        *("cronExpr", "cron_expr", "cron"),
        description='For recurring: five cron fields in local time, such as "0 9 * * 1-5"',
        max_length=100,
        pattern=NO_NUL,
    )
    timezone: str | None = _aliased(
        *("timezone", "timeZone", "time_zone", "tz"),
        description="An IANA name, only if the user gave a zone",
        max_length=64,
        pattern=NO_NUL,
    )

    def schedule(self, default_zone: ZoneInfo, now: datetime) -> Schedule:
        zone = times.zone_named(self.timezone) if self.timezone else default_zone
        repeats = self._repeats()
        if self.run_at and not repeats:
            return Schedule(times.moment(self.run_at, zone, now), zone)
        if not self.cron_expr:
            raise Refusal(
                "No reminder was set. Give runAt for a single one, or cronExpr for one that repeats."
            )
        cron = times.checked_cron(self.cron_expr, now)
        return Schedule(next(times.due_times(cron, zone, now)), zone, cron if repeats else "")

    def _repeats(self) -> bool:
        if self.kind:
            return self.kind == "recurring"
        if self.run_at and self.cron_expr:
            if self.schedule_type is None:
                raise Refusal("No reminder was set: both runAt and cronExpr were given. Give one of them.")
            return self.schedule_type == "cron"
        return bool(self.cron_expr)


class Listing(_Lenient, frozen=True):
    scope: Annotated[
        Literal["user", "session"], _synonyms(user="all mine", session="conversation chat current")
    ] = Field("user", description="All of the user's, or only those of this conversation")
    status: Annotated[
        Literal["active", "delivering", "done", "cancelled", "failed"] | None,
        _synonyms(active="pending scheduled upcoming", done="completed delivered", cancelled="canceled"),
    ] = None
    limit: Annotated[int, Field(ge=0, description=f"At most {MAX_LISTED}")] = 20

    @model_validator(mode="before")
    @classmethod
    def _any_status(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: each for name, each in given.items() if (name, each) != ("status", "all")}


class Cancellation(_Lenient, frozen=True):
    task_id: Annotated[int | None, BeforeValidator(lambda given: str(given).removeprefix("#"))] = _aliased(
        *("taskId", "task_id", "id"),
        description="Leave out to cancel the latest one set in this conversation",
        ge=0,
        lt=2**63,
    )
    latest: bool | None = None
