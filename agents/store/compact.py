"""Rewrites the store's results for a language model: shared facts once, and a line for each item.

Programs, receipts, the guard and the router keep the full fields of `reports.py`.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from agents.store.reports import Choice, Costs, Findings, Found, FoundVariant, Line, Obstacle, Orders
from agents.store.variants import label
from knowledge.tables.cells import fold

Data = dict[str, Any]

_PICTURE_COLUMN = re.compile(r"\b(?:images?|img|photos?|pictures?|thumbnails?|hinh|anh)\b")
_CODE_COLUMN = re.compile(r"id|handle|slug|(?:variant )?barcode")
_PICTURE_FILE = re.compile(r"\S\.(?:jpe?g|png|gif|webp|avif|svg)\b", re.IGNORECASE)


def compact(tool: str, result: Data) -> Data:
    """Return a tool's result in its short form. One of any other tool or shape is returned as it is."""
    try:
        if tool in ("search_knowledge", "search_products"):
            return result | _findings(Findings.model_validate(result))
        if tool == "get_order":
            return result | {"orders": [*map(_order, Orders.model_validate(result).orders)]}
        if tool in ("create_order", "quote_order", "change_order") and "choices" in result:
            return result | _choices(Obstacle.model_validate(result).choices)
        if tool in ("create_order", "cancel_order", "quote_order", "change_order"):
            return result | _order(Costs.model_validate(result))
    except ValidationError:
        pass
    return result


def is_noise(name: str, cell: str) -> bool:
    """Whether a product's cell is of no use to a model: a picture's address, or an internal id."""
    if _CODE_COLUMN.fullmatch(fold(name)):
        return True
    has_address = cell.startswith(("http://", "https://"))
    is_named = bool(_PICTURE_COLUMN.search(fold(name)))
    return (has_address and is_named) or ((has_address or is_named) and bool(_PICTURE_FILE.search(cell)))


def variant_line(variant: FoundVariant) -> str:
    return _line(label(variant.options), _facts(variant))


def _findings(findings: Findings) -> Data:
    short: Data = {"results": [*map(_found, findings.results)]}
    if findings.similar:
        short["similar"] = [_line(each.title, [each.price]) for each in findings.similar]
    return short


def _found(found: Found) -> Data:
    short = found.data()
    for name in ("kind", "variants", "picture", "link"):
        short.pop(name, None)
    if found.place:  # The title names its document and section.
        short |= {"place": None, "page": found.place.page, "url": found.place.url}
    facts = [*map(_facts, found.variants)]
    # What the variants shown have in common may not hold for those that are left out.
    shared = {} if found.variants_left_out else _shared(facts)
    short["fields"] = {**(_useful(found.fields) if found.variants else found.fields)}
    if len(facts) > 1 or any(each.options for each in found.variants) or found.variants_left_out:
        short["options"] = " / ".join(dict.fromkeys(name for name, _ in found.options))
        short["each_variant"] = ", ".join(shared)
        short["variants"] = [
            _line(label(variant.options), (fact for fact in own if fact not in shared))
            for variant, own in zip(found.variants, facts, strict=True)
        ]
    else:
        short["offer"] = ", ".join(shared)
    if shared and found.price_range == found.variants[0].price:
        short.pop("price_range", None)
    return {name: value for name, value in short.items() if value}


def _facts(variant: FoundVariant) -> list[str]:
    price = variant.price + (f" (was {variant.regular_price})" if variant.regular_price else "")
    facts = [price, "" if variant.orderable else "only staff can sell it", _stock(variant.stock)]
    facts += [f"SKU {variant.sku}"] * bool(variant.sku)
    facts += (f"{name}: {cell}" for name, cell in _useful(variant.details).items())
    return [*filter(None, facts)]


def _choices(choices: Sequence[Choice]) -> Data:
    """Give each choice a line that begins with the argument to order it by."""
    is_one_product = len({each.product for each in choices}) == 1 and all(each.variant for each in choices)
    lines = [
        _line(
            each.variant if is_one_product else each.product,
            [each.name, "" if is_one_product else each.variant, each.price, _stock(each.stock)],
        )
        for each in choices
    ]
    return {"choices": {"product": choices[0].product, "variants": lines} if is_one_product else lines}


def _order(order: Costs) -> Data:
    return {**order.data(), "items": [*map(_item, order.items)]}


def _item(line: Line) -> str:
    return _line(line.label, [line.unit_price and f"{line.unit_price} each", line.sku and f"SKU {line.sku}"])


def _shared(facts: Sequence[list[str]]) -> list[str]:
    return [fact for fact in facts[0] if all(fact in other for other in facts)] if facts else []


def _stock(left: int | None) -> str:
    return "" if left is None else f"{left} in stock" if left else "out of stock"


def _line(name: str, facts: Iterable[str]) -> str:
    return " | ".join(filter(None, [name, ", ".join(filter(None, facts))]))


def _useful(cells: Mapping[str, str]) -> dict[str, str]:
    return {name: cell for name, cell in cells.items() if not is_noise(name, cell)}
