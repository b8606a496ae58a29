"""The agents app's tables."""

from agents.models.agents import Agent
from agents.models.approvals import Approval, Grant
from agents.models.channels import Link
from agents.models.containers import Container
from agents.models.conversations import Call, Channel, Conversation, Principal, Reply, Step, Turn
from agents.models.interventions import Intervention
from agents.models.openclaw import OpenClawFile
from agents.models.orders import Order, OrderLine, Store
from agents.models.policies import PolicyVersion

__all__ = [
    "Agent",
    "Approval",
    "Call",
    "Channel",
    "Container",
    "Conversation",
    "Grant",
    "Intervention",
    "Link",
    "OpenClawFile",
    "Order",
    "OrderLine",
    "PolicyVersion",
    "Principal",
    "Reply",
    "Step",
    "Store",
    "Turn",
]
