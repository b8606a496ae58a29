"""Answers "what do you have under $50?", "the cheapest speaker" and "what do you sell?"."""

from collections.abc import Sequence

from agents.base.messages import Money, joined
from agents.base.names import occurrences, tokens
from agents.base.voice import Voice
from agents.llm.router import formatting
from agents.llm.router.calls import Arguments, ToolCaller
from agents.llm.router.intents import ParsedMessage
from agents.llm.router.languages import LEXICONS
from agents.llm.router.phrases import Reply
from agents.llm.router.price_limits import take_filters
from agents.llm.router.text import tidy, without
from agents.store.listing import is_browsing
from agents.store.reports import Findings, Found

TOOL = "search_products"


def browse(parsed: ParsedMessage, earlier: Arguments, voice: Voice, tools: ToolCaller) -> str | None:
    """List the products that fit, or return None for any other request. `earlier` is the last search."""
    if not tools.offers(TOOL) or (wanted := _arguments(parsed, earlier)) is None:
        return None
    outcome = tools.call(TOOL, **wanted)
    if not (findings := outcome.report(Findings)):
        return formatting.failure(outcome, voice)
    if not findings.results:
        return Reply.DONT_KNOW.say(voice)
    if wanted and not (findings.is_nearest or wanted.keys() & {"query", "sort"}):
        findings = _gifts_among(findings, parsed, wanted, tools)
    shown, limits = findings.results, _limits(findings, voice)
    if findings.is_nearest:
        heading = Reply.OTHER_CURRENCY if _is_in_another_currency(findings) else Reply.NEAREST
    elif "sort" in wanted:
        heading = Reply[str(wanted["sort"]).upper()]
        shown = shown if shown[0].is_sold_out else shown[:1]
    else:
        heading = Reply.SEVERAL
    lines = [heading.say(voice), *_listed(shown, voice)]
    if limits and heading is not Reply.OTHER_CURRENCY:
        lines.insert(0, limits)
    if findings.categories:
        lines.insert(0, Reply.CATEGORIES.say(voice, names=", ".join(findings.categories)))
    if findings.more and heading is Reply.SEVERAL:
        lines.append(Reply.MORE_OF.say(voice, count=findings.matches))
    return "\n".join(lines)


def alternatives(product: Found, voice: Voice, tools: ToolCaller) -> list[str]:
    """Return lines that offer what is like a product, if that is sold out."""
    findings = tools.call(TOOL, query=product.title).report(Findings) if product.is_sold_out else None
    if not (findings and findings.similar and findings.results[0].title == product.title):
        return []
    return [Reply.SIMILAR.say(voice), *_listed(findings.similar, voice)]


def _arguments(parsed: ParsedMessage, earlier: Arguments) -> Arguments | None:
    if is_browsing(parsed.text):
        return {}
    # A short message may look like the wrong language.
    readings = ((each, *take_filters(parsed.text, each)) for each in (parsed.lexicon, *LEXICONS.values()))
    lexicon, filters, rest = max(readings, key=lambda reading: len(reading[1]))
    if not filters or "address" in parsed.details or lexicon.shop_terms.search(rest):
        return None
    others = (lexicon.any_goods, lexicon.budget, lexicon.likely_order, lexicon.filler, lexicon.opener)
    if query := tidy(without(rest, *others).replace(",", " ").replace("?", " ")):
        return {"query": query} | filters
    if lexicon.any_goods.search(rest):
        return filters
    # "Which is the cheapest?" and "what about under $20?" go on from the last search.
    kept = earlier.keys() - {"sort"} if filters.keys() <= {"sort", "in_stock"} else {"query"}
    return {name: value for name, value in earlier.items() if name in kept} | filters


def _gifts_among(fitting: Findings, parsed: ParsedMessage, wanted: Arguments, tools: ToolCaller) -> Findings:
    """Narrow what fits a budget to the products that the shop describes as for "dad", if it has any."""
    whom = parsed.lexicon.gift_for.search(parsed.text)
    if not whom or all(each.is_sold_out for each in fitting.results):
        return fitting
    found = tools.call(TOOL, query=whom[1], **wanted).found
    texts = ((each, " ".join([each.title, each.text, *each.fields.values()])) for each in found)
    gifts = tuple(each for each, text in texts if any(occurrences(tokens(whom[1]), tokens(text))))
    return fitting.model_copy(update={"results": gifts, "more": False}) if gifts else fitting


def _limits(findings: Findings, voice: Voice) -> str:
    """Say which limits were applied, so that the customer sees how they were understood."""
    ends = {Reply.FROM_PRICE: findings.min_price, Reply.UP_TO_PRICE: findings.max_price}
    said = [words.message(price=Money.of(price)) for words, price in ends.items() if price]
    return Reply.LIMITS.say(voice, limits=joined(" ", said)) if said else ""


def _is_in_another_currency(findings: Findings) -> bool:
    limit = Money.of(findings.max_price or findings.min_price)
    prices = (Money.of(each.price) for product in findings.results for each in product.variants)
    currencies = {each.currency for each in prices if isinstance(each, Money)}
    return isinstance(limit, Money) and bool(limit.currency) and limit.currency not in currencies


def _listed(products: Sequence[Found], voice: Voice) -> list[str]:
    """Number the products. Where just one variant fits, it is named."""
    return formatting.numbered(
        [
            formatting.offers(each, (), voice)
            if len(each.variants) == 1
            else formatting.headline(each, voice)
            for each in products
        ]
    )
