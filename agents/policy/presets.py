"""Ready-made rules for an agent."""

from dataclasses import dataclass

from agents.policy.rules import ExecMode, Mode, Profile, Rules, ToolRule
from console.text import N_

_SUPPORT_DENY = "gateway cron sessions_spawn sessions_send message memory_search memory_get"
_SUPPORT_BINS = (
    "ls cat grep find head tail wc sort uniq diff python3 node npm npx git curl jq rg clawhub openclaw"
)
_EVERYDAY_BINS = (
    "echo printf cd pwd date whoami which sleep mkdir rmdir touch cp mv rm cut tr sed tee stat du df file "
    "basename dirname tar gzip gunzip zip unzip tmux"
)


@dataclass(frozen=True)
class Preset:
    label: str
    description: str
    rules: Rules


CUSTOMER_SERVICE = Preset(
    N_("Customer service"),
    N_("Answers and takes orders. The customer confirms each order and cancellation."),
    Rules(
        deny=tuple(_SUPPORT_DENY.split()),
        workspace_only=True,
        safe_bins=tuple(_SUPPORT_BINS.split()),
        tools=dict.fromkeys(
            ("create_order", "cancel_order", "request_return"), ToolRule(mode=Mode.ASK_CUSTOMER)
        ),
    ),
)
PERSONAL_ASSISTANT = Preset(
    N_("Personal assistant"),
    N_("Works for staff. Every tool is allowed, and only risky commands ask first."),
    Rules(
        profile=Profile.CODING,
        also_allow=("ar_query_receipts", "ar_verify_chain"),
        workspace_only=True,
        safe_bins=tuple(f"{_SUPPORT_BINS} {_EVERYDAY_BINS}".split()),
    ),
)
ANSWERS_ONLY = Preset(
    N_("Answers only"),
    N_("Searches the shop’s knowledge, and can do nothing else."),
    Rules(allow=("search_knowledge",), workspace_only=True, exec_mode=ExecMode.DENY),
)
PRESETS = {
    "customer_service": CUSTOMER_SERVICE,
    "personal_assistant": PERSONAL_ASSISTANT,
    "answers_only": ANSWERS_ONLY,
}
