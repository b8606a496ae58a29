"""The data that the knowledge and order tools return, and helpers that keep it short.

Amounts are formatted text, so that a model can quote them as they are.
"""

from agents.store.reports.base import (
    CUT,
    MAX_NAME,
    MAX_VARIANT_CELLS,
    Report,
    take_within,
    truncate,
    truncate_cells,
)
from agents.store.reports.findings import Findings, Found, FoundVariant
from agents.store.reports.obstacles import Choice, Declined, Obstacle, Problem
from agents.store.reports.orders import (
    Costs,
    Line,
    OrderReport,
    Orders,
    OrderState,
    PaymentState,
    QuoteReport,
    ReturnReport,
    Transfer,
)

__all__ = [
    "CUT",
    "MAX_NAME",
    "MAX_VARIANT_CELLS",
    "Choice",
    "Costs",
    "Declined",
    "Findings",
    "Found",
    "FoundVariant",
    "Line",
    "Obstacle",
    "OrderReport",
    "OrderState",
    "Orders",
    "PaymentState",
    "Problem",
    "QuoteReport",
    "Report",
    "ReturnReport",
    "Transfer",
    "take_within",
    "truncate",
    "truncate_cells",
]
