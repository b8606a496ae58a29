"""The steps of an import (upload a draft, then publish or discard it), and the export."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.models import Agent, OpenClawFile, policies
from agents.openclaw import connections
from agents.openclaw.config.credentials import without_credentials
from agents.openclaw.config.reader import read_config
from agents.openclaw.config.writer import describe_omissions, fresh_file, updated_file
from agents.openclaw.review import Targets, build_review
from agents.policy.rules import Mode, Rules, ToolRule
from agents.runtime import agent_settings
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Shop
from console.text import N_

REASON = N_("Imported from openclaw.json")
MAX_NAME = 80
MAX_FILES = 20


def draft_of(actor: Actor, shop: Shop) -> OpenClawFile | None:
    """Return the file that the actor has uploaded and not yet imported, if any."""
    return shop.openclaw_files.filter(uploader=actor.id, imported_at=None).last()


def imported_files(shop: Shop) -> QuerySet[OpenClawFile]:
    """Return the shop's imported files, the latest first."""
    return shop.openclaw_files.exclude(imported_at=None).order_by("-imported_at")


@transaction.atomic
def upload(actor: Actor, shop: Shop, data: bytes) -> None:
    read_config(data)  # A file that cannot be read is refused, and not kept.
    discard(actor, shop)
    draft = OpenClawFile(shop=shop, uploader=actor.id)
    draft.store(data)
    draft.save()


def discard(actor: Actor, shop: Shop) -> None:
    shop.openclaw_files.filter(uploader=actor.id, imported_at=None).delete()


@transaction.atomic
def publish(actor: Actor, draft: OpenClawFile, targets: Targets, fingerprint: str) -> None:
    """Import a draft's rules, agents and servers, all or nothing.

    `fingerprint` is that of the review which the actor confirmed. The file is kept for export, without the
    secrets that its connections now hold.
    """
    shop = Shop.objects.select_for_update(no_key=True).get(pk=draft.shop_id)
    if draft != draft_of(actor, shop):
        raise Refusal("This file has been imported or discarded already.")
    if imported_files(shop).count() >= MAX_FILES:
        raise Refusal(
            f"A shop keeps {MAX_FILES} imported files at most. Discard this one, and delete another first."
        )
    config = read_config(draft.read())
    if fingerprint != build_review(draft, config, targets).fingerprint:
        raise Refusal(
            "Nothing is imported yet: your choices or the policy changed after you saw the review. "
            "It is up to date now. Read it, and confirm again."
        )
    _publish_layer(actor, shop, None, config.shop.rules)
    for entry in config.agents:
        if slug := targets.get(entry.id):
            agent = shop.agents.filter(slug=slug).first() or agent_settings.create_agent(
                actor, shop, slug, agent_settings.Profile(name=entry.name[:MAX_NAME])
            )
            _publish_layer(actor, shop, agent, entry.block.rules)
    connected = connections.connect(actor, shop, config.servers)
    draft.store(config.source.encode(without_credentials(config.source.text, connected)))
    draft.imported_at, draft.agents = timezone.now(), dict(targets)
    draft.save()
    announce(
        shop, actor, "openclaw.import", "openclaw", N_("imported openclaw.json"), agents=[*targets.values()]
    )


@transaction.atomic
def delete_file(actor: Actor, imported: OpenClawFile) -> None:
    """Delete an imported file, with any secrets in it. The rules that came from it stay."""
    if imported.delete()[0]:
        announce(imported.shop, actor, "openclaw.forget", "openclaw", N_("deleted an imported openclaw.json"))


def _publish_layer(actor: Actor, shop: Shop, agent: Agent | None, imported: Rules) -> None:
    """Publish imported rules with the layer's current approvals and limits, which a file cannot hold."""
    current = policies.current(shop, agent)
    tools = dict(current.rules.tools)
    for name, rule in imported.tools.items():  # `ask: "always"` sets a tool's mode, unless it is denied.
        own = tools.get(name, ToolRule())
        tools[name] = own if own.mode is Mode.DENY else own.model_copy(update={"mode": rule.mode})
    rules = imported.model_copy(update={"tools": tools})
    policies.publish(actor, shop, agent, rules, REASON, based_on=current.number)


@transaction.atomic
def export(actor: Actor, shop: Shop, imported: OpenClawFile | None) -> bytes:
    """Return the imported file updated with today's rules, or a new file if `imported` is None.

    An imported file may hold secrets, so exporting one leaves a receipt.
    """
    shop_rules, agents = policies.current(shop).rules, _agents_rules(shop)
    if imported is None:
        return fresh_file(shop_rules, agents)
    data = imported.read()
    if imported == imported_files(shop).first():  # Today's rules did not come from an earlier file.
        by_id = {agent_id: agents[slug] for agent_id, slug in imported.agents.items() if slug in agents}
        data = updated_file(data, shop_rules, by_id)
    announce(shop, actor, "openclaw.export", "openclaw", N_("exported the imported openclaw.json"))
    return data


def omissions(shop: Shop) -> list[tuple[str, str]]:
    """List the rules that an export cannot express, each as its owner and a sentence."""
    shop_rules = policies.current(shop).rules
    found = [(_("The shop"), sentence) for sentence in describe_omissions(shop_rules)]
    for slug, rules in _agents_rules(shop).items():
        found += [(slug, sentence) for sentence in describe_omissions(rules, shop_rules)]
    return found


def _agents_rules(shop: Shop) -> dict[str, Rules]:
    return {agent.slug: policy.agent for agent, policy in policies.all_in_force(shop).items()}
