"""The fields of every published version of the format, and how a receipt departs from them.

It is written for pydantic's core, since importing pydantic itself would double the verifier's start-up.
"""

from typing import Any

from pydantic_core import ErrorDetails, SchemaValidator, ValidationError
from pydantic_core import core_schema as core
from pydantic_core.core_schema import CoreSchema

from audit.protocol.canonical import MAX_INTEGER
from audit.protocol.taxonomy import RISKS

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


def _object(required: dict[str, CoreSchema], **optional: CoreSchema) -> CoreSchema:
    """The reference SDK's emitters write null for an optional field that is absent."""
    fields = {name: core.typed_dict_field(each) for name, each in required.items()}
    for name, each in optional.items():
        fields[name] = core.typed_dict_field(core.nullable_schema(each), required=False)
    return core.typed_dict_schema(fields, extra_behavior="forbid")


def _texts(*names: str) -> dict[str, CoreSchema]:
    return dict.fromkeys(names, TEXT)


def _one_of(*values: Any) -> CoreSchema:
    return core.literal_schema([*values])


UUID = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
TEXT, FLAG = core.str_schema(), core.bool_schema()
TEXTS, COUNT = core.list_schema(TEXT), core.int_schema(ge=0, le=MAX_INTEGER)
HASH = core.str_schema(pattern="^sha256:[0-9a-f]{64}$")
RECEIPT_ID = core.str_schema(pattern=f"^urn:receipt:{UUID}$")
TIME = core.str_schema(pattern="^[0-9-]{10}T[0-9:]{8}([.][0-9]+)?(Z|[+-][0-9:]{5})$")
OPEN = core.dict_schema()
"""Only `runtime` and the two disclosures. All else has fixed names and no floats."""

ISSUER = _object(
    _texts("id"),
    **_texts("type", "name", "model", "session_id"),
    operator=_object(_texts("id", "name")),
    runtime=OPEN,
)
ACTION = _object(
    {
        "id": core.str_schema(pattern=f"^act_{UUID}$"),
        "type": TEXT,
        "risk_level": _one_of(*RISKS),
        "timestamp": TIME,
    },
    **_texts("tool_name", "idempotency_key", "trusted_timestamp"),
    target=_object({}, system=TEXT, resource=TEXT),
    parameters_hash=HASH,
    parameters_disclosure=OPEN,
    peer_credential=_object({"platform": TEXT, "pid": COUNT}, uid=COUNT, gid=COUNT, exe_path=TEXT),
    emitter_metadata=_object({}, drop_count=COUNT),
)
OUTCOME = _object(
    {"status": _one_of("success", "failure", "pending")},
    **_texts("error", "reversal_method"),
    response_hash=HASH,
    response_disclosure=OPEN,
    reversible=FLAG,
    reversal_window_seconds=COUNT,
    reversal_of=RECEIPT_ID,
    state_change=_object({"before_hash": HASH, "after_hash": HASH}),
)
SUBJECT = _object(
    {
        "principal": _object(_texts("id"), type=_one_of("HumanPrincipal", "OrganizationPrincipal")),
        "action": ACTION,
        "outcome": OUTCOME,
        "chain": _object(
            {"chain_id": TEXT, "sequence": COUNT},
            previous_receipt_hash=TEXT,
            terminal=FLAG,
            status=_one_of("complete", "interrupted"),
        ),
    },
    intent=_object(
        {}, conversation_hash=HASH, reasoning_hash=HASH, prompt_preview=TEXT, prompt_preview_truncated=FLAG
    ),
    authorization=_object({"scopes": TEXTS, "granted_at": TIME}, expires_at=TIME, grant_ref=TEXT),
    delegation=_object(
        {"parent_chain_id": TEXT, "parent_receipt_id": RECEIPT_ID, "delegator": _object(_texts("id"))}
    ),
    correlation_id=TEXT,
    keyRotation=_object(
        _texts("event_type", "signed_with", "old_algorithm", "new_algorithm", "new_public_key")
        | _texts("old_key_fingerprint", "new_key_fingerprint")
    ),
)
RECEIPT = SchemaValidator(
    _object(
        {
            "@context": TEXTS,
            "id": RECEIPT_ID,
            "type": core.list_schema(_one_of("VerifiableCredential", "AgentReceipt"), min_length=2),
            "version": TEXT,
            "issuer": ISSUER,
            "issuanceDate": TIME,
            "credentialSubject": SUBJECT,
            "proof": _object(
                _texts("type", "verificationMethod", "proofValue")
                | {"created": TIME, "proofPurpose": _one_of("assertionMethod")}
            ),
        }
    )
)


def departures(receipt: dict[str, Any]) -> list[ErrorDetails]:
    try:
        RECEIPT.validate_python(receipt, strict=True)
    except ValidationError as error:
        return error.errors(include_url=False, include_context=False)
    return []


def is_unsigned(departure: ErrorDetails) -> bool:
    """Nulls and the proof are left out of the signed bytes, so anyone could have added such a field."""
    is_left_out = departure["input"] is None or departure["loc"][0] == "proof"
    return departure["type"] == "extra_forbidden" and is_left_out


def describe(departure: ErrorDetails) -> str:
    verdicts = {"missing": "is missing", "extra_forbidden": "is not a field of the format"}
    path = ".".join(map(str, departure["loc"]))[:100]
    return f"{path} {verdicts.get(departure['type'], 'is malformed')}"
