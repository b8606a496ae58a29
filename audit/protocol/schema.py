"""The fields of every published version of the format, and its taxonomy of risks."""

from functools import cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from audit.protocol.canonical import MAX_INTEGER

CONTEXTS = {
    version: ["https://www.w3.org/ns/credentials/v2", f"https://agentreceipts.ai/context/{context}"]
    for context, versions in {
        "v1": ("0.1.0", "0.2.0", "0.2.1", "0.3.0", "0.4.0"),
        "v2": ("0.5.0",),
        "v3": ("0.6.0",),
        "v4": ("0.7.0",),
    }.items()
    for version in versions
}

Count = Annotated[int, Meta(ge=0, le=MAX_INTEGER)]
# Lengths stand in for the format's patterns, which would cost more than all the rest of parsing.
Hash = Annotated[str, Meta(min_length=71, max_length=71)]
ReceiptId = Annotated[str, Meta(min_length=48, max_length=48)]
ActionId = Annotated[str, Meta(min_length=40, max_length=40)]
Time = Annotated[str, Meta(min_length=20)]
FreeForm = dict[str, Any]
"""The type of `runtime` and the two disclosures. All else has fixed names and no floats."""


class Part(Struct, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    """An object in a receipt. Its fields are in the order of their JSON names, so it encodes canonically."""


class Identity(Part):
    id: str


class Operator(Part):
    id: str
    name: str


class Issuer(Part):
    id: str
    model: str | None = None
    name: str | None = None
    operator: Operator | None = None
    runtime: FreeForm | None = None
    session_id: str | None = None
    type: str | None = None


class Principal(Part):
    id: str
    type: Literal["HumanPrincipal", "OrganizationPrincipal"] | None = None


class Emitter(Part):
    drop_count: Count | None = None


class Peer(Part, kw_only=True):
    exe_path: str | None = None
    gid: Count | None = None
    pid: Count
    platform: str
    uid: Count | None = None


class Target(Part):
    resource: str | None = None
    system: str | None = None


class Action(Part, kw_only=True):
    emitter_metadata: Emitter | None = None
    id: ActionId
    idempotency_key: str | None = None
    parameters_disclosure: FreeForm | None = None
    parameters_hash: Hash | None = None
    peer_credential: Peer | None = None
    risk_level: Literal["low", "medium", "high", "critical"]
    target: Target | None = None
    timestamp: Time
    tool_name: str | None = None
    trusted_timestamp: str | None = None
    type: str


class Authorization(Part, kw_only=True):
    expires_at: Time | None = None
    grant_ref: str | None = None
    granted_at: Time
    scopes: list[str]


class Chain(Part):
    chain_id: str
    previous_receipt_hash: str | None
    sequence: Count
    status: Literal["complete", "interrupted"] | None = None
    terminal: bool | None = None


class Delegation(Part):
    delegator: Identity
    parent_chain_id: str
    parent_receipt_id: ReceiptId


class Intent(Part):
    conversation_hash: Hash | None = None
    prompt_preview: str | None = None
    prompt_preview_truncated: bool | None = None
    reasoning_hash: Hash | None = None


class Rotation(Part):
    event_type: str
    new_algorithm: str
    new_key_fingerprint: str
    new_public_key: str
    old_algorithm: str
    old_key_fingerprint: str
    signed_with: str


class StateChange(Part):
    after_hash: Hash
    before_hash: Hash


class Outcome(Part, kw_only=True):
    error: str | None = None
    response_disclosure: FreeForm | None = None
    response_hash: Hash | None = None
    reversal_method: str | None = None
    reversal_of: ReceiptId | None = None
    reversal_window_seconds: Count | None = None
    reversible: bool | None = None
    state_change: StateChange | None = None
    status: Literal["success", "failure", "pending"]


class Subject(Part, kw_only=True):
    action: Action
    authorization: Authorization | None = None
    chain: Chain
    correlation_id: str | None = None
    delegation: Delegation | None = None
    intent: Intent | None = None
    rotation: Rotation | None = field(default=None, name="keyRotation")
    outcome: Outcome
    principal: Principal


class Proof(Part, rename="camel"):
    created: Time
    proof_purpose: Literal["assertionMethod"]
    proof_value: str
    type: str
    verification_method: str


class Receipt(Part, kw_only=True):
    context: list[str] = field(name="@context")
    subject: Subject = field(name="credentialSubject")
    id: ReceiptId
    issued: Time = field(name="issuanceDate")
    issuer: Issuer
    proof: Proof | None = None
    type: tuple[Literal["VerifiableCredential"], Literal["AgentReceipt"]]
    version: str


def convert_loosely(value: Any, part: type[Part] = Receipt) -> Any:
    """Return the known fields of a receipt that may not fit the schema. They can be of any type, or None."""
    if not isinstance(value, dict):
        return None
    known = {}
    for name, (attribute, inner) in _fields(part).items():
        known[attribute] = convert_loosely(value.get(name), inner) if inner else value.get(name)
    return part(**known)


def has_unsigned(value: Any, part: type[Part] = Receipt) -> bool:
    """Whether an unknown field is null or in the proof. Neither is signed, so anyone could add it."""
    known = _fields(part)
    for name, each in value.items() if isinstance(value, dict) else ():
        if name not in known:
            if each is None or part is Proof:
                return True
        elif (inner := known[name][1]) and has_unsigned(each, inner):
            return True
    return False


@cache
def _fields(part: type[Part]) -> dict[str, tuple[str, type[Part] | None]]:
    """Map each JSON name of a part to its attribute, and to the part that it holds, if any."""
    parts = Part.__subclasses__()
    return {
        each.encode_name: (each.name, next((one for one in parts if each.type in (one, one | None)), None))
        for each in msgspec.structs.fields(part)
    }


RISKS = ("low", "medium", "high", "critical")
# The least risk that the taxonomy allows for each action type. Any other type may be low.
MINIMUM_RISKS = {
    "medium": """
        communication.calendar.create communication.calendar.modify communication.email.draft data.api.write
        document.file.modify document.presentation.modify_slide document.spreadsheet.modify_cell
        document.spreadsheet.modify_structure filesystem.file.modify filesystem.file.move
        network.egress.observed system.application.control system.browser.form_submit unknown
    """,
    "high": """
        agent.key.rotate communication.calendar.delete communication.email.delete communication.email.send
        communication.message.send data.api.delete data.database.modify document.file.delete
        document.file.share document.spreadsheet.modify_formula filesystem.directory.delete
        filesystem.file.delete financial.booking.cancel financial.booking.create
        financial.subscription.cancel system.browser.authenticate system.code.execute system.command.execute
        system.pty.close system.settings.modify
    """,
    "critical": """
        financial.payment.authorize financial.payment.initiate financial.subscription.create system.pty.open
    """,
}
# Each pair of an action type and a risk that is too low for it.
LOWERED = {
    (action, lower)
    for risk, actions in MINIMUM_RISKS.items()
    for action in actions.split()
    for lower in RISKS[: RISKS.index(risk)]
}
