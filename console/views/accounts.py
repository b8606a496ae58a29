"""Signing in, passwords, and joining a shop by invitation."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth import views as auth_views
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from console import members, throttle
from console.access import UserRequest, public, signed_in
from console.errors import Refusal
from console.forms import EmailForm, JoinForm, LanguageForm, SignInForm, refusal_as_form_error, sign_in_limit
from console.models import User
from console.tasks import email_reset_link
from console.text import N_


class SignIn(auth_views.LoginView):
    template_name = "console/sign_in.html"
    form_class = SignInForm

    def form_invalid(self, form: SignInForm) -> HttpResponse:  # type: ignore[override]
        response = super().form_invalid(form)
        if form.has_error("__all__", "throttled"):
            response.status_code = 429
        return response


class SetPassword(auth_views.PasswordResetConfirmView):
    template_name = "console/password_set.html"
    token_generator = members.password_tokens
    post_reset_login = True
    success_url = reverse_lazy("home")

    def form_valid(self, form: "SetPasswordForm[User]") -> HttpResponse:
        throttle.forget(sign_in_limit(form.user.email))
        messages.success(self.request, _("Your password is set."))
        return super().form_valid(form)


sign_in = public(SignIn.as_view())
sign_out = public(auth_views.LogoutView.as_view())
set_password = public(SetPassword.as_view())


@public
def forgot_password(request: HttpRequest) -> HttpResponse:
    form = EmailForm(request.POST or None)
    if settings.EMAIL_URL and form.is_valid():
        email = form.cleaned_data["email"].lower()
        address = throttle.Limit(f"reset from {request.META.get('REMOTE_ADDR')}", 30)
        with refusal_as_form_error(form):
            throttle.spend(throttle.Limit(f"reset {email}", 3), address)
            email_reset_link.delay(email, get_language())
            messages.success(request, _("If that address has an account, a link is on its way to it."))
            return redirect("sign-in")
    context = {"form": form, "sends_email": bool(settings.EMAIL_URL)}
    return render(request, "console/password_forgot.html", context)


@signed_in
def account(request: UserRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST or None)
    form.fields["old_password"].widget.attrs.pop("autofocus")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password is changed, and your other sessions are signed out."))
        return redirect("account")
    context = {
        "form": form,
        "language_form": LanguageForm(initial={"language": request.user.language}),
        "memberships": request.user.memberships.select_related("shop"),
    }
    return render(request, "console/account.html", context)


@signed_in
@require_POST
def choose_language(request: UserRequest) -> HttpResponse:
    form = LanguageForm(request.POST)
    if form.is_valid():
        User.objects.filter(pk=request.user.pk).update(language=form.cleaned_data["language"])
        messages.success(request, N_("Saved."))  # The next page shows it, in the new language.
    return redirect("account")


@public
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = members.open_invitation(token)
    if invitation is None:
        return render(request, "console/join.html", status=404)
    # A link never opens an existing account: its owner signs in first.
    user = User.objects.filter(email=invitation.email).first()
    if user and user != request.user:
        messages.info(
            request,
            _("Sign in as %(email)s to join %(shop)s.") % {"email": user.email, "shop": invitation.shop.name},
        )
        return redirect_to_login(request.path)
    form = None if user else JoinForm(request.POST or None, initial={"email": invitation.email})
    if request.method == "POST" and (form is None or form.is_valid()):
        try:
            login(request, members.accept(invitation, user, form.cleaned_data["password"] if form else ""))
        except Refusal:
            return render(request, "console/join.html", status=404)
        return redirect("shop", invitation.shop.slug)
    return render(request, "console/join.html", {"invitation": invitation, "form": form})
