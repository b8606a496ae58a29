"""Pages through a list, newest first. A cursor names the last row given, so new rows shift no page."""

from datetime import UTC, datetime
from typing import Annotated, TypeVar

from django.conf import settings
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from ninja.errors import HttpError
from pydantic import AfterValidator, AwareDatetime, BaseModel, Field

DEFAULT_LIMIT, MAX_LIMIT = 50, 200
EARLIEST, LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)

Row = TypeVar("Row", bound=Model)
Since = Annotated[AwareDatetime, AfterValidator(lambda at: min(max(at, EARLIEST), LATEST).astimezone(UTC))]
Slug = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")]


class ListQuery(BaseModel):
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT)
    cursor: int | None = Field(None, ge=1, lt=2**63, description="Keepword puts it in `next`.")
    agent: Slug | None = Field(None, description="`<shop>-<agent>`, such as `demo-support`.")
    channel: Slug | None = Field(None, description="Such as `web`, `api` or `telegram`.")


class Page(BaseModel):
    next: str | None = Field(description="The next page's URL, with the same filters. Null on the last page.")


def one_page(
    request: HttpRequest, query: ListQuery, rows: QuerySet[Row], key: str
) -> tuple[list[Row], str | None]:
    """Return a page of rows and the next page's URL. `key` is a unique column that grows with each new row.

    A parameter that `query` does not know is refused, since a misspelt filter would quietly list everything.
    """
    known = type(query).model_fields
    if unknown := [name for name in request.GET if name not in known]:
        raise HttpError(422, f"{unknown[0][:50]}: No such parameter. Use {', '.join(known)}.")
    rest = rows.filter(**{f"{key}__lt": query.cursor}) if query.cursor else rows
    found = [*rest.order_by(f"-{key}")[: query.limit + 1]]
    if len(found) <= query.limit:
        return found, None
    parameters = request.GET.copy()
    parameters["cursor"] = str(getattr(found[-2], key))
    return found[:-1], f"{settings.PUBLIC_URL}{request.path}?{parameters.urlencode()}"
