"""The retail scenarios that ship with Keepword, in a folder for each shop. All of them are model-written.

`demo` is for the demo shop. The other folders also hold their shop's catalogue and policies.
"""

from dataclasses import dataclass
from pathlib import Path

from agents.models import Agent
from agents.policy.presets import CUSTOMER_SERVICE, Preset
from agents.policy.rules import Comparison, Limit, Mode, Rules
from agents.runtime.agent_settings import Profile, create_agent
from agents.scenarios import schema
from agents.store.terms import Terms, save_terms
from console import installation
from console.changes import SYSTEM
from knowledge.pipeline.sync import import_file

HERE = Path(__file__).parent
TERMS = Terms(needs=("phone", "address"), checks_details=False, shipping=(), ways_to_pay=(), return_days=0)


@dataclass(frozen=True)
class ShopSettings:
    name: str
    assistant: str
    time_zone: str
    staff_approve_above: int
    language: str = "en"
    calls_itself: str = ""
    calls_customer: str = ""


SHOPS = {
    "clothes": ShopSettings("Tiệm Mây", "Mây", "Asia/Ho_Chi_Minh", 3_000_000, "vi", "em", "chị"),
    "outdoor": ShopSettings("Alder Outfitters", "Robin", "America/Los_Angeles", 500),
}


def scenarios_of(folder: str) -> list[schema.Scenario]:
    return schema.read((path.name, path.read_bytes()) for path in sorted((HERE / folder).glob("*.yaml")))


def open_shop(folder: str) -> Agent:
    """Create a shop that delivers, and its agent: customer service, with reminders and a limit on orders."""
    settings = SHOPS[folder]
    shop = installation.create_shop(SYSTEM, folder, settings.name, settings.time_zone)
    shop.language = settings.language
    shop.calls_itself, shop.calls_customer = settings.calls_itself, settings.calls_customer
    shop.save()
    save_terms(SYSTEM, shop, TERMS)
    for path in sorted((HERE / folder).glob("*.csv")):
        import_file(SYSTEM, shop, path.name, path.read_bytes())
    rules, most = CUSTOMER_SERVICE.rules.model_dump(), str(settings.staff_approve_above)
    limit = Limit(argument="total", comparison=Comparison.ABOVE, value=most, then=Mode.ASK_STAFF)
    rules["tools"]["create_order"]["limits"] = [limit]
    rules["deny"] = [entry for entry in rules["deny"] if entry != "cron"]
    preset = Preset(CUSTOMER_SERVICE.label, "", Rules(**rules))
    return create_agent(SYSTEM, shop, "assistant", Profile(name=settings.assistant), preset=preset)
