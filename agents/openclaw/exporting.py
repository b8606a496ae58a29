"""A shop's policy as openclaw.json, and what such a file cannot say."""

from django.db import transaction

from agents.models import OpenClawFile, policies
from agents.openclaw.config.writing import fresh_file, left_out, updated_file
from agents.openclaw.importing import imported_files
from agents.policy.rules import Rules
from console.changes import Actor, announce
from console.models import Shop


@transaction.atomic
def export(actor: Actor, shop: Shop, imported: OpenClawFile | None) -> bytes:
    """The imported file may hold secrets, so whoever takes it leaves a receipt."""
    shops, agents = policies.current(shop).rules, _agents_rules(shop)
    if imported is None:
        return fresh_file(shops, agents)
    data = imported.read()
    if imported == imported_files(shop).first():  # Today's rules did not come from an earlier file.
        by_id = {agent_id: agents[slug] for agent_id, slug in imported.agents.items() if slug in agents}
        data = updated_file(data, shops, by_id)
    announce(shop, actor, "openclaw.export", "openclaw", "exported the imported openclaw.json")
    return data


def omissions(shop: Shop) -> list[tuple[str, str]]:
    """Whose rule it is, and what is lost."""
    shops = policies.current(shop).rules
    return [
        *(("The shop", sentence) for sentence in left_out(shops)),
        *((slug, each) for slug, rules in _agents_rules(shop).items() for each in left_out(rules, shops)),
    ]


def _agents_rules(shop: Shop) -> dict[str, Rules]:
    return {agent.slug: policy.agent for agent, policy in policies.all_in_force(shop).items()}
