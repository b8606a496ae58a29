"""Saves, publishes and discards the draft of an agent's persona and model, and restores old versions."""

from django.db import transaction

from agents.models import Agent, ProfileDraft, ProfileVersion, comparisons
from agents.models.comparisons import Candidate
from agents.models.versions import MAX_REASON, VERSIONED, document_of
from agents.runtime.agent_settings import Profile, set_daily_tokens
from console import live
from console.changes import Actor, announce
from console.errors import Refusal
from console.text import N_

CONFLICT = N_(
    "Someone else changed this agent or its draft meanwhile, so nothing was done. Look at their change first."
)


class EditConflict(Refusal):
    """The agent or its draft is no longer the revision that the operator saw."""


def draft_of(agent: Agent) -> ProfileDraft | None:
    return ProfileDraft.objects.filter(agent=agent).select_related("agent__shop").first()


def live_number(agent: Agent) -> int:
    return agent.versions.values_list("number", flat=True).first() or 0


def candidate_of(draft: ProfileDraft) -> Candidate:
    agent, document = draft.agent, document_of(draft)
    series, sealed = f"agent:{agent.slug}", bytes(draft.model_key).hex()
    fingerprint = comparisons.fingerprint_of(series, live_number(agent), document, sealed)
    return Candidate(agent.shop, agent, {"profile": document}, fingerprint, series)


@transaction.atomic
def save_draft(
    actor: Actor, agent: Agent, revision: int, profile: Profile, key: str = ""
) -> ProfileDraft | None:
    """Save an operator's edits as the draft. Returns None if they say the same as the live version.

    The cap on tokens is no part of a draft, and applies at once. Without a new `key`, a stored one is
    kept only for the same address.
    """
    agent = _lock(agent, revision)
    stored = draft_of(agent)
    draft = stored or ProfileDraft(agent=agent)
    before = document_of(stored or agent)
    profile.apply_to(draft, key)
    if not draft.model_key and draft.model_address == agent.model_address:
        draft.model_key = agent.model_key
    if profile.daily_tokens != agent.daily_tokens:
        set_daily_tokens(actor, agent, profile.daily_tokens)
        _advance(agent)
    after = {name: value for name, value in document_of(draft).items() if before[name] != value}
    if not (after or key):
        return stored
    _advance(agent)
    if document_of(draft) == document_of(agent) and not draft.has_new_key:
        _discard(actor, draft)
        return None
    draft.author = actor.label
    draft.save()
    fields = ", ".join([*after, *["model_key"] * bool(key)])
    summary = N_(f"saved a draft of the agent {agent.slug}: {fields}")
    announce(agent.shop, actor, "agent.draft", f"agent:{agent.slug}", summary, after={**after})
    return draft


@transaction.atomic
def restore(actor: Actor, version: ProfileVersion, revision: int) -> ProfileDraft | None:
    """Make an old version the draft. It is not published at once, since it may need its key again."""
    agent = _lock(version.agent, revision)
    profile = Profile(**version.document, daily_tokens=agent.daily_tokens)
    return save_draft(actor, agent, revision, profile)


@transaction.atomic
def discard_draft(actor: Actor, agent: Agent, revision: int) -> None:
    agent = _lock(agent, revision)
    if draft := draft_of(agent):
        _advance(agent)
        _discard(actor, draft)


@transaction.atomic
def publish(actor: Actor, agent: Agent, revision: int, note: str = "", override: str = "") -> ProfileVersion:
    """Make the draft live, as the next version. `override` says why, if a scenario newly fails with it."""
    agent = _lock(agent, revision)
    if (draft := draft_of(agent)) is None:
        raise Refusal("This agent has no draft to publish.")
    number, before, after = live_number(agent) + 1, document_of(agent), document_of(draft)
    subject = f"agent:{agent.slug}:{number}"
    overridden = comparisons.settle(actor, candidate_of(draft), override, subject)
    if not note and not draft.has_new_key and (same := agent.versions.filter(document=after).first()):
        note = N_(f"Rolled back to version {same.number}")
    version = agent.versions.create(
        number=number,
        document=after,
        author=actor.label,
        reason=note[:MAX_REASON],
        has_new_key=draft.has_new_key,
        **overridden,
    )
    for name in (*VERSIONED, "model_key"):
        setattr(agent, name, getattr(draft, name))
    agent.save()
    _advance(agent)
    draft.delete()
    summary = N_(f"published version {number} of the persona and model of {agent.slug}")
    announce(
        agent.shop,
        actor,
        "agent.publish",
        subject,
        summary,
        before={**before},
        after={**after},
        note=version.reason,
        new_key=version.has_new_key,
        **overridden,
    )
    live.publish(agent.shop_id, "overview")
    return version


def _lock(agent: Agent, revision: int) -> Agent:
    agent = Agent.objects.select_for_update(no_key=True).get(pk=agent.pk)
    if agent.revision != revision:
        raise EditConflict(CONFLICT)
    return agent


def _advance(agent: Agent) -> None:
    agent.revision += 1
    agent.save(update_fields=["revision"])


def _discard(actor: Actor, draft: ProfileDraft) -> None:
    agent = draft.agent
    comparisons.close(candidate_of(draft))
    draft.delete()
    summary = N_(f"discarded the draft of the agent {agent.slug}")
    announce(agent.shop, actor, "agent.discard", f"agent:{agent.slug}", summary)
