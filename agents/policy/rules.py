"""The rules of one layer (a shop's or an agent's), and the policy that the two layers make together."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, StringConstraints, model_validator

from console.text import N_

MAX_ENTRIES = 500
MAX_LIMITS = 20
DEFAULT_SAFE_BINS = ("cut", "uniq", "head", "tail", "tr", "wc")  # As in OpenClaw.

Entry = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Entries = Annotated[tuple[Entry, ...], Field(max_length=MAX_ENTRIES)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]
Value = TypeVar("Value")


class Profile(StrEnum):
    MINIMAL = "minimal"
    CODING = "coding"
    MESSAGING = "messaging"
    FULL = "full"


class ExecMode(StrEnum):
    """What happens to a command whose program `safe_bins` does not list."""

    DENY = "deny"  # Nothing runs, listed or not.
    ALLOWLIST = "allowlist"  # It is refused.
    ASK = "ask"  # Staff decide.
    AUTO = "auto"  # In OpenClaw a model decides. Here staff do.
    FULL = "full"  # It runs.


class Mode(StrEnum):
    """What happens to a call, from the mildest to the strictest."""

    ALLOW = "allow"
    ASK_CUSTOMER = "ask_customer"
    ASK_STAFF = "ask_staff"
    DENY = "deny"


class Comparison(StrEnum):
    ABOVE = "above"
    BELOW = "below"
    CONTAINS = "contains"


class Limit(BaseModel, frozen=True):
    """A rule that applies to some argument values only, such as "ask staff above a total of 2,000,000"."""

    argument: Entry
    comparison: Comparison
    value: Entry
    then: Mode

    @model_validator(mode="after")
    def _validate(self) -> "Limit":
        if self.then is Mode.ALLOW:
            raise ValueError("a limit asks or denies")
        if self.comparison is not Comparison.CONTAINS and not re.fullmatch(r"-?\d+(\.\d+)?", self.value):
            raise ValueError(f"“{self.value}” is not a number")
        return self


class ToolRule(BaseModel, frozen=True):
    """Approvals and limits for one tool. These are Keepword's own: openclaw.json cannot hold them."""

    mode: Mode = Mode.ALLOW
    open_to_customers: bool = False
    """Lets customers use a tool that is otherwise only for staff."""
    limits: Annotated[tuple[Limit, ...], Field(max_length=MAX_LIMITS)] = ()
    per_conversation: Count | None = None
    per_day: Count | None = None


class Rules(BaseModel, frozen=True):
    """One layer of a policy. None means "not set in this layer", while an empty list is a setting."""

    profile: Profile | None = None
    allow: Entries = ()
    also_allow: Entries | None = None
    deny: Entries = ()
    workspace_only: bool | None = None
    safe_bins: Entries | None = None
    exec_mode: ExecMode | None = None
    tools: Annotated[dict[Entry, ToolRule], Field(max_length=MAX_ENTRIES)] = {}
    """Each tool's own rule, by the tool's canonical name."""


@dataclass(frozen=True)
class Policy:
    """A shop's rules and an agent's together.

    The shop's `allow`, `deny` and tool rules always bind. Its other settings are the agent's defaults.
    """

    shop: Rules = field(default_factory=Rules)
    agent: Rules = field(default_factory=Rules)

    @property
    def layers(self) -> dict[str, Rules]:
        return {N_("shop"): self.shop, N_("agent"): self.agent}

    @property
    def profile(self) -> Profile | None:
        return _first_set(self.agent.profile, self.shop.profile, None)

    @property
    def also_allow(self) -> tuple[str, ...]:
        return _first_set(self.agent.also_allow, self.shop.also_allow, ())

    @property
    def workspace_only(self) -> bool:
        return _first_set(self.agent.workspace_only, self.shop.workspace_only, False)

    @property
    def safe_bins(self) -> tuple[str, ...]:
        return _first_set(self.agent.safe_bins, self.shop.safe_bins, DEFAULT_SAFE_BINS)

    @property
    def exec_mode(self) -> ExecMode:
        """The mode in force. A shop's `deny` always wins, and the default is stricter than OpenClaw's."""
        if self.shop.exec_mode is ExecMode.DENY:
            return ExecMode.DENY
        return _first_set(self.agent.exec_mode, self.shop.exec_mode, ExecMode.ALLOWLIST)


def _first_set(agent: Value | None, shop: Value | None, default: Value) -> Value:
    return agent if agent is not None else shop if shop is not None else default
