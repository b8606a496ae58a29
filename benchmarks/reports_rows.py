"""A shop's made-up half year of conversations, written in SQL.

Each customer writes five messages on each of two days. All the turns share one message and two real receipts.
"""

from typing import Any

from django.db import connection
from django.db.models import Model

from agents.models import Call, Channel, Conversation, Order, Principal, Reply, Step, Turn
from agents.policy.presets import Preset
from agents.policy.rules import Rules
from agents.runtime.agent_settings import Profile, create_agent
from audit import content, ledger
from audit.models import Chain, Receipt
from audit.protocol.receipts import Risk, Statement, Status
from console import installation, members
from console.changes import SYSTEM
from console.models import Role, Shop, User

FIRST_ID = 1000
A_CUSTOMER = 10  # Messages.
THREAD = f"{FIRST_ID} + n / {A_CUSTOMER}"
OWN = f"{FIRST_ID} + n"
AT = f"""now() - interval '180 days' * (1 - n / {A_CUSTOMER} * {A_CUSTOMER}.0 / {{size}})
    - (n % {A_CUSTOMER} < 5)::int * interval '1 day' * (2 + n / {A_CUSTOMER} % 14)
    - interval '1 minute' * ({A_CUSTOMER} - n % {A_CUSTOMER})"""
IS_ORDER, IS_TRANSFER, IS_MISS = "n % 40 = 3", "n % 50 = 7", "n % 80 = 1"


def fill(size: int) -> tuple[Shop, User]:
    shop = installation.create_shop(SYSTEM, "shop", "Shop", "Asia/Ho_Chi_Minh")
    owner = members.create_user("owner@shop.test", "a long enough phrase")
    members.set_role(SYSTEM, shop, owner, Role.MERCHANT)
    agents = [
        create_agent(SYSTEM, shop, name, Profile(name=name), preset=Preset("None", "", Rules())).pk
        for name in ("support", "sales", "returns")
    ]
    chain = ledger.open_chain(shop, "shop-support", "Conversation")
    message = content.store(chain.pk, {"text": "Do you have lotus tea?"})
    found, empty = (
        _receipt(chain, results) for results in ([{"title": "Lotus Tea", "text": "Tea. " * 100}], [])
    )
    threads, at, uid = size // A_CUSTOMER + 1, AT.format(size=size), "md5(n::text)::uuid"
    channel = f"(ARRAY['{Channel.WEB}', 'telegram', 'messenger', '{Channel.API}'])[1 + n % 4]"
    with connection.cursor() as cursor:
        cursor.execute("SET session_replication_role = replica")  # Chains begin full here.
        _copy(chain, threads, name="'chain_' || n")
        _copy(Principal(shop=shop, is_staff=False, label="Ann"), threads, handle="'api:' || n")
        _copy(
            Conversation(name="chat"),
            threads,
            agent_id=f"(ARRAY{agents})[1 + n % 3]",
            channel=channel,
            principal_id=OWN,
            chain_id=OWN,
            active_at=f"now() - interval '180 days' * (1 - n::float / {threads})",
        )
        times = {"received_at": at, "answered_at": f"{at} + interval '1 ms' * (900 + n % 4999)"}
        _copy(Turn(message=message), size, conversation_id=THREAD, uid=uid, external_id="n", **times)
        _copy(Reply(receipt=found), size, turn_id=OWN)
        step = Step(number=0, cut_off=False, model="a:model", input_tokens=2000, output_tokens=80)
        _copy(step, size, turn_id=OWN, cost="0.0007")
        _copy(
            Call(arguments=message),
            size,
            "n % 2 = 1",
            step_id=OWN,
            uid=uid,
            tool=f"CASE WHEN {IS_ORDER} THEN 'create_order' WHEN {IS_TRANSFER} THEN 'transfer_to_human' "
            "ELSE 'search_knowledge' END",
            intent_id=f"CASE WHEN {IS_ORDER} OR {IS_TRANSFER} THEN {found.pk} END",
            outcome_id=f"CASE WHEN {IS_MISS} THEN {empty.pk} ELSE {found.pk} END",
        )
        _copy(
            Order(shop=shop, currency="VND", pay_token=None),
            size,
            IS_ORDER,
            number=OWN,
            principal_id=THREAD,
            conversation_id=THREAD,
            placed_at=at,
            placed_by=uid,
            total="1000 * (100 + n % 900)",
        )
        cursor.execute("RESET session_replication_role")
        cursor.execute("VACUUM ANALYZE")
    return shop, owner


def _receipt(chain: Chain, results: list[Any]) -> Receipt:
    statement = Statement(
        principal="did:keepword:customer:1",
        action="data.api.read",
        risk=Risk.LOW,
        status=Status.SUCCESS,
        target="search_knowledge",
    )
    result: ledger.ContentOrValue = {"status": "succeeded", "summary": "", "data": {"results": results}}
    return ledger.append(chain.pk, f"found {len(results)}", statement, None, result)


def _copy(row: Model, count: int, where: str = "true", **varying: str) -> None:
    """Insert a copy of a row for each `n` below `count`, with some columns given as SQL."""
    varying["id"] = OWN
    same = [each for each in row._meta.concrete_fields if each.column not in varying]
    values = {each.column: each.get_db_prep_save(getattr(row, each.attname), connection) for each in same}
    values = {name: value for name, value in values.items() if not hasattr(value, "as_sql")}  # Defaults.
    columns = ", ".join(f'"{name}"' for name in (*values, *varying))
    selected = ", ".join([*("%s" for _ in values), *(each.replace("%", "%%") for each in varying.values())])
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {row._meta.db_table} ({columns}) SELECT {selected} "
            f"FROM generate_series(0, {count - 1}) n WHERE {where.replace('%', '%%')}",
            [*values.values()],
        )
