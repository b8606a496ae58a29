"""Saves, searches and erases an agent's memories. Each function reaches those of one person."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from agents.models import Agent, Memory, Principal
from console import live
from console.changes import Actor, announce
from console.errors import Refusal
from knowledge.models import Backlog
from knowledge.pipeline import embedding_queue
from knowledge.search.notes import Note, NoteVector, embed_notes, search_notes

MAX_TEXT = 500
MAX_MEMORIES = 200
TOPIC = "memories"


def stored_for(agent: Agent, person: Principal) -> QuerySet[Memory]:
    """Return an agent's memories of a person, latest first."""
    return Memory.objects.filter(agent=agent, principal=person)


@transaction.atomic
def save(agent: Agent, person: Principal, text: str, call_id: UUID) -> Memory:
    """Save a memory. The same words again return the memory that has them."""
    Principal.objects.select_for_update(no_key=True).get(pk=person.pk)  # They may have two conversations.
    kept = {_comparable(memory.text): memory for memory in stored_for(agent, person).defer("embedding")}
    if same := kept.get(_comparable(text)):
        return same
    if len(kept) >= MAX_MEMORIES:
        raise Refusal(
            f"Nothing was saved: this person has {MAX_MEMORIES} memories, the most allowed. "
            "The shop's staff can erase some."
        )
    if not Backlog.objects.filter(shop=agent.shop).exists():
        embedding_queue.restart(agent.shop)  # It installs the embedder, which a shop without knowledge lacks.
    live.publish(agent.shop_id, TOPIC)
    return Memory.objects.create(agent=agent, principal=person, text=text, saved_by=call_id)


def search(agent: Agent, person: Principal, query: str, limit: int) -> list[Memory]:
    """Return the memories that match a query, best first."""
    memories = {memory.pk: memory for memory in stored_for(agent, person)}
    if not memories:
        return []
    asked = next(iter(embed_notes([query])), None)
    meanings = _meanings([*memories.values()], asked.model_id) if asked else {}
    notes = [Note(pk, memory.text, meanings.get(pk)) for pk, memory in memories.items()]
    return [memories[pk] for pk in search_notes(notes, query, asked, limit)]


@transaction.atomic
def erase(actor: Actor, agent: Agent, person: Principal, only: int | None = None) -> int:
    """Erase one memory or all, and return how many. The receipt counts them, and quotes none."""
    memories = stored_for(agent, person)
    count, _ = (memories if only is None else memories.filter(pk=only)).delete()
    if count:
        summary = f"erased {count} of {agent.slug}’s memories of {person.actor.id}"
        announce(agent.shop, actor, "memory.erase", person.actor.id, summary, agent=agent.slug, count=count)
        live.publish(agent.shop_id, TOPIC)
    return count


def _meanings(memories: list[Memory], model_id: int) -> dict[int, NoteVector]:
    """Return the memories' vectors, embedding any that lack one. An erased memory is never written back."""
    known = {
        memory.pk: NoteVector(model_id, memory.embedding)
        for memory in memories
        if memory.embedded_with_id == model_id
    }
    missing = [memory for memory in memories if memory.pk not in known]
    for memory, meaning in zip(missing, embed_notes([each.text for each in missing]), strict=False):
        known[memory.pk] = meaning
        Memory.objects.filter(pk=memory.pk).update(embedded_with=meaning.model_id, embedding=meaning.vector)
    return known


def _comparable(text: str) -> str:
    """Normalise a memory for comparing. Accents count, since Hùng is not Hưng."""
    return text.casefold().rstrip(".! ")
