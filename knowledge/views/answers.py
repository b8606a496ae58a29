"""Answers that are typed into the console, and the questions that still need one."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from console.access import MERCHANTS, ShopRequest, shop_action, shop_view
from console.errors import Refusal
from console.forms import refusal_as_form_error, refusal_as_message
from console.pagination import page_of, query_of
from knowledge import faqs, questions
from knowledge.layouts.entries import Kind
from knowledge.models import Question, Record
from knowledge.views.documents import edit_passage
from knowledge.views.forms import AnswerForm
from knowledge.views.lookups import is_deleted, record_of

SAVED = _("Saved. Agents answer from it now.")


class ProductAnswerForm(AnswerForm):
    """An answer to a listed question, which stays with that question's product unless told otherwise."""

    product = forms.CharField(required=False, max_length=questions.MAX_LENGTH, widget=forms.HiddenInput)
    is_general = forms.BooleanField(required=False, label=_("This answer holds for the whole shop"))

    def __init__(self, product: str, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.about = self.initial["product"] = product
        self.fields["is_general"].help_text = format_html(
            gettext("Otherwise it is given only for {product}."), product=product
        )
        if not product:
            del self.fields["is_general"]

    def save(self, request: ShopRequest) -> Record:
        given = self.cleaned_data
        product = "" if given.get("is_general") else self.about or None
        return faqs.add(request.actor, request.shop, given["question"], given["answer"], product)


@shop_view(MERCHANTS)
def add(request: ShopRequest) -> HttpResponse:
    product = request.POST.get("product", "")
    form = ProductAnswerForm(product, request.POST or None, initial={"question": query_of(request)})
    if form.is_valid():
        with refusal_as_form_error(form):
            record = form.save(request)
            messages.success(request, SAVED)
            return redirect(record.source)
    return render(request, "knowledge/answer.html", {"form": form})


@shop_view(MERCHANTS)
def edit(request: ShopRequest, record: int) -> HttpResponse:
    found = record_of(request, record)
    if found.kind == Kind.PASSAGE:
        return edit_passage(request, found)
    if found.kind != Kind.FAQ:
        return redirect("record", request.shop.slug, found.pk)
    latest = found.source.records.filter(live=True, key=found.key, kind=Kind.FAQ).first()
    shown = latest or found
    form = AnswerForm(request.POST or None, initial={"question": shown.title, "answer": shown.entry.answer})
    if form.is_valid():
        with refusal_as_form_error(form):
            saved = faqs.edit(request.actor, found, **form.cleaned_data)
            messages.success(request, SAVED)
            return redirect("record", request.shop.slug, saved.pk)
    # If someone else saved first, the page shows their answer. Saving again replaces it, or adds a new one.
    context = {"form": form, "record": latest, "outdated": form.is_bound and latest != found}
    return render(request, "knowledge/answer.html", context)


@shop_action(MERCHANTS)
def delete(request: ShopRequest, record: int) -> HttpResponse:
    found = record_of(request, record)
    with refusal_as_message(request):
        faqs.delete(request.actor, found)
        messages.success(request, _("The answer is deleted. Versions can bring it back."))
    return redirect(found.source)


@shop_view(MERCHANTS)
def question_list(request: ShopRequest) -> HttpResponse:
    return _render_questions(request, {})


@shop_view(MERCHANTS)
def answer_question(request: ShopRequest, question: int) -> HttpResponse:
    """Answer or dismiss a question on the list of unanswered ones."""
    listing = reverse("questions", args=[request.shop.slug], query=request.GET)
    if is_deleted(Question, question):
        return _answer_unlisted_question(request, listing)
    found = get_object_or_404(request.shop.questions, pk=question)
    if request.method != "POST":  # A link on the page that refused an answer.
        return redirect(listing)
    if "dismiss" not in request.POST:
        form = ProductAnswerForm(found.product, request.POST, auto_id=f"{found.pk}-%s")
        with refusal_as_form_error(form):
            if form.is_valid():
                form.save(request)
        if form.errors:
            return _render_questions(request, {found: form})
        messages.success(request, SAVED)
    questions.dismiss(request.shop, found.text, product=found.product)
    return redirect(listing)


def _answer_unlisted_question(request: ShopRequest, listing: str) -> HttpResponse:
    """Save the answer to a question that has left the list, unless that would replace somebody else's."""
    if request.method != "POST" or "dismiss" in request.POST:
        return redirect(listing)
    form, answered = ProductAnswerForm(request.POST.get("product", ""), request.POST), None
    if form.is_valid():
        answered = faqs.answer_to(request.shop.records.all(), form.cleaned_data["question"], form.about)
        with refusal_as_form_error(form):
            if answered and answered.entry.answer != form.cleaned_data["answer"]:
                raise Refusal(
                    "This question has just been answered. Save again to replace that answer with yours."
                )
            if not answered:
                form.save(request)
            messages.success(request, SAVED)
            return redirect(listing)
    return render(request, "knowledge/answer.html", {"form": form, "record": answered, "outdated": True})


def _render_questions(request: ShopRequest, refused: dict[Question, ProductAnswerForm]) -> HttpResponse:
    page = page_of(request, request.shop.questions.order_by("-count", "-asked_at"))
    blank = {
        q: ProductAnswerForm(q.product, initial={"question": q.text}, auto_id=f"{q.pk}-%s") for q in page
    }
    return render(request, "knowledge/questions.html", {"page": page, "rows": (blank | refused).items()})
