"""Authenticates API keys, and finds the shop and the agents that a key may reach."""

from typing import Annotated

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Path
from ninja.errors import HttpError
from ninja.security import HttpBearer
from pydantic import BaseModel

from agents.models import Agent
from console import apikeys
from console.models import ApiKey, Role, Shop
from console.prepared import Prepared

NO_KEY = "Send a valid key as `Authorization: Bearer KEY`. Operators make keys under Settings, API keys."
NO_DATABASE = "The database does not answer. Send the same request again shortly."

ShopName = Annotated[str, Path(description="The shop's short name, such as `demo`.")]


class Problem(BaseModel):
    detail: str


class KeyRequest(HttpRequest):
    auth: ApiKey


class KeyAuth(HttpBearer):
    def __init__(self, roles: frozenset[Role]) -> None:
        super().__init__()
        self.roles = roles

    def authenticate(self, request: HttpRequest, token: str) -> ApiKey | None:
        key = apikeys.authenticate(token)
        if key and key.role not in self.roles:
            raise HttpError(403, f"A key with the {key.role} role cannot do this.")
        return key


def shop_named(key: ApiKey, slug: str) -> Shop:
    """Return the key's shop. Raises a 404 for any other, whether or not it exists."""
    if slug != key.shop.slug:
        raise HttpError(404, f"This key reaches only the shop {key.shop.slug}.")
    return key.shop


def agent_id_named(key: ApiKey, name: str) -> int:
    """Return the id of the agent that a list's filter names, even an archived one. Raises a 422 if none."""
    if agent := _agent_by_slug.first(key.shop_id, name.removeprefix(f"{key.shop.slug}-")):
        return agent.pk
    raise HttpError(422, f"agent: This shop has no such agent. Its agents are named {key.shop.slug}-<agent>.")


def agent_named(key: ApiKey, name: str) -> Agent:
    """Return the agent called `<shop>-<agent>`. Raises a 404 if it is archived or not in the key's shop."""
    shop, _, slug = name.rpartition("-")
    if shop == key.shop.slug and (agent := _agent_by_slug.first(key.shop_id, slug)):
        if agent.archived_at:
            raise HttpError(404, "This agent is archived. An operator can restore it, under Agents.")
        agent.shop = key.shop
        return agent
    raise HttpError(404, f"This key's shop has no such agent. Its agents are named {key.shop.slug}-<agent>.")


@Prepared
def _agent_by_slug(shop_id: int, slug: str) -> QuerySet[Agent]:
    return Agent.objects.filter(shop=shop_id, slug=slug).order_by()
