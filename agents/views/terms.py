"""The page on which a shop sets its currency and its terms of sale."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Count
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agents.store.delivery import spellings
from agents.store.orders import lock_store
from agents.store.quotes import counted_orders
from agents.store.terms import MAX_CODES, MAX_RULES, Terms, fingerprint, revise_terms, save_terms, terms_of
from agents.views.terms_forms import CodeForm, RowForm, RuleForm, TermsForm
from console.access import MERCHANTS, ShopRequest, shop_view
from console.forms import refusal_as_form_error
from console.models import Shop
from knowledge.currencies import bare_prices, doubtful_price

MOST_ROWS = {"rule": MAX_RULES, "code": MAX_CODES}
F = TypeVar("F", bound=RowForm)


@shop_view(MERCHANTS)
def terms_page(request: ShopRequest) -> HttpResponse:
    shop, posted = request.shop, request.POST.copy()
    if request.method != "POST":
        terms = terms_of(shop)
        form = TermsForm(shop, initial=TermsForm.shown(terms, shop.currency))
        rules = _unbound(RuleForm, "rule", [RuleForm.shown(each, shop.currency) for each in terms.shipping])
        codes = _unbound(CodeForm, "code", [CodeForm.shown(each, shop.currency) for each in terms.codes])
        return _render(request, form, rules, codes)
    if posted.keys() <= {"needs_details", "csrfmiddlewaretoken"}:
        return _set_needs_details(request)
    form = TermsForm(shop, posted)
    rules, codes = _bound(RuleForm, "rule", posted), _bound(CodeForm, "code", posted)
    if "add" in posted or "remove" in posted:
        form = TermsForm(shop, initial=_as_typed(form))
        rules, codes = _edited(RuleForm, "rule", rules, posted), _edited(CodeForm, "code", codes, posted)
    elif revised := _checked(form, rules, codes):
        with refusal_as_form_error(form):
            revise_terms(request.actor, shop, revised, form.cleaned_data["currency"], form["seen"].data)
            messages.success(request, _("Saved."))
            return redirect("order-settings", shop.slug)
        posted["seen"] = fingerprint(terms_of(shop), shop.currency)  # They have been told.
    else:
        form.add_error(None, _("Nothing was saved. Correct what is marked below."))
    return _render(request, form, rules, codes)


@transaction.atomic
def _set_needs_details(request: ShopRequest) -> HttpResponse:
    """Take the form that has only the checkbox `needs_details`, and leave the other terms as they are."""
    lock_store(request.shop)
    terms = terms_of(request.shop)
    needs = ("name",) * ("name" in terms.needs) + ("phone", "address")
    changes = {"needs": needs, "delivers": True} if "needs_details" in request.POST else {"needs": ()}
    save_terms(request.actor, request.shop, terms.model_copy(update=changes))
    messages.success(request, _("Saved."))
    return redirect("orders", request.shop.slug)


def _unbound(kind: type[F], name: str, rows: Iterable[dict[str, Any]]) -> list[F]:
    return [kind(initial=row, prefix=f"{name}-{number}") for number, row in enumerate(rows)]


def _bound(kind: type[F], name: str, posted: QueryDict) -> list[F]:
    count = min(len(posted.getlist(name)), MOST_ROWS[name])
    rows = [kind(posted, prefix=f"{name}-{number}", empty_permitted=True) for number in range(count)]
    for row in rows:
        row.currency = posted.get("currency", "")[:3]
    return rows


def _edited(kind: type[F], name: str, rows: Sequence[F], posted: QueryDict) -> list[F]:
    """Return the rows as they were typed, with one added or removed."""
    typed = [_as_typed(row) for row in rows if row.prefix != posted.get("remove")]
    is_added = posted.get("add") == name and len(typed) < MOST_ROWS[name]
    edited = _unbound(kind, name, typed + [{}] * is_added)
    if is_added:
        next(iter(edited[-1].fields.values())).widget.attrs["autofocus"] = True
    return edited


def _as_typed(form: forms.Form) -> dict[str, Any]:
    return {field.name: field.data for field in form}


def _checked(form: TermsForm, rules: Sequence[RuleForm], codes: Sequence[CodeForm]) -> Terms | None:
    """Return the terms that were posted, or None if any of the forms has an error."""
    rules, codes = [row for row in rules if row.has_changed()], [row for row in codes if row.has_changed()]

    def places(regions: Sequence[str]) -> Iterator[tuple[str, str]]:
        yield from ((min(spellings(each)), each) for each in regions)
        if not regions:
            yield "", _("Everywhere else")

    _refuse_repeats(rules, "regions", places)
    _refuse_repeats(codes, "code", lambda code: [(code.upper(), code)])
    if not all(each.is_valid() for each in (form, *rules, *codes)):
        return None
    rows = {"shipping": [row.rule for row in rules], "codes": [row.discount for row in codes]}
    return Terms.model_validate(form.cleaned_data | rows)


def _refuse_repeats(
    rows: Iterable[RowForm], field: str, entries: Callable[[Any], Iterable[tuple[str, str]]]
) -> None:
    """Mark each row that repeats an entry. `entries` gives a value's keys, each with its name."""
    seen = set()
    for row in (row for row in rows if field not in row.errors):
        for key, name in entries(row.cleaned_data[field]):
            if key in seen:
                row.add_error(field, _("“%(name)s” is listed twice. Keep one.") % {"name": name})
            seen.add(key)


def _render(
    request: ShopRequest, form: TermsForm, rules: Sequence[RuleForm], codes: Sequence[CodeForm]
) -> HttpResponse:
    shop = request.shop
    uses = dict(counted_orders(shop).values_list("discount_code__code").annotate(Count("pk")).order_by())
    context = {
        "form": form,
        "rules": rules,
        "codes": [(row, uses.get((row["code"].value() or "").upper(), 0)) for row in codes],
        "may_add_rule": len(rules) < MAX_RULES,
        "may_add_code": len(codes) < MAX_CODES,
        "unset": [*_not_set_up(shop, terms_of(shop))],
        "lacks_currency": not shop.currency and bare_prices(shop),
        "doubtful_price": shop.currency and doubtful_price(shop, shop.currency),
    }
    return render(request, "agents/orders/terms.html", context)


def _not_set_up(shop: Shop, terms: Terms) -> Iterator[str]:
    is_set = {
        _("Currency"): shop.currency,
        _("Delivery details"): terms.needs or not terms.delivers,
        _("Shipping"): terms.shipping or not terms.delivers,
        _("Ways to pay"): terms.ways_to_pay,
        _("Returns"): terms.return_days,
        _("Opening hours"): terms.hours,
    }
    return (name for name, value in is_set.items() if not value)
