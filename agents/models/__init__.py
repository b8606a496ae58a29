"""The agents app's tables."""

from agents.models.agents import Agent, DefaultModel, FallbackModel, ModelChoice, ReaderModel
from agents.models.approvals import Approval, Grant
from agents.models.budgets import Ceiling, Reservation, Spend
from agents.models.channels import Delivery, ErasureRequest, Link, SeenEvent
from agents.models.citations import CitationScan, CitedRecord
from agents.models.comparisons import Comparison
from agents.models.connections import Connection, Guess, Ownership, UnknownOutcome
from agents.models.containers import Container
from agents.models.conversations import Channel, Conversation, Principal
from agents.models.inbox import Note, ReadMark, SavedReply, SearchEntry
from agents.models.memories import Memory
from agents.models.openclaw import OpenClawFile
from agents.models.orders import (
    Checkout,
    Order,
    OrderEvent,
    OrderLine,
    Payment,
    Return,
    StockCount,
    StockMove,
    Store,
)
from agents.models.policies import PolicyVersion
from agents.models.ratings import Rating
from agents.models.reminders import Reminder
from agents.models.reports import CountedConversation, Incident, ReportSubscription, Sale, Visit
from agents.models.scenarios import DrawnScenario, RunResult, StoredScenario, SuiteRun
from agents.models.skills import Skill, SkillFile, SkillSwitch
from agents.models.turns import Call, Intervention, Photo, Reply, Step, Turn
from agents.models.versions import ProfileDraft, ProfileVersion

__all__ = [
    "Agent",
    "Approval",
    "Call",
    "Ceiling",
    "Channel",
    "Checkout",
    "CitationScan",
    "CitedRecord",
    "Comparison",
    "Connection",
    "Container",
    "Conversation",
    "CountedConversation",
    "DefaultModel",
    "Delivery",
    "DrawnScenario",
    "ErasureRequest",
    "FallbackModel",
    "Grant",
    "Guess",
    "Incident",
    "Intervention",
    "Link",
    "Memory",
    "ModelChoice",
    "Note",
    "OpenClawFile",
    "Order",
    "OrderEvent",
    "OrderLine",
    "Ownership",
    "Payment",
    "Photo",
    "PolicyVersion",
    "Principal",
    "ProfileDraft",
    "ProfileVersion",
    "Rating",
    "ReadMark",
    "ReaderModel",
    "Reminder",
    "Reply",
    "ReportSubscription",
    "Reservation",
    "Return",
    "RunResult",
    "Sale",
    "SavedReply",
    "SearchEntry",
    "SeenEvent",
    "Skill",
    "SkillFile",
    "SkillSwitch",
    "Spend",
    "Step",
    "StockCount",
    "StockMove",
    "Store",
    "StoredScenario",
    "SuiteRun",
    "Turn",
    "UnknownOutcome",
    "Visit",
]
