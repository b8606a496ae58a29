"""Lets an agent verify a session's receipt chain."""

from itertools import islice

from pydantic import AliasChoices, BaseModel, Field

from agents.base.results import Result
from agents.tools.base import Context, Tool
from agents.tools.sessions import SessionName, session_named
from audit.verification import verify_chain

MAX_LINES = 50


class ChainName(BaseModel, frozen=True):
    chain_id: SessionName = Field(
        None,
        description="Leave out for this conversation",
        validation_alias=AliasChoices("chain_id", "session_id"),
    )


class VerifyChain(Tool[ChainName]):
    name = "ar_verify_chain"
    label = "Verify receipt chains"
    description = "Check that a conversation's receipts are unaltered and complete."
    arguments = ChainName
    changes = False
    is_personal = True

    def run(self, context: Context, arguments: ChainName) -> Result:
        """Verify the chain. The call succeeds even if the chain is broken."""
        chain = session_named(context.conversation, arguments.chain_id).chain
        found = verify_chain(chain)
        if found.valid:
            receipts = f"{found.length} receipt{'s' * (found.length != 1)}"
            lines = [f'Chain "{chain.name}" is valid: {receipts}, all signatures and hash links verified.']
        elif found.broken_at is None:
            lines = [f'Chain "{chain.name}" has no receipts yet, which proves nothing.']
        else:
            ids = dict(enumerate(chain.receipts.order_by("sequence").values_list("urn", flat=True)))
            lines = [
                f'Chain "{chain.name}": BROKEN at position {found.broken_at} (receipt {found.broken_at + 1})'
            ]
            lines += [
                f"[{position}] {ids.get(position, 'missing')}: {', '.join(faults)} (receipt {position + 1})"
                for position, faults in islice(sorted(found.faults.items()), MAX_LINES)
            ]
        broken_at = -1 if found.broken_at is None else found.broken_at
        data = {"chain_id": chain.name, "valid": found.valid, "length": found.length, "broken_at": broken_at}
        return Result.succeeded("\n".join(lines), data={**data})


TOOL = VerifyChain()
