"""The agents app's tables."""

from agents.models.agents import Agent
from agents.models.conversations import Call, Channel, Conversation, Principal, Reply, Step, Turn
from agents.models.orders import Order, OrderLine, Store

__all__ = [
    "Agent",
    "Call",
    "Channel",
    "Conversation",
    "Order",
    "OrderLine",
    "Principal",
    "Reply",
    "Step",
    "Store",
    "Turn",
]
