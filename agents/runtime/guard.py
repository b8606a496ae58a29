"""Checks each draft reply against the turn's calls before anyone sees it, and chooses how to recover.

The checks themselves are in `agents.grounding`. A withheld draft is a step without calls, so it enters no
history. The model is told only the part that was wrong, and what to do next.
"""

from collections.abc import Sequence
from functools import lru_cache, partial

from agents import grounding
from agents.base.catalogues import language_codes
from agents.base.notices import Notice
from agents.base.voice import Voice
from agents.grounding.cases import Case, Finding, FindingKind
from agents.grounding.reading import Reading, UnusableReading
from agents.llm.base import ROUTER
from agents.llm.reader import read_claims
from agents.models import Agent, Intervention, Step
from agents.models.voices import shop_voice
from agents.runtime import monitoring, receipts, repeats
from agents.runtime.guard_cases import build_case
from agents.runtime.lease import Lease
from agents.runtime.model_session import MAX_STEPS, ModelSession
from agents.tools import find_tool, tools_of
from console import live
from console.prepared import update

Remedy = Intervention.Remedy

SEARCH, PRODUCT_SEARCH = "search_knowledge", "search_products"
MAX_RECOVERIES = 2


def review(lease: Lease, session: ModelSession, steps: Sequence[Step]) -> Intervention | None:
    """Check the last step's reply against the calls. Returns None if it may be sent."""
    draft = steps[-1]
    if draft.guard_intervention or not draft.said_id:
        return draft.guard_intervention
    case = build_case(session, steps)
    finding = _copied_confirmation(draft) or grounding.check(case) or _avoided_call(case, steps)
    if finding is None and draft.model != ROUTER:  # The router's words are Keepword's own, or the shop's.
        read, is_retry = partial(_read, lease, session, draft), any(each.guard_intervention for each in steps)
        finding = grounding.check_with_reader(case, read, is_retry=is_retry)
    if finding is None:
        return None
    remedy, tool = _choose_remedy(case, finding, steps)
    intervention = Intervention(step=draft, kind=finding.kind, remedy=remedy, tool=tool)
    with lease.fenced():
        intervention.receipt = receipts.record_intervention(intervention, finding.reason)
        intervention.save()
        conversation = draft.turn.conversation
        live.publish(conversation.agent.shop_id, conversation.topic, "guard")
    return intervention


def replaces_all_drafts(steps: Sequence[Step]) -> bool:
    """Whether strict mode withholds the model's words, whatever they are. The router's are Keepword's own."""
    agent = steps[-1].turn.conversation.agent
    if agent.guard != Agent.Guard.STRICT or steps[-1].model == ROUTER:
        return False
    tools = (find_tool(call.tool, agent) for step in steps for call in step.calls.all())
    return any(tool is None or tool.changes for tool in tools)


def _read(lease: Lease, session: ModelSession, draft: Step, case: Case) -> Reading:
    """Have the reader list a draft's claims. Its tokens count as the draft's, and a failure is reported."""
    failure = ""
    try:
        return read_claims(case, partial(session.ask_reader, draft))
    except UnusableReading as error:
        failure = str(error)
        raise
    finally:
        with lease.fenced():
            update(draft, *Step.USAGE)
            monitoring.report_reader(draft.turn, failure)


def _copied_confirmation(draft: Step) -> Finding | None:
    """Catch a copy of Keepword's own request to confirm, in any language. A yes to it would do nothing."""
    text = draft.text
    if any(line in text for line in _asking_lines(shop_voice(draft.turn.conversation.agent.shop))):
        return Finding(
            FindingKind.WRITTEN_CALL, "The reply copies Keepword's request to confirm, and no call waits."
        )
    return None


@lru_cache(maxsize=256)
def _asking_lines(shops_own: Voice) -> set[str]:
    """Return the lines that stand before and after what a customer is asked to confirm or wait for."""
    voices = (shops_own, *map(Voice, language_codes()))
    asking = (each.say(voice) for each in (Notice.CONFIRM, Notice.ASKED_STAFF) for voice in voices)
    return {line for words in asking for line in (words.partition("\n")[0] + "\n", words.rpartition("\n")[2])}


def _avoided_call(case: Case, steps: Sequence[Step]) -> Finding | None:
    """Catch a reply that skips a forced call, as some providers allow, or only promises one.

    A question passes, since the action may lack its details.
    """
    if steps[-1].model == ROUTER or not steps[-1].is_final:
        return None
    before = steps[-2].guard_intervention if len(steps) > 1 else None
    if before and before.tool and (before.kind == FindingKind.PRICE or "?" not in case.reply):
        kind = FindingKind.PRICE if before.kind == FindingKind.PRICE else FindingKind.DODGED
        return Finding(kind, f"The model was made to call {before.tool}, and no call came.")
    return grounding.empty_promise(case)


def _choose_remedy(case: Case, finding: Finding, steps: Sequence[Step]) -> tuple[Remedy, str]:
    """Choose the remedy, and the tool to force. A second retry is made only if the first led to a call."""
    agent = steps[-1].turn.conversation.agent
    if agent.guard == Agent.Guard.OBSERVE:
        return Remedy.NOTED, ""
    withheld = [step for step in steps[:-1] if step.guard_intervention]
    may_retry = len(steps) + 1 < MAX_STEPS and finding.kind is not FindingKind.UNREAD
    if not may_retry or len(withheld) >= MAX_RECOVERIES or (withheld and withheld[-1] is steps[-2]):
        return Remedy.REPLACED, ""
    if any(step.awaits_approval for step in steps):
        return Remedy.REWORDED, ""
    wanted = (
        _price_search(case, agent)
        if finding.kind is FindingKind.PRICE
        else grounding.tool_to_force(case, finding)
    )
    if wanted in {tool.name for tool in case.tools} - {call.name for call in case.calls}:
        return Remedy.FORCED, wanted or ""
    acted = repeats.may_have_changed_something(call for step in steps for call in step.calls.all())
    return Remedy.REWORDED if acted and finding.kind is not FindingKind.WRITTEN_CALL else Remedy.RETRIED, ""


def _price_search(case: Case, agent: Agent) -> str:
    """Name the tool that knows prices. A connected store's are its own, whatever the knowledge says."""
    offered = {tool.name for tool in case.tools}
    is_better = SEARCH not in offered or bool(tools_of(agent)[PRODUCT_SEARCH].system)
    is_better |= any(call.name == PRODUCT_SEARCH for call in case.calls)  # Then the sum was wrong.
    return PRODUCT_SEARCH if PRODUCT_SEARCH in offered and is_better else SEARCH
