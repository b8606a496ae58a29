"""The pages on which staff write, change and delete the shop's saved replies."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.models import SavedReply
from agents.runtime import saved_replies
from agents.views.inbox.listing import render_inbox
from console.access import MERCHANTS, ShopRequest, shop_view
from console.forms import refusal_as_form_error


class SavedReplyForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Name"),
        max_length=40,
        help_text=gettext_lazy("In a reply, type / and part of this name to insert the text."),
    )
    text = forms.CharField(
        label=gettext_lazy("Text"), max_length=saved_replies.MAX_TEXT, widget=forms.Textarea({"rows": 4})
    )


@shop_view(MERCHANTS)
def saved_reply(request: ShopRequest, reply: int | None = None) -> HttpResponse:
    """List the saved replies, under the form for a new one or for the one in the address."""
    shop = request.shop
    edited = SavedReply(shop=shop) if reply is None else get_object_or_404(shop.saved_replies, pk=reply)
    if edited.pk and "delete" in request.POST:
        saved_replies.delete(request.actor, edited)
        messages.success(request, _("The saved reply is deleted."))
        return redirect("saved-replies", shop.slug)
    form = SavedReplyForm(request.POST or None, initial={"name": edited.name, "text": edited.text})
    if form.is_valid():
        edited.name, edited.text = form.cleaned_data["name"], form.cleaned_data["text"]
        with refusal_as_form_error(form):
            saved_replies.save(request.actor, edited)
            messages.success(request, _("Saved."))
            return redirect("saved-replies", shop.slug)
    return render_inbox(request, "agents/inbox/saved_replies.html", {"form": form, "edited": edited})
